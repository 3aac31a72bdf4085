import json

import pandas as pd
import pytest

from spanex_dataset import read
from tests.helpers import PAIR, quoted, read_with_notes


def span(name, tag, text, quote, *labels, shift=0):
    start = text.index(quote) + shift
    value = {"start": start, "end": start + len(quote), "text": quote, "labels": list(labels)}
    return {"id": name, "type": "labels", "from_name": "marks", "to_name": tag, "value": value}


def link(source, target, *labels):
    return {"type": "relation", "from_id": source, "to_id": target, "direction": "right", "labels": list(labels)}


def choice(name):
    return {"type": "choices", "from_name": "verdict", "to_name": "premise", "value": {"choices": [name]}}


def task(data, *results, **more):
    annotations = [{"completed_by": number, "result": each} for number, each in enumerate(results, 1)]
    return {"id": 5, "data": data, "annotations": annotations, "drafts": [], "predictions": [9], **more}


WOMEN, MEN = (
    span("a", "premise", PAIR["premise"], "women", "Low"),
    span("b", "hypothesis", PAIR["hypothesis"], "men", "Low"),
)
LINKED = [WOMEN, MEN, link("b", "a", "Antonym")]


def test_links_levels_types_annotators_and_the_class_are_read():
    lone = span("c", "hypothesis", PAIR["hypothesis"], "walking", "Why")
    (row,), notes = read_with_notes([task(PAIR, [*LINKED, choice("Contradiction")], [lone, choice("Contradiction")])])
    assert (row["id"], row["label"], notes) == ("5", "contradiction", [])
    expected = [("women", "men", "antonym", "low", 1), (None, "walking", "Why", None, 2)]
    assert quoted(row, "type", "level", "annotator") == expected


def test_cancelled_work_drafts_other_results_and_disagreement_are_noted():
    comment = {"type": "textarea", "from_name": "why", "value": {"text": ["no idea"]}}
    found = task(PAIR, [choice("a"), comment], [choice("b")], LINKED, drafts=[{"result": LINKED}])
    found["annotations"][2]["was_cancelled"] = True
    (row,), notes = read_with_notes([found])
    assert "label" not in row and row["interactions"] == []
    for note, word in zip(notes, ("drafts", "'why' is not used", "cancelled", "chose ['a', 'b']"), strict=True):
        assert word in note


@pytest.mark.parametrize("shift", [0, 2])
def test_offsets_may_count_characters_or_utf16_units(shift):
    text = "😀😀 a dull film"
    (row,) = read([task({"text": text}, [span("a", "body", text, "dull", "x", shift=shift)])])
    assert row["interactions"][0]["premise"] == {"start": 5, "end": 9, "text": "dull"}


def test_tags_with_other_names_are_placed_by_columns_or_by_their_words():
    data = {"p": PAIR["premise"], "h": PAIR["hypothesis"]}
    marks = [{**WOMEN, "to_name": "left"}, span("b", "h", data["h"], "Two")]
    (row,) = read([task(data, marks)], columns="premise=p,hypothesis=h")
    assert quoted(row) == [("women", None), (None, "Two")]
    with pytest.raises(ValueError, match="unclear which text the span 'Two'"):
        read([task(PAIR, [span("b", "right", data["h"], "Two")])])


def test_spans_in_a_field_that_is_no_text_name_the_cure():
    with pytest.raises(ValueError, match="--columns hypothesis=title"):
        read([task({"title": "The end", "text": "The start"}, [span("a", "title", "The end", "The")])])


def test_a_wrong_offset_or_link_is_a_bad_span():
    moved = span("a", "premise", PAIR["premise"], "women", shift=1)
    with pytest.raises(ValueError, match=r"leads to 'z'.* 2 bad spans"):
        read([task(PAIR, [moved, MEN, link("a", "b"), link("b", "z")])])


def test_the_csv_and_json_min_exports_join_their_annotators(tmp_path):
    rows = [
        {"id": 1, **PAIR, "marks": [mark["value"]], "label": "Neutral", "annotator": name, "lead_time": 2.5}
        for mark, name in ((WOMEN, "ann@x.org"), (MEN, "bo@x.org"))
    ]
    pd.DataFrame(rows).assign(marks=[json.dumps(row["marks"]) for row in rows]).to_csv(tmp_path / "a.csv")
    for source in (rows, tmp_path / "a.csv", pd.read_csv(tmp_path / "a.csv")):
        (row,), notes = read_with_notes(source)
        assert (row["label"], notes) == ("neutral", [])
        assert quoted(row, "annotator") == [("women", None, "ann@x.org"), (None, "men", "bo@x.org")]


def test_a_real_export_with_a_link_inside_one_text(shared):
    (row,), notes = read_with_notes(shared / "formats/label_studio.json")
    assert quoted(row, "type", "annotator") == [("Jerusalem", None, "some_relation", 1)]
    assert row["interactions"][0]["with"]["text"] == "27 " and len(notes) == 1


def test_a_stated_text_may_have_lost_its_line_break():
    mark = span("a", "text", "too\nsalty", "too\nsalty")
    mark["value"]["text"] = "toosalty"
    assert quoted(read([task({"text": "too\nsalty"}, [mark])])[0]) == [("too\nsalty", None)]


@pytest.mark.parametrize(
    ("text", "result", "message"),
    [
        ("/data/upload/1/a.txt", choice("a"), "where an upload lies"),
        ("<p>Hi</p>", {"type": "labels", "value": {"start": "/p[1]", "end": "/p[1]", "startOffset": 0}}, "HyperText"),
        ("Hi", {**choice("high"), "from_name": "confidence"}, "--columns label=confidence.*label=none"),
    ],
)
def test_what_cannot_be_read_is_named(text, result, message):
    with pytest.raises(ValueError, match=message):
        read([task({"text": text}, [result])])
