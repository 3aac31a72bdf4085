import pytest

from spanex_dataset import check
from spanex_dataset.annotation.derive import with_system_interactions
from spanex_dataset.reading import parse_row
from tests.helpers import PAIR, link, write_rows

MEN, WALKING = link("synonym", "Two women", "Two men"), link("synonym", "are running", "are walking")


@pytest.mark.parametrize(
    ("label", "links", "broken"),
    [
        ("entailment", [MEN, WALKING], []),
        ("entailment", [MEN], [("high", "part_2_covered")]),
        ("entailment", [MEN, {**WALKING, "type": "hypernym_p1_p2"}], [("high", "part_2_covered")]),
        ("entailment", [MEN, WALKING, link("synonym", "women", "men", "low")], []),
        (
            "entailment",
            [MEN, WALKING, link("antonym", "women", "men", "low")],
            [("low", "antonym_allowed"), ("low", "part_2_covered")],
        ),
        ("neutral", [MEN], []),
        ("neutral", [MEN, WALKING], [("high", "neutral_reason")]),
        ("neutral", [{**MEN, "type": "antonym"}], [("high", "antonym_allowed")]),
        ("contradiction", [MEN], [("high", "antonym_needed")]),
        (
            "contradiction",
            [{**MEN, "type": "antonym"}, link("synonym", "women", "men", "low")],
            [("low", "antonym_needed")],
        ),
        (
            "contradiction",
            [{**MEN, "type": "antonym"}, link("antonym", "running", "walking", "low")],
            [("low", "inside_high")],
        ),
        ("contradiction", [link("antonym", PAIR["premise"], "men")], [("high", "not_whole_part")]),
        ("contradiction", [MEN, {**MEN, "type": "antonym"}], [("high", "one_type")]),
        ("contradiction", [], [(None, "annotated")]),
    ],
)
def test_quality_rules(label, links, broken):
    assert [
        (each["level"], each["rule"]) for each in check([{**PAIR, "label": label, "interactions": links}])
    ] == broken


def test_check_lists_instance_and_annotator_and_fails(tmp_path, spanex):
    links = [{**MEN, "type": "antonym"}, {**MEN, "annotator": 1}]
    outcome = spanex(
        "check",
        write_rows(tmp_path / "a.jsonl", [{**PAIR, "id": "x", "label": "contradiction", "interactions": links}]),
    )
    assert outcome.status == 1
    assert outcome.out.splitlines()[0] == "row 1, id x, annotator 1, level high: A contradiction needs an antonym."


def test_a_dangler_of_stop_words_is_no_reason_for_neutral():
    row = {"premise": "A dog runs", "hypothesis": "The dog is moving", "label": "neutral"}
    derived = with_system_interactions(parse_row({**row, "interactions": [link("synonym", "runs", "moving")]}))
    assert [each["rule"] for each in check([derived])] == ["neutral_reason"]
