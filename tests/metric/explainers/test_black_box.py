"""leave_one_out, lime, shapley and search."""

import itertools
import math
import sys

import numpy as np
import pytest
import shapiq
from hypothesis import given, settings
from hypothesis import strategies as st
from lime.lime_text import LimeTextExplainer
from pytest import approx
from sklearn.linear_model import Ridge

from spanex_metric import explain, score
from spanex_metric.core.ranking import eraser_sizes
from tests.helpers import PAIR, Odds, as_function_of_words, tangled, word_scores, word_tokenizer

SAMPLING = ("lime", "shapley", "search")


def scores_by(method, text, probability_of, **options):
    (row,) = explain(as_function_of_words(probability_of), [{"text": text}], method=method, progress=False, **options)
    return word_scores(row)


def remembering(probability_of, asked):
    return lambda present: asked.append(present) or probability_of(present)


def mean_gain(text, probability_of, order):
    words, gains = text.split(), []
    for size in eraser_sizes(len(words)):
        top = {words[word] for word in order[:size]}
        gains.append(probability_of(top) - probability_of(set(words) - top))
    return np.mean(gains)


def test_leave_one_out_gives_each_words_own_drop_for_the_target():
    model = Odds(women=3, men=3, walking=1 / 3)
    (row,) = explain(model, [PAIR], tokenizer=word_tokenizer(), method="leave_one_out")
    assert word_scores(row) == approx([0, 1 / 4, 0, 0, 0, 1 / 4, 0, 3 / 4 - 9 / 10], abs=1e-6)
    (other,) = explain(model, [PAIR], tokenizer=word_tokenizer(), method="leave_one_out", target="LABEL_0")
    assert word_scores(other) == approx([-each for each in word_scores(row)], abs=1e-6)


def test_shapley_is_exact_on_a_small_game():
    text, probability_of = tangled(5)
    words, exact = text.split(), np.zeros(5)
    for order in itertools.permutations(range(5)):
        values = [probability_of({words[word] for word in order[:size]}) for size in range(6)]
        exact[list(order)] += np.diff(values) / math.factorial(5)
    assert scores_by("shapley", text, probability_of) == approx(exact, abs=1e-5)


def test_shapley_gives_what_shapiq_does(monkeypatch):
    from spanex_metric.explainers import shapley

    monkeypatch.setattr(
        shapley, "KernelSHAP", lambda n, **options: shapiq.KernelSHAP(n, **options | {"random_state": 3})
    )
    text, probability_of = tangled(12)

    def value_of(keep):
        return np.array([probability_of(set(itertools.compress(text.split(), row))) for row in keep])

    direct = shapiq.KernelSHAP(12, pairing_trick=True, random_state=3).approximate(128, value_of)
    assert scores_by("shapley", text, probability_of) == approx(direct.get_n_order_values(1), abs=1e-6)


def test_shapley_says_where_the_budget_covers_only_runs_of_words(caplog):
    text, probability_of = tangled(20)
    scores = scores_by("shapley", text, probability_of, budget=30)
    assert scores[::2] == scores[1::2]
    assert sum(scores) == approx(probability_of(set(text.split())) - 0.5, abs=1e-4)
    assert "too small for each word: 1" in caplog.text


def test_lime_is_the_weighted_ridge_of_its_samples():
    (text, probability_of), asked = tangled(300), []
    scores = scores_by("lime", text, remembering(probability_of, asked), budget=16)
    assert len(asked) == 16
    keep = np.array([[word in present for word in text.split()] for present in asked], float)
    distances = 1 - np.sqrt(keep.mean(axis=1))
    fit = Ridge(alpha=1).fit(keep, list(map(probability_of, asked)), np.exp(-(distances**2) / (2 * 0.25**2)))
    assert scores == approx(fit.coef_, abs=1e-5)


def test_lime_agrees_with_its_authors_package():
    text, probability_of = tangled(6)
    model = as_function_of_words(probability_of)
    theirs = LimeTextExplainer(random_state=0, feature_selection="none").explain_instance(
        text, lambda texts: np.array(model(texts)), labels=[0], num_samples=2000
    )
    weights = dict(theirs.as_list(0))
    assert scores_by("lime", text, probability_of, budget=2000) == approx([weights[w] for w in text.split()], abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_search_finds_the_best_of_all_orders_of_a_short_text(seed):
    text, probability_of = tangled(6, seed)
    model = as_function_of_words(probability_of)
    best = max(mean_gain(text, probability_of, order) for order in itertools.permutations(range(6), 3))
    summary = score(model, explain(model, [{"text": text}], method="search"), k="eraser").summary
    assert summary["aopc_comp"] - summary["aopc_suff"] == approx(best)


def test_search_leads_the_other_methods_where_words_interact():
    gains = dict.fromkeys(("leave_one_out", *SAMPLING), 0)
    for seed, method in itertools.product(range(6), gains):
        text, probability_of = tangled(24, seed)
        order = np.argsort(-np.array(scores_by(method, text, probability_of)), kind="stable")
        gains[method] += mean_gain(text, probability_of, order)
    assert max(gains, key=gains.get) == "search"


@settings(max_examples=25)
@given(st.sampled_from(SAMPLING), st.sampled_from([1, 2, 3, 4, 5, 8, 21, 60, 400]), st.integers(16, 130))
def test_a_method_scores_every_word_within_its_budget(method, count, budget):
    (text, probability_of), asked = tangled(count), []
    scores = scores_by(method, text, remembering(probability_of, asked), budget=budget)
    assert len(scores) == count and np.isfinite(scores).all()
    assert len(asked) <= budget


@pytest.mark.parametrize("method", SAMPLING)
def test_a_method_depends_on_the_seed_alone_and_shares_batches(method):
    text, probability_of = tangled(16)
    rows, batches = [{"text": f"{text} {ending}"} for ending in "abc"], []

    def model(inputs):
        batches.append({str(each) for each in inputs})
        return as_function_of_words(probability_of)(inputs)

    alone = explain(model, rows[1:2], method=method, budget=60)
    calls = len(batches)
    assert explain(model, rows[::-1], method=method, budget=60)[1]["interactions"] == alone[0]["interactions"]
    assert len(batches) - calls < 2.5 * calls
    assert explain(model, rows[1:2], method=method, budget=60, seed=1)[0]["interactions"] != alone[0]["interactions"]


@pytest.mark.parametrize(
    ("method", "extra"), [("lime", "captum"), ("input_x_gradient", "captum"), ("shapley", "shapiq")]
)
def test_a_missing_library_names_its_extra(monkeypatch, method, extra):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(ValueError, match=rf"pip install 'spanex\[{extra}\]'"):
        explain(Odds(), [PAIR], tokenizer=word_tokenizer(), method=method)
