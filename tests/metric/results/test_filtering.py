import pandas as pd
import pytest

from spanex_metric import evaluate, load_results
from tests.helpers import CLASSES, HOT_AND_COLD, antonym_rows, with_logits

ROWS = [
    {**row, "label": "neutral" if number % 3 == 0 else "contradiction", "task": ("snli", "fever")[number % 2]}
    for number, row in enumerate(antonym_rows(18))
]


@pytest.fixture(scope="module")
def result():
    return evaluate({"m": HOT_AND_COLD}, ROWS, labels=CLASSES)


@pytest.mark.parametrize(
    ("where", "passes"),
    [
        ({"correct": True}, lambda row: row["label"] == "contradiction"),
        ({"correct": False, "task": "FEVER"}, lambda row: (row["label"], row["task"]) == ("neutral", "fever")),
        ({"label": ["Neutral", "contradiction"], "task": "snli"}, lambda row: row["task"] == "snli"),
    ],
)
def test_a_part_is_analysed_as_if_it_had_been_scored_alone(result, where, passes):
    part, alone = result.where(**where), evaluate({"m": HOT_AND_COLD}, filter(passes, ROWS), labels=CLASSES)
    pd.testing.assert_frame_equal(part.analysis.verdicts, alone.analysis.verdicts)
    assert part.summary["skipped"]["instances_left_out_by_the_filter"] == 18 - alone.summary["instances"]


def test_each_model_keeps_its_own_correct_predictions():
    models = {"right": HOT_AND_COLD, "neutral": with_logits(lambda _: [0, 1, 0])}
    scores = evaluate(models, ROWS, labels=CLASSES).where(correct=True).scores
    assert dict(scores.groupby("model").instance.nunique()) == {"right": 12, "neutral": 6}


def test_the_command_filters_and_leaves_the_whole_results(result, tmp_path, spanex):
    result.save(tmp_path / "all", report=False)
    assert "--out" in spanex("report", tmp_path / "all", "--wrong").err
    assert spanex("report", tmp_path / "all", "--wrong", "--task", "snli", "--out", tmp_path / "part").status == 0
    part = load_results(tmp_path / "part")
    assert (part.summary["where"], part.summary["instances"]) == ({"correct": False, "task": ["snli"]}, 3)
    assert "--wrong --task snli" in (tmp_path / "part/report.html").read_text()
    with pytest.raises(ValueError, match="cannot be pooled"):
        load_results(tmp_path / "all", tmp_path / "part")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"label": "nuetral"}, "neutral"),
        ({"correct": True, "label": "neutral"}, "No instance passes"),
        ({"correct": "yes"}, "Give True or False"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(result, where, message):
    with pytest.raises(ValueError, match=message):
        result.where(**where)


def test_correct_predictions_are_not_guessed_without_class_names():
    with pytest.raises(ValueError, match="Score it again with --labels"):
        evaluate(HOT_AND_COLD, ROWS[:2]).where(correct=False)
