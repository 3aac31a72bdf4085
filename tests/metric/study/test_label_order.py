import random

import datasets
import evaluate
import pytest

import spanex_metric
from spanex_metric import explain, score
from tests.helpers import CLASSES, write_rows

OWN_ORDER = ("contradiction", "entailment", "neutral")


def rows(count):
    marked = [{"premise": "It"}]
    return [
        {"premise": f"It is {number}", "hypothesis": CLASSES[number % 3], "label": number % 3, "interactions": marked}
        for number in range(count)
    ]


def always_right(pairs):
    return [[0.8 if name == (hypothesis or "neutral") else 0.1 for name in OWN_ORDER] for _, hypothesis in pairs]


def typed(count):
    return datasets.Dataset.from_list(rows(count)).cast_column("label", datasets.ClassLabel(names=CLASSES))


def renumbered(row):
    return {**row, "label": OWN_ORDER.index(CLASSES[row["label"]])}


@pytest.mark.parametrize("call", [score, explain])
def test_labels_in_the_models_order_stop_the_run_until_they_are_named(call):
    for data in (list(map(renumbered, rows(6))), typed(6).map(renumbered)):
        with pytest.raises(ValueError, match="--data-labels contradiction,entailment,neutral"):
            call(always_right, data, labels=OWN_ORDER)
        assert score(always_right, data, labels=OWN_ORDER, data_labels=OWN_ORDER).summary["accuracy"] == 1
        assert score(always_right, data, labels=OWN_ORDER, data_labels=CLASSES).summary["accuracy"] == 0


def test_the_module_stops_too_and_takes_the_names_for_what_was_added():
    metric = evaluate.load(spanex_metric.MODULE_PATH, model=always_right, labels=OWN_ORDER)
    metric.add_batch(references=typed(6).map(renumbered))
    with pytest.raises(ValueError, match="data_labels"):
        metric.compute()
    assert metric.compute(data_labels=OWN_ORDER)["accuracy"] == 1


def test_labels_that_were_read_rightly_pass():
    aligned = typed(6).align_labels_with_mapping({name: OWN_ORDER.index(name) for name in OWN_ORDER}, "label")
    for data in (rows(6), typed(6), aligned):
        assert score(always_right, data, labels=OWN_ORDER).summary["accuracy"] == 1


def test_a_model_that_guesses_or_always_says_the_same_is_not_stopped():
    def guessing(pairs):
        return [random.Random(repr((seed, pair))).sample([0.8, 0.1, 0.1], 3) for pair in pairs]

    for seed in range(20):
        assert score(guessing, rows(6 + 3 * seed), labels=OWN_ORDER).summary["accuracy"] < 0.9
    mostly_one_class = rows(60)[::3] + rows(3)
    assert score(lambda pairs: [[0.8, 0.1, 0.1]] * len(pairs), mostly_one_class, labels=OWN_ORDER).summary["n"] == 23


def test_the_module_stops_on_a_file_or_several_splits_too(tmp_path):
    metric = evaluate.load(spanex_metric.MODULE_PATH, model=always_right, labels=OWN_ORDER)
    file = write_rows(tmp_path / "rows.jsonl", map(renumbered, rows(6)))
    for source in (file, datasets.DatasetDict(test=typed(6).map(renumbered))):
        with pytest.raises(ValueError, match="They seem to be"):
            metric.compute(references=source)
        assert metric.compute(references=source, data_labels=OWN_ORDER)["accuracy"] == 1
    assert "read as SNLI's" in metric.compute(references=write_rows(file, rows(6)))["notes"][0]
