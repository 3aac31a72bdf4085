from collections import Counter
from statistics import stdev

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from spanex_dataset.schema import Instance
from spanex_metric import evaluate, load_results, score
from spanex_metric.core.cases import Case
from spanex_metric.core.chance import matched_rankings
from spanex_metric.core.explanation import Explanation
from spanex_metric.core.ranking import Ranking
from tests.helpers import antonym_rows, game_of, needs_words, never_asked

SPAN = st.tuples(st.integers(0, 6), st.integers(0, 6)).map(lambda ends: range(*sorted(ends)))


def drawn(instance, ranking, draws, seed=0):
    return matched_rankings(game_of(Case("key", instance), seed), Explanation(()), ranking, ranking.sizes, draws)


def lead(result):
    return result.analysis.verdicts.effect[0]


@given(st.lists(st.tuples(SPAN, SPAN), max_size=5), st.integers(0, 99), st.integers(1, 9))
def test_each_draw_has_as_many_words_in_each_part_at_every_length(pairs, seed, draws):
    instance = Instance("a b c d e f", "g h i j k l")
    ranking = Ranking.of([[one, [word + 6 for word in two]] for one, two in pairs], set(range(12)))
    found = drawn(instance, ranking, draws, seed)
    for chance in found:
        assert [word // 6 for word in chance.words] == [word // 6 for word in ranking.words]
        assert (len(set(chance.words)), chance.sizes) == (len(ranking.words), ranking.sizes)
    assert len(found) <= draws
    assert found[:1] == drawn(instance, ranking, 1, seed)


@pytest.mark.parametrize("draw", [0, 1, 3])
def test_each_draw_takes_every_word_equally_often(draw):
    counts = Counter()
    for seed in range(1000):
        counts.update(drawn(Instance("a b c d e f"), Ranking((0, 1, 2), (0, 2, 3)), 4, seed)[draw].words)
    assert [counts[word] for word in range(6)] == approx([500] * 6, abs=60)


def test_the_draws_are_spread_evenly_over_each_text():
    found = drawn(Instance("a " * 16, "b " * 8), Ranking((0, 16, 1), (0, 3)), 8)
    assert sorted(word for chance in found for word in chance.words) == list(range(24))


def test_few_placements_are_each_taken_once():
    found = drawn(Instance("a b c", "d e"), Ranking((0, 3), (0, 2)), 8)
    assert sorted(chance.words for chance in found) == [(one, two) for one in range(3) for two in (3, 4)]


def test_the_analysis_uses_the_mean_of_all_draws_and_the_scores_keep_the_first(tmp_path):
    rows = [{"premise": f"hot tea {number} x", "interactions": [{"premise": "hot"}]} for number in range(12)]
    one, eight = (evaluate(needs_words("hot"), rows, draws=draws, out=tmp_path / str(draws)) for draws in (1, 8))
    pd.testing.assert_frame_equal(one.scores, eight.scores)
    assert lead(eight) == lead(load_results(tmp_path / "8")) == approx(0.7 * 3 / 4)
    assert len(pd.read_parquet(tmp_path / "8/draws.parquet")) == 12 * 3


@pytest.mark.slow
def test_eight_draws_halve_the_spread_over_seeds():
    def spread(draws):
        options = {"baselines": "all", "draws": draws}
        return stdev(lead(score(needs_words("hot"), antonym_rows(12), seed=seed, **options)) for seed in range(8))

    assert spread(8) < spread(1) / 2


@pytest.mark.parametrize("draws", [0, 1001, 2.0, True, "8"])
def test_a_bad_number_of_draws_is_refused(draws):
    with pytest.raises(ValueError, match="from 1 to 1,000"):
        score(never_asked, antonym_rows(1), draws=draws)
