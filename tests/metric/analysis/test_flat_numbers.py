import json

import pytest

from spanex_metric import evaluate, score
from tests.helpers import HOT_AND_COLD, antonym_rows, needs_words, ranked_by


def test_one_model_has_plain_names_and_floats_only():
    result = evaluate(needs_words("hot", "cold"), antonym_rows(12))
    relies, together = result.analysis.verdicts.itertuples()
    assert {type(value) for value in json.loads(json.dumps(result.metrics, allow_nan=False)).values()} == {float}
    assert result.metrics.items() >= {"aopc_comp": result.summary["aopc_comp"], "instances": 12}.items()
    assert (result.metrics["lead_over_chance_low"], result.metrics["synergy"]) == (relies.low, together.effect)


def test_what_was_not_measured_is_left_out():
    numbers = score(needs_words("hot"), antonym_rows(2)).metrics
    assert "pha" in numbers and numbers.keys().isdisjoint({"accuracy", "synergy", "lead_over_chance"})


def test_several_models_and_explainers_are_named():
    rows = antonym_rows(3)
    models = {"tea": needs_words("tea"), "both": HOT_AND_COLD}
    numbers = evaluate(models, rows, explanations=ranked_by(rows, "mine", ("tea", "brew"))).metrics
    assert (numbers["tea/mine/aopc_comp"], numbers["both/mine/aopc_comp"]) == pytest.approx((0.7, 0))
    assert "both/annotation/synergy" in numbers and "synergy" not in numbers
