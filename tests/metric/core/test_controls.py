from collections import Counter

from pytest import approx

from spanex_dataset.reading import read_data
from spanex_metric import score
from spanex_metric.core.cases import own_cases
from spanex_metric.core.plan import Plan
from spanex_metric.core.settings import Settings
from tests.helpers import PAIR, antonym_rows, game_of, needs_words


def drawn(rows):
    cases = own_cases(read_data(rows).instances)
    plan = Plan.of(cases, Settings(baselines="all"), with_views=False)
    return [(case, curve) for case in cases for curve in plan.curves(game_of(case))]


def row(number, task, level, spans):
    """Each part has 100 words of one letter. A span is (first word, words) and is the same in both."""
    links = [
        {"level": level, **dict.fromkeys(("premise", "hypothesis"), (2 * at, 2 * (at + n) - 1))} for at, n in spans
    ]
    return {"id": number, "task": task, "premise": "x " * 100, "hypothesis": "y " * 100, "interactions": links}


def test_random_phrases_follow_the_annotations_sizes_for_each_task_and_level():
    rows = [row(number, "snli", "low", [(0, 1)] if number % 4 else [(0, 1), (5, 1), (9, 1)]) for number in range(400)]
    rows += [row(number, "snli", "high", [(0, 2 if number % 2 else 6)]) for number in range(400, 800)]
    rows += [row(number, "fever", "high", [(0, 9)]) for number in range(800, 820)]
    pairs, words = Counter(), Counter()
    for case, curve in drawn(rows):
        if curve.control == "random_phrase":
            group = case.instance.task, curve.explanation.level
            pairs[*group, curve.ranking.length] += 1
            words[*group, len(curve.ranking.words)] += 1
    assert pairs == approx(
        {("snli", "low", 1): 300, ("snli", "low", 3): 100, ("snli", "high", 1): 400, ("fever", "high", 1): 20}, abs=30
    )
    assert [words["snli", "high", size] for size in (4, 8, 12)] == approx([100, 200, 100], abs=30)
    assert words["fever", "high", 18] == 20


def test_part_phrases_keep_one_side_and_draw_the_other():
    found = [curve for _, curve in drawn([row(number, "snli", "low", [(3, 2)]) for number in range(20)])]
    for name, kept in (("part_phrase_p2", {3, 4}), ("part_phrase_p1", {103, 104})):
        sets = [frozenset(curve.ranking.words) for curve in found if curve.control == name]
        assert all(kept < words and sorted(word // 100 for word in words) == [0, 0, 1, 1] for words in sets)
        assert len(set(sets)) > 10


def test_the_choice_of_baselines_and_the_seed():
    def scores(**options):
        return score(needs_words("hot"), antonym_rows(9), **options).scores

    paper = {"annotation", "random_phrase", "part_phrase_p1", "part_phrase_p2"}
    assert [set(scores(baselines=name).explainer) for name in ("none", "paper", "all")] == [
        {"annotation"},
        paper,
        paper | {"matched"},
    ]
    assert list(scores(baselines="all", seed=1).aopc_comp) != list(scores(baselines="all").aopc_comp)


def test_a_part_phrase_with_nothing_to_draw_is_left_out():
    rows = [{**PAIR, "interactions": [{"hypothesis": "men"}]}]
    result = score(needs_words("men"), rows, baselines="paper")
    assert set(result.scores.explainer) == {"annotation", "random_phrase"}
    assert result.summary["counts"]["part_phrase_baselines_left_out"] == 2
