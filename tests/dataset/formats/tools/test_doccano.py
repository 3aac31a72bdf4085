import pytest

from spanex_dataset import read
from tests.helpers import quoted, read_with_notes, write_rows

TEXT = {"id": 1, "text": "A dull and slow film", "Comments": []}


def test_spans_classes_and_relations_are_read():
    entities = [{"id": n, "start_offset": a, "end_offset": b, "label": "Low"} for n, a, b in ((7, 2, 6), (8, 11, 15))]
    rows, notes = read_with_notes(
        [
            {**TEXT, "label": []},
            {**TEXT, "label": [[2, 6, "why"]]},
            {**TEXT, "label": ["Negative"]},
            {**TEXT, "entities": [[16, 20, "thing"]], "cats": ["bad"]},
            {**TEXT, "entities": entities, "relations": [{"id": 0, "from_id": 7, "to_id": 8, "type": "both"}]},
        ]
    )
    assert [row.get("label") for row in rows] == [None, None, "negative", "bad", None]
    assert [quoted(row, "type") for row in rows[:4]] == [[], [("dull", None, "why")], [], [("film", None, "thing")]]
    assert quoted(rows[4], "type", "level") == [("dull", None, "both", "low")]
    assert rows[4]["interactions"][0]["with"]["text"] == "slow" and not notes


def test_several_classes_are_refused():
    with pytest.raises(ValueError, match="has one class"):
        read([{**TEXT, "label": ["a", "b"]}])


def test_in_an_unpacked_export_each_file_is_an_annotator(tmp_path):
    write_rows(tmp_path / "ann.jsonl", [{**TEXT, "label": [[2, 6, "why"]]}])
    write_rows(tmp_path / "bo.jsonl", [{**TEXT, "label": [[11, 15, "why"]]}])
    assert [quoted(row, "annotator") for row in read(tmp_path)] == [[("dull", None, "ann"), ("slow", None, "bo")]]
    write_rows(tmp_path / "bo.jsonl", [{"text": "Another batch", "label": [[0, 7, "why"]]}])
    assert [quoted(row, "annotator") for row in read(tmp_path)] == [[("dull", None, None)], [("Another", None, None)]]


def test_a_real_export(shared):
    assert quoted(read(shared / "formats/doccano.jsonl")[0], "type") == [("EU", None, "ORG"), ("German", None, "MISC")]
