"""Every field is used, plainly harmless, or named in a note."""

import json

import datasets
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset import read
from spanex_dataset.formats.fields import KNOWN_FIELDS
from tests.helpers import PAIR, published_row, quoted, read_with_notes, write_rows

LINK = {"premise": "women", "hypothesis": "men"}
QUESTION = "Do the men run?"


def test_clean_data_and_bookkeeping_get_no_note(tmp_path):
    kept = {
        "idx": 3,
        "pairID": "4.jpg#1",
        "genre": "fiction",
        "created_at": "2024-01-02 10:00",
        "comment": "",
        "x": pd.NA,
    }
    rows = [{**PAIR, **kept, "sentence1_parse": "(ROOT (S a b))", "interactions": [{**LINK, "id": 7}]}]
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv")
    for source in (rows, tmp_path / "a.csv", [published_row()], "sample", read("sample")):
        assert read_with_notes(source)[1] == []


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ({**PAIR, "lable": "x"}, "--columns label=lable"),
        ({**PAIR, "label": "x", "gold_label": "y"}, "not used: 'gold_label'"),
        ({**PAIR, "Label": "x", "label": "y"}, "label (in another spelling)"),
        ({**PAIR, "spans": [LINK]}, "--columns interactions=spans"),
        ({**PAIR, "annotator_id": 1}, "--columns annotator=annotator_id"),
        ({**PAIR, "interactions": [{"premise": "Two", "hypotesis": "men"}]}, "--columns hypothesis=hypotesis"),
        ({**PAIR, "interactions": [{"premise": "Two", "weight": 0.5}]}, "not used: 'weight'"),
        ({**PAIR, "interactions": [{"premise": {"text": "Two", "type": "x"}}]}, "not used: 'type'"),
        ({**PAIR, "premise_text": "Two", "hyp_text": "men"}, "--columns hypothesis_text=hyp_text"),
        ({**PAIR, "interactions": [{"premise": "Two", "hypothesis_idx": [4, 7]}]}, "hypothesis=hypothesis_idx"),
        ({**PAIR, "row": [0, 1], "valid": False}, "not used: 'row', 'valid'"),
        ({**PAIR, "labels": 1}, "--columns label=labels"),
        ({"text": "a b", "start": 0.0, "end": 1.5}, "not used: 'start', 'end'."),
        ({**PAIR, "start": 1, "end": 2}, "not used: 'start', 'end'."),
        ({"text": "a", "start": 2019, "end": 2020}, "not used: 'start', 'end'."),
    ],
)
def test_what_is_not_used_or_may_be_misread_is_named_with_its_place(tmp_path, row, named):
    first = {name: row[name] for name in ("text", *PAIR) if name in row and row[name] != QUESTION}
    (note,) = read_with_notes(write_rows(tmp_path / "a.jsonl", [first, row]))[1]
    assert "a.jsonl, line 2" in note and named in note


@given(st.from_regex("[a-z]{1,6}(_[a-z]{1,6})?", fullmatch=True), st.booleans(), st.booleans())
def test_a_sentence_under_any_unknown_name_is_noted(name, is_flat, is_inner):
    extra = {} if name in {*KNOWN_FIELDS, "reason", "tag"} else {name: QUESTION}
    link = {"premise_text": "women", **(extra if is_inner else {})}
    row = {**PAIR, **(link if is_flat else {"interactions": [link]}), **({} if is_inner else extra)}
    assert sum(repr(name) in note for note in read_with_notes([row])[1]) == len(extra)


def test_a_quote_prefers_the_one_whole_word():
    (row,), notes = read_with_notes([{"text": "A woman greets a man. Many do.", "interactions": [{"text": "man"}]}])
    assert (row["interactions"][0]["premise"]["start"], notes) == (17, [])
    with pytest.raises(ValueError, match="more than once in the premise, at 6 and 10"):
        read([{"text": "woman man man", "interactions": [{"text": "man"}]}])


