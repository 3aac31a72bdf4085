import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset import read
from tests.helpers import PAIR, quoted

TEXT = "The tea was too cold today"
FORMS = {
    "pairs": [[4, 7], [12, 20]],
    "triples": [[4, 7, "why"], [12, 20, "why"]],
    "characters": [*range(4, 7), *range(12, 20)],
    "mask": [0, 1, 0, 1, 1, 0],
    "masks": [[0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0]],
    "objects": [{"startIndex": 4, "endIndex": 7}, {"begin": 12, "end": 20, "label": "why", "text": "too cold"}],
    "wrapped": {"entities": [{"start_offset": 4, "end_offset": 7}, {"start_offset": 12, "end_offset": 20}]},
    "columns": {"start": [4, 12], "end": [7, 20]},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("field", ["interactions", "hypothesis_text"])
def test_every_form_gives_the_same_spans_in_rows_and_tables(tmp_path, form, field):
    texts = {"text": TEXT} if field == "interactions" else {"premise": "No", "hypothesis": TEXT}
    rows = [{**texts, "marks": FORMS[form]}, {**dict.fromkeys(texts, "None here"), "marks": []}]
    pd.DataFrame(rows).to_csv(tmp_path / "python.csv")
    pd.DataFrame(rows).assign(marks=[json.dumps(row["marks"]) for row in rows]).to_csv(tmp_path / "json.csv")
    for source in (rows, tmp_path / "python.csv", tmp_path / "json.csv"):
        marked, plain = read(source, columns={field: "marks"})
        assert ([one or two for one, two in quoted(marked)], quoted(plain)) == (["tea", "too cold"], [])


@given(st.lists(st.booleans(), min_size=3, max_size=9))
def test_a_mask_marks_exactly_its_tokens(mask):
    tokens = [f"w{number}" for number in range(len(mask))]
    (row,) = read([{"text": tokens, "interactions": [list(map(int, mask))]}])
    assert " ".join(span for span, _ in quoted(row)).split() == [t for t, m in zip(tokens, mask, strict=True) if m]


def test_a_mask_of_another_length_is_a_bad_span():
    with pytest.raises(ValueError, match=r"a mask has 3 values for 6 words.*--bad-spans skip"):
        read([{"text": TEXT, "interactions": [0, 1, 0]}])


def test_a_dot_reaches_into_objects_and_each_list_is_an_annotators():
    answers = [{"value": [{"start": 4, "end": 7, "label": "cue"}]}, {"value": [{"start": 16, "end": 20}]}]
    row = {"fields": {"body": TEXT}, "responses": {"spans": answers, "class": [{"value": "bad"}, {"value": "bad"}]}}
    (found,) = read([row], columns="premise=fields.body,interactions=responses.spans.value,label=responses.class.value")
    assert (found["label"], quoted(found, "type", "annotator")) == (
        "bad",
        [("tea", None, "cue", 0), ("cold", None, None, 1)],
    )


def test_pairs_may_come_as_an_object_of_lists():
    (row,) = read([{**PAIR, "interactions": {"premise": ["women", "running"], "hypothesis": ["men", "walking"]}}])
    assert quoted(row) == [("women", "men"), ("running", "walking")]


def test_a_quote_that_looks_like_a_list_stays_a_quote(tmp_path):
    (tmp_path / "a.csv").write_text("text,text_text\nAs shown [12] before,[12]\n")
    assert quoted(read(tmp_path / "a.csv")[0]) == [("[12]", None)]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([[0, 2], [*range(4, 7)]], [["a", "b"], ["tea"]]),  # Characters, though the first looks like offsets.
        ([[0, 3], [4, 7]], [["a b"], ["tea"]]),
        ([[0, 1], [0, 1, 0, 0, 0, 0]], [["b"], ["tea"]]),
        ([[[0, 1]], [[4, 7]]], [["a"], ["tea"]]),
        ([[[0, 1, 2]], [[4, 7, 0]]], [["a"], ["tea"]]),  # With a class id.
    ],
)
def test_the_whole_column_shows_what_its_numbers_are(column, expected):
    rows = read([{"text": text, "interactions": marks} for text, marks in zip(["a b", TEXT], column, strict=True)])
    assert [[span for span, _ in quoted(row)] for row in rows] == expected


def test_a_mask_fits_a_list_of_tokens_in_flat_rows_too():
    (row,) = read([{"premise": ["It", "is", "cold"], "hypothesis": ["No"], "premise_text": [0, 0, 1]}])
    assert quoted(row) == [("cold", None)]


def test_offsets_that_miss_the_tokens_of_a_list_are_asked_about():
    rows = [{"text": ["I", "am", "so", "cold"], "interactions": [marks]} for marks in ([0, 1], [0, 1], [1, 4])]
    with pytest.raises(ValueError, match="Offsets count characters"):
        read(rows)


def test_a_start_and_a_text_need_no_end():
    (row,) = read([{"text": "so so cold", "interactions": {"answer_start": [3], "text": ["so"]}}])
    assert row["interactions"][0]["premise"] == {"start": 3, "end": 5, "text": "so"}


def test_a_dot_reaches_into_a_tables_cell(tmp_path):
    pd.DataFrame([{"fields": json.dumps({"body": TEXT})}]).to_csv(tmp_path / "a.csv")
    assert read(tmp_path / "a.csv", columns="premise=fields.body")[0]["premise"] == TEXT


def test_only_a_browsers_offsets_count_an_emoji_twice():
    row = {"text": "\U0001f600 a b c", "entities": [[4, 5, "cue"]]}
    assert quoted(read([row])[0]) == [("b", None)]
