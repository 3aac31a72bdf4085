import math
import random
from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from spanex_metric import evaluate, load_results, score
from tests.helpers import needs_words, never_asked


def ranked_row(words, name="x"):
    """A single text, all of whose words are ranked from the first."""
    names = [f"{name}w{word:02d}" for word in range(words)]
    ranking = [{"premise": each, "score": -rank} for rank, each in enumerate(names)]
    return {"id": name, "premise": " ".join(names), "interactions": ranking}


def from_sets(p_of):
    """A model from the name of a `ranked_row` and the set of its words that are left to the probability of class 1."""

    def model(pairs):
        found = []
        for text, _ in pairs:
            words = [word.split("w") for word in text.split()]
            found.append(p_of(words[0][0] if words else None, frozenset(int(number) for _, number in words)))
        return [[1 - p, p] for p in found]

    return model


@pytest.mark.slow
@given(st.integers(0, 999), st.sets(st.integers(0, 5), min_size=1))
def test_exact_bounds_are_those_of_all_orders_and_a_beam_lies_within_them(seed, ks):
    def p(left):
        return random.Random(repr((seed, sorted(left)))).random()

    every = frozenset(range(5))
    options = {"k": sorted(ks), "target": "LABEL_1"}
    exact, beam = (
        score(from_sets(lambda _, left: p(left)), [ranked_row(5)], bounds=bounds, **options).scores.iloc[0]
        for bounds in ("exact", 1)
    )
    for name, left in (("comp", every.difference), ("suff", frozenset)):
        means = [sum(p(every) - p(left(order[:k])) for k in ks) / len(ks) for order in permutations(every)]
        lower, upper, own = exact[f"{name}_lower"], exact[f"{name}_upper"], exact[f"aopc_{name}"]
        assert (lower, upper) == approx((min(means), max(means)))
        assert lower - 1e-9 <= beam[f"{name}_lower"] <= own <= beam[f"{name}_upper"] <= upper + 1e-9
        if not ks <= {0, 5}:
            assert exact[f"naopc_{name}"] == approx((own - lower) / (upper - lower))


def test_the_published_bounds_are_reproduced(shared):
    subsets, published = pd.read_parquet(shared / "naopc/subsets.parquet"), pd.read_csv(shared / "naopc/bounds.csv")
    found = {"exact": [], 5: []}
    for number, words in zip(published.id, published.words, strict=True):
        own = subsets[subsets.id == number]
        p_of = {frozenset(range(words)).difference(masked): p for masked, p in zip(own.masked, own.p, strict=True)}
        model = from_sets(lambda _, left, p_of=p_of: p_of[left])
        for bounds, lines in found.items():
            row = score(model, [ranked_row(words)], bounds=bounds, target="LABEL_1", progress=False).scores.iloc[0]
            lines.append({"upper": row.comp_upper, "lower": row.comp_lower})
    exact, beam = map(pd.DataFrame, found.values())
    errors = published[["upper", "lower"]] - exact
    is_known = published.id == 19  # Its published upper bound is above what its own probabilities allow.
    assert errors.upper[is_known].item() == approx(0.0016, abs=1e-4)
    assert max(errors.upper[~is_known].abs().max(), errors.lower.abs().max()) < 1e-5
    assert (beam - exact).abs().mean().max() < 0.005


def test_exact_bounds_work_on_14_words():
    row = score(needs_words("xw03"), [ranked_row(14)], bounds="exact").scores.iloc[0]
    assert (row.comp_lower, row.comp_upper, row.naopc_comp) == approx((0.7 / 14, 0.7, 10 / 13))


@pytest.mark.parametrize(
    ("words", "bounds", "message"),
    [
        (17, "exact", "Instance 1 .* has 17 words, and exact bounds take up to 16. Use a beam, as with --bounds 5"),
        (99, 50, "too many for a beam of 50"),
        (3, 0, "Give the width of a beam"),
        (3, True, "Give the width of a beam"),
    ],
)
def test_bounds_past_the_limits_are_refused_before_any_inference(words, bounds, message):
    with pytest.raises(ValueError, match=message):
        score(never_asked, [ranked_row(words)], bounds=bounds)


def test_equal_bounds_give_no_normalised_score_and_are_counted(tmp_path):
    evaluate(needs_words("aw01"), [ranked_row(3, "a"), ranked_row(3, "b")], bounds=2, out=tmp_path)
    result = load_results(tmp_path)
    own = result.scores[result.scores.baseline_of.isna()].set_index("id").naopc_comp
    assert (own["a"], math.isnan(own["b"]), result.summary["naopc_comp"]) == (approx(0.5), True, approx(0.5))
    assert result.summary["counts"]["explanations_with_equal_comp_bounds"] == 1


def test_without_bounds_there_are_no_such_columns():
    assert "naopc_comp" not in score(needs_words(), [ranked_row(3)]).scores
