import math

import pytest
from pytest import approx

from spanex_metric import score
from tests.helpers import CLASSES, never_asked, with_logits

ROW = {"premise": "hot tea", "hypothesis": "cold tea", "label": "neutral", "interactions": [{"premise": "hot"}]}
TYPELESS = {**ROW, "interactions": [{"premise": "hot", "hypothesis": "cold"}]}


def model(pairs):
    known = {("hot tea", "cold tea"): [0.1, 0.3, 0.6], ("tea", "cold tea"): [0.7, 0.1, 0.2]}
    return [known.get((premise.strip(), hypothesis), [0.25, 0.25, 0.5]) for premise, hypothesis in pairs]


@pytest.mark.parametrize(
    ("target", "name", "comp", "suff", "comp_odds", "suff_odds"),
    [
        ("predicted", "contradiction", 0.4, 0.1, 6, 1.5),
        ("gold", "neutral", 0.2, 0.05, 27 / 7, 9 / 7),
        ("Entailment", "entailment", -0.6, -0.15, 1 / 21, 1 / 3),
    ],
)
def test_the_scores_follow_the_target_and_the_prediction_stays_the_models(
    target, name, comp, suff, comp_odds, suff_odds
):
    row = score(model, [ROW], labels=CLASSES, target=target).scores.iloc[0]
    assert (row.target, row.predicted, row.pha, row.flip) == (name, "contradiction", 1, 1)
    assert (row.aopc_comp, row.aopc_suff) == approx((comp, suff))
    assert (row.comp_log_odds, row.suff_log_odds) == approx((math.log(comp_odds), math.log(suff_odds)))


def test_log_odds_do_not_saturate():
    row = score(with_logits(lambda words: [0, 0, 50 + 20 * ("hot" in words)]), [ROW]).scores.iloc[0]
    assert (row.aopc_comp, row.comp_log_odds, row.suff_log_odds, row.flip) == approx((0, 20, 0, 0))


def test_a_pair_without_a_type_is_judged_on_the_target():
    pairs = score(model, [TYPELESS], labels=CLASSES, target="gold", synergy=True).pairs
    assert set(pairs["class"][pairs.judged]) == {"neutral"}


def test_instances_without_a_gold_label_are_counted():
    summary = score(model, [ROW, {**ROW, "label": None}], labels=CLASSES, target="gold").summary
    assert (summary["n"], summary["skipped"]["instances_without_a_gold_target"]) == (1, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "gold"}, "does not name its classes"),
        ({"target": "spam", "labels": CLASSES}, "has the classes entailment, neutral, contradiction"),
        ({"target": 1}, "Give 'predicted', 'gold' or the name of a class"),
    ],
)
def test_a_target_that_the_model_lacks_is_refused_before_any_inference(options, message):
    with pytest.raises(ValueError, match=message):
        score(never_asked, [ROW], **options)
