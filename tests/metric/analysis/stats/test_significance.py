import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks.error_rates import SHAPES, rates
from spanex_metric.analysis.stats.significance import holm, significance


def test_with_equal_weights_the_correction_is_holms():
    generator = np.random.default_rng(0)
    for count in range(1, 10):  # Few, as statsmodels collects the garbage in every call.
        p_values = generator.choice([0, 1, *generator.random(5) ** 4], count)
        assert holm(p_values, [1] * count) == approx(multipletests(p_values, method="holm")[1])


def test_a_weighty_test_keeps_its_power_and_passes_its_share_on():
    assert holm([0.032, 0.02, 0.5], [0.8, 0.1, 0.1]) == approx([0.04, 0.04, 0.5])


def test_the_test_is_students_on_the_means_of_instances():
    values = np.random.default_rng(0).normal(0.2, 1, 60)
    rows = pd.DataFrame({"model": "m", "annotator": "", "instance": np.arange(60) // 3, "x": values})
    assert significance(rows, "x").p == approx(stats.ttest_1samp(values.reshape(20, 3).mean(1), 0).pvalue)


@pytest.mark.slow
def test_an_unrelated_model_seldom_gets_a_finding_though_uncorrected_tests_would_give_it_many(monkeypatch):
    shape = SHAPES["30, with two models and two explainers"]._replace(instances=12)
    found = rates(shape, runs=20)
    assert min(found.covered, found.synergy_covered) >= 0.85
    monkeypatch.setattr("spanex_metric.analysis.claims.holm", lambda p_values, weights: p_values)
    assert found.any_finding <= 0.1 < 0.2 <= rates(shape, runs=20).any_finding


@pytest.mark.slow
def test_explanations_that_all_miss_a_models_one_word_are_no_finding():
    assert rates(SHAPES["20, the model hangs on one random word"]._replace(instances=10), runs=20).any_finding <= 0.1


@pytest.mark.slow
def test_a_planted_effect_is_mostly_found():
    found = rates(SHAPES["100, planted effect of 0.1"], runs=8)
    assert min(found.yes, found.covered) >= 0.75


def test_rounding_that_all_falls_on_one_side_is_no_difference():
    rows = pd.DataFrame({"model": "m", "annotator": "", "instance": range(50), "x": np.linspace(1e-17, 2e-17, 50)})
    assert significance(rows, "x").p == 1
