from collections import Counter
from statistics import stdev

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from spanex_dataset.schema import Instance, Interaction
from spanex_dataset.segmentation import runs
from spanex_metric import evaluate, load_results, score
from spanex_metric.core.cases import Case
from spanex_metric.core.chance import matched_rankings
from spanex_metric.core.explanation import Explanation
from spanex_metric.core.layout import Layout
from spanex_metric.core.ranking import Ranking
from tests.helpers import antonym_rows, as_function_of_words, game_of, needs_words, never_asked, tangled

SPAN = st.tuples(st.integers(0, 6), st.integers(0, 6)).map(lambda ends: range(*sorted(ends)))


def drawn(instance, ranking, draws=8, seed=0, *, ranked=True, kind=None):
    explanation = Explanation((Interaction(score=1 if ranked else None),), type=kind)
    return matched_rankings(game_of(Case("key", instance), seed), explanation, ranking, draws).rankings


def in_place_of(text, *words, hypothesis=None, **options):
    """The distinct draws for an unranked explanation of these words' positions."""
    instance = Instance(text, hypothesis)
    found = drawn(instance, Ranking(words, (0, len(words))), ranked=False, **options)
    return {" ".join(map(Layout.of(instance).word, sorted(chance.words))) for chance in found}


def lead(result):
    return result.analysis.verdicts.effect[0]


@given(st.lists(st.tuples(SPAN, SPAN), max_size=5), st.integers(0, 99), st.integers(1, 9))
def test_each_draw_has_as_many_words_in_each_part_at_every_length(pairs, seed, draws):
    instance = Instance("the dog , a big cat", "is on mat ; red x")
    ranking = Ranking.of([[one, [word + 6 for word in two]] for one, two in pairs], set(range(12)))
    found = drawn(instance, ranking, draws, seed)
    for chance in found:
        assert [word // 6 for word in chance.words] == [word // 6 for word in ranking.words]
        assert (len(set(chance.words)), chance.sizes) == (len(ranking.words), ranking.sizes)
    assert len(found) <= draws
    assert found[:1] == drawn(instance, ranking, 1, seed)


@given(st.lists(st.sampled_from(["the", "of", "dog", "tree", "elephant", ","]), min_size=1, max_size=12), st.data())
def test_an_unranked_draw_has_the_same_runs_and_make_up_unless_it_says_so(words, data):
    instance, own = Instance(" ".join(words)), data.draw(st.sets(st.integers(0, len(words) - 1), min_size=1))
    game, ranking = game_of(Case("key", instance)), Ranking(tuple(own), (0, len(own)))
    chance = matched_rankings(game, Explanation((Interaction(),)), ranking, 8)

    def shape(positions):
        return sorted(sorted(game.layout.kinds()[word] for word in run) for run in runs(sorted(positions)))

    for each in chance.rankings:
        assert len(set(each.words)) == len(own) and set(each.words) <= set(range(len(words)))
        assert [words[word] for word in each.words].count(",") == [words[word] for word in own].count(",")
        assert set(each.words) != own if chance.is_nearest else shape(each.words) == shape(own)


@pytest.mark.parametrize("ranked", [True, False])
def test_where_every_word_is_marked_in_turn_each_is_drawn_equally_often(ranked):
    instance, counts = Instance("cat pig fox cow elephant crocodile the of"), Counter()
    for word in range(8):
        found = drawn(instance, Ranking((word,), (0, 1)), ranked=ranked)
        counts.update({chance.words[0]: 1 / len(found) for chance in found})
    assert [counts[word] for word in range(8)] == approx([1] * 8)


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("A man in a hat feeds the cat .", [4], {"man", "feeds", "cat"}),
        ("A man in a hat feeds the cat .", [0, 1], {"man in", "a hat"}),
        ("Two cats or six dogs", [0], {"cats", "six", "dogs"}),
        ("cat cow pig elephant crocodile", [3], {"crocodile"}),
        ("Der Hund und die Katze sind im Haus .", [1], {"Katze", "Haus"}),
        ("Le chien et le chat sont dans la rue .", [0], {"et", "le", "la"}),
        ("猫在桌子的上面。", [0], {"桌", "子", "面"}),
        ("It is cold .", [2], {"It", "is"}),
        ("cats like warm milk .", [3, 4], {"cats .", "like .", "warm ."}),
        ("It is cold", [0, 1, 2], {"It is cold"}),
    ],
)
def test_chance_takes_like_words_or_else_the_nearest(text, words, expected):
    assert in_place_of(text, *words) == expected


def test_whole_sentences_are_set_against_whole_sentences():
    text = "Rome is quite old. The cats all sleep. Dogs bark at us. It rains so hard."
    assert in_place_of(text, *range(5)) == {"The cats all sleep .", "Dogs bark at us .", "It rains so hard ."}
    assert in_place_of(text, *range(4)) == {"The cats all sleep", "Dogs bark at us", "It rains so hard"}


def test_synonyms_are_set_against_both_halves_of_another_match():
    found = in_place_of("small dogs chase cats", 0, 6, hypothesis="cats flee tiny dogs chase", kind="synonym")
    assert found == {"dogs dogs", "chase chase", "cats cats"}


def test_the_draws_are_spread_evenly_over_each_text():
    found = drawn(Instance("x " * 17, "y " * 9), Ranking((0, 17), (0, 2)), 8)
    assert sorted((chance.words[0] - 1) // 2 for chance in found) == list(range(8))
    assert sorted(chance.words[1] for chance in found) == list(range(18, 26))


def test_the_analysis_uses_the_mean_of_all_draws_and_the_scores_keep_the_first(tmp_path):
    rows = [{"premise": f"hot tea {number} x", "interactions": [{"premise": "hot"}]} for number in range(12)]
    one, eight = (evaluate(needs_words("hot"), rows, draws=draws, out=tmp_path / str(draws)) for draws in (1, 8))
    pd.testing.assert_frame_equal(one.scores, eight.scores)
    assert set(eight.scores.query("judged").chance_drop) == {0}
    assert lead(eight) == lead(load_results(tmp_path / "8")) == approx(0.7)
    assert len(pd.read_parquet(tmp_path / "8/draws.parquet")) == 12 * 2


@pytest.mark.slow
def test_eight_draws_halve_the_spread_over_seeds():
    text, probability_of = tangled(30)
    rows = [{"text": f"{text} x{number}", "interactions": [{"text": f"w{10 + number}"}]} for number in range(12)]

    def spread(draws):
        options = {"baselines": "all", "draws": draws}
        return stdev(lead(score(as_function_of_words(probability_of), rows, seed=seed, **options)) for seed in range(8))

    assert spread(8) < spread(1) / 2


@pytest.mark.parametrize("draws", [0, 1001, 2.0, True, "8"])
def test_a_bad_number_of_draws_is_refused(draws):
    with pytest.raises(ValueError, match="from 1 to 1,000"):
        score(never_asked, antonym_rows(1), draws=draws)