def test_the_shape_is_decided_from_all_rows():
    rows = [{"id": 1, **PAIR}, {"id": 2, **PAIR, "premise_text": "Two"}, {"id": 3, **PAIR, "interactions": [LINK]}]
    for source in (rows, pd.DataFrame(rows)):
        assert list(map(quoted, read(source))) == [[], [("Two", None)], [("women", "men")]]


@pytest.mark.parametrize("column", ["type", "score"])
def test_a_table_without_any_span_holds_plain_pairs(tmp_path, column):
    (tmp_path / "a.csv").write_text(f"premise,hypothesis,{column}\na,b,4\na,b,5\n")
    rows, (note,) = read_with_notes(tmp_path / "a.csv")
    assert [row["interactions"] for row in rows] == [[], []] and f"not used: '{column}'" in note
    (tmp_path / "a.csv").write_text(f"premise,hypothesis,{column},premise_text\na,b,4,a\na,b,5,\n")
    with pytest.raises(ValueError, match=r"line 3: .* has no span"):
        read(tmp_path / "a.csv")


def test_word_scores_in_a_table_make_one_ranking_for_each_line(tmp_path):
    (tmp_path / "a.csv").write_text('text,explainer,word_scores\ngood film,a,"[0.9, 0.1]"\ngood film,b,"[1, 2]"\n')
    (row,) = read(tmp_path / "a.csv")
    assert [each[2:] for each in quoted(row, "explainer", "score")] == [("a", 0.9), ("a", 0.1), ("b", 1), ("b", 2)]


def test_word_scores_for_a_chinese_clause_as_one_word_are_still_read():
    assert quoted(read([{"text": "黑猫。", "word_scores": [2, 1]}])[0]) == [("黑猫", None), ("。", None)]


@pytest.mark.parametrize(
    ("evidence", "premise"),
    [
        (["It is a lake.", "It lies in Italy."], "It is a lake. It lies in Italy."),
        ([["A_-COLON-_b", "0", "c -COLON- -LCB- d -RCB-"]], "[source: A : b] c : { d }"),
        (["Orta", "0", "It is a lake."], "[source: Orta] It is a lake."),
        ([["Novel", "3", "1984"]], "[source: Novel] 1984"),
    ],
)
def test_evidence_becomes_one_text(tmp_path, evidence, premise):
    pd.DataFrame([{"claim": "c", "evidence": evidence}]).to_csv(tmp_path / "a.csv")
    for source in ([{"claim": "c", "evidence": evidence}], tmp_path / "a.csv"):
        assert read(source)[0]["premise"] == premise


@pytest.mark.parametrize("text", ["the cat on the mat", "Only 2 people"])
def test_a_text_as_a_list_loses_no_word(text):
    assert read([{"text": text.split()}])[0]["premise"] == text


@pytest.mark.parametrize("evidence", [["A lake.", "In Italy."], [["Orta", "0", "A lake."]]])
def test_a_list_as_numpy_prints_it_is_refused(tmp_path, evidence):
    datasets.Dataset.from_list([{"claim": "c", "evidence": evidence}]).to_csv(tmp_path / "a.csv")
    with pytest.raises(ValueError, match=r"line 2: evidence is .*to_json"):
        read(tmp_path / "a.csv")


def test_bare_offsets_in_a_frame_are_spans():
    assert quoted(read(pd.DataFrame([{"text": "a dull film", "start": 2, "end": 6}]))[0]) == [("dull", None)]


@pytest.mark.parametrize(
    "evidence", [[["Orta", "0"]], [["Orta", 0]], ["Orta", "0"], [[[1, 2, "Orta", 0]]], [[[1, None, None, None]]]]
)
def test_a_pointer_is_no_evidence(tmp_path, evidence):
    pd.DataFrame([{"claim": "c", "evidence": json.dumps(evidence)}]).to_csv(tmp_path / "a.csv")
    for source in ([{"claim": "c", "evidence": evidence}], tmp_path / "a.csv"):
        with pytest.raises(ValueError, match=r"points to a sentence.*--wiki"):
            read(source)
