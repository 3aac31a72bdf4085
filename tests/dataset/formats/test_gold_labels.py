import datasets
import pytest

from spanex_dataset import export_brat, read
from tests.helpers import PAIR, read_with_notes


def pairs(*labels):
    return [{**PAIR, "id": number, "label": label} for number, label in enumerate(labels)]


def labels_in(source, **options):
    return [row.get("label") for row in read(source, **options)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((1, 0), ["1", "0"]),
        ((1, -1), ["1", "-1"]),
        ((0, 1, 2, 3), ["0", "1", "2", "3"]),
        ((2, 0, -1, 1), ["contradiction", "entailment", None, "neutral"]),
        ((-1, -1), [None, None]),
        (("neutral", -1, "-"), ["neutral", None, None]),
    ],
)
def test_numbers_are_snlis_only_where_all_three_and_no_others_occur(tmp_path, given, expected):
    (tmp_path / "a.csv").write_text("premise,hypothesis,label\n" + "".join(f"a,b,{label}\n" for label in given))
    assert labels_in(pairs(*given)) == labels_in(tmp_path / "a.csv") == expected
    assert labels_in(read(pairs(*given))) == expected


def test_single_texts_keep_their_numbers():
    assert labels_in([{"text": "a", "label": label} for label in (-1, 0, 1, 2)]) == ["-1", "0", "1", "2"]


def test_snlis_reading_has_a_note_and_names_replace_it():
    (note,) = read_with_notes(pairs(0, 1, 2))[1]
    assert "0 entailment, 1 neutral, 2 contradiction" in note and "--data-labels" in note
    assert labels_in(pairs(0, 1, -1), data_labels="no,yes") == ["no", "yes", None]


def test_rows_that_are_not_used_have_their_say(tmp_path):
    splits = {"train": pairs(0, 1, 2), "test": pairs(0, 1)}
    as_dataset = datasets.DatasetDict({name: datasets.Dataset.from_list(rows) for name, rows in splits.items()})
    as_rows = [{**row, "split": name} for name, rows in splits.items() for row in rows]
    assert labels_in(as_dataset) == labels_in(as_rows, split="test") == ["entailment", "neutral"]
    export_brat(pairs(2, 1, 0), tmp_path / "first", limit=1)
    assert "contradiction" in (tmp_path / "first/annotator_0/00001.txt").read_text()
    with pytest.raises(ValueError, match=r"the label is 1\. Name the classes"):
        export_brat(pairs(1, 0), tmp_path / "two")
