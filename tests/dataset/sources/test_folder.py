import pandas as pd
import pytest

from spanex_dataset import read
from tests.helpers import read_with_notes, write_rows


def write(folder, *names):
    for name in names:
        write_rows(folder / name, [{"text": name}])


def test_every_file_is_read_or_named_as_skipped(tmp_path):
    write(tmp_path, "a.jsonl", "c.txt", "more/d.jsonl", "README.md", ".hidden.jsonl", "~$b.xlsx")
    pd.DataFrame({"text": ["b"]}).to_excel(tmp_path / "b.xlsx")
    rows, (note,) = read_with_notes(tmp_path)
    assert [row["premise"] for row in rows] == ["a.jsonl", "b"]
    assert "skipped c.txt, more/d.jsonl." in note


def test_a_folder_without_data_says_what_it_holds(tmp_path):
    write(tmp_path, "data/train.jsonl")
    with pytest.raises(ValueError, match=r"It holds data/train\.jsonl"):
        read(tmp_path)


def test_splits_come_from_the_file_names(tmp_path):
    write(tmp_path, "my_Train.jsonl", "dev.jsonl", "test-0.jsonl", "test-1.jsonl")
    rows, (note,) = read_with_notes(tmp_path)
    assert [row["premise"] for row in rows] == ["test-0.jsonl", "test-1.jsonl"] and "other 2 instances" in note
    assert [read(tmp_path, split=name)[0]["split"] for name in ("train", "dev", "Validation")] == [
        "train",
        *["validation"] * 2,
    ]


def test_splits_without_a_test_split_are_pooled_with_a_note(tmp_path):
    write(tmp_path, "train.jsonl", "val.jsonl")
    rows, (note,) = read_with_notes(tmp_path)
    assert len(rows) == 2 and "train, validation are all read" in note


def test_one_name_with_the_word_test_makes_no_split(tmp_path):
    write(tmp_path, "stress_test.jsonl", "latest.jsonl")
    assert [row.get("split") for row in read(tmp_path)] == [None, None]
