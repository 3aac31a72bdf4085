import pytest
from pytest import approx

from spanex_metric import evaluate
from spanex_metric.analysis.plausibility import CEILING, measures
from tests.helpers import PAIR, antonym_rows, needs_words, ranked_by


def test_plausibility_equals_values_worked_out_on_paper():
    gold = [(range(0, 2), range(0, 2)), (range(3, 7), range(3, 4))]
    predicted = [gold[0], (range(3, 4), range(3, 5)), (range(8, 9), range(0, 1))]
    # Words: 6 shared, of 8 and 9. Spans with IOU of a half or more: 4 of 6 predicted, and 3 of 4 annotated.
    assert list(measures(predicted, gold).values()) == approx([12 / 17, 12 / 17, 1 / 3, 1 / 2, 0.4, 2 / 3, 1, 0.8])


@pytest.fixture(scope="module")
def compared():
    rows = antonym_rows(30)
    good = ranked_by(rows, "good", ("hot", "cold"), ("tea", "brew"), ("mug", "vessel"))
    poor = ranked_by(rows[:27], "poor", ("tea w0", "brew vessel"))
    return evaluate({"m": needs_words("hot", "cold")}, rows, explanations=[good, poor])


def test_explainers_are_compared_at_equal_sizes_on_the_same_instances(compared):
    table = (
        compared.analysis.comparison.query("baseline_of == ''")
        .set_index(["view", "at", "score", "explainer"])
        .sort_index()
    )
    assert table.loc["same_words", -1, "words"]["mean"].to_dict() == approx({"annotation": 2, "good": 2, "poor": 2})
    assert table.loc["same_k", -1, "words"]["mean"].to_dict() == approx({"annotation": 2, "good": 2, "poor": 4})
    assert table.loc["same_words", -1, "aopc_comp"]["mean"].to_dict() == approx(
        {"annotation": 0.7, "good": 0.7, "poor": 0}
    )
    assert table.loc["word_share", 50, "words"]["mean"].nunique() == 1
    assert table.loc["word_share", 50, "short", "poor"]["mean"] == approx(1)
    assert set(table.n) == {27}
    assert compared.summary["skipped"]["instances_missing_from_an_explanation_file"] == 3
    assert "good is more comprehensive than poor: the difference is +0.700" in " ".join(compared.analysis.findings)


def test_recall_by_type_and_the_annotators_ceiling(compared):
    recall = compared.analysis.recall.query("score == 'relaxed_recall'").set_index(["explainer", "type"])["mean"]
    assert recall["poor"].to_dict() == approx({"synonym": 1, "antonym": 0, "hypernym_p2_p1": 0})
    # Annotator 0 always marks the antonym, 1 on two thirds of the rows, 2 on one third.
    assert recall[CEILING, "antonym"] == approx((1 / 2 + 3 / 4 + 1) / 3)


def test_short_and_empty_rankings_stay_in_the_comparison_and_are_marked():
    rows = antonym_rows(3)
    result = evaluate(
        needs_words(), rows, explanations=[ranked_by(rows, "one", ("hot", "cold")), ranked_by(rows, "none")]
    )
    short = result.analysis.comparison.query("view == 'top_k' and score == 'short' and at < 3 and baseline_of == ''")
    assert list(zip(short["at"], short.explainer, short["mean"], strict=True)) == [
        (1, "none", 1),
        (1, "one", 0),
        (2, "none", 1),
        (2, "one", 1),
    ]
    assert list(result.summary["explainers"]) == ["annotation", "none", "one"]


def test_system_interactions_do_not_raise_the_ceiling():
    shared = [{"type": "synonym_sys", "annotator": who, "premise": "Two", "hypothesis": "Two"} for who in range(2)]
    rows = [
        {
            **PAIR,
            "interactions": [*shared, {"type": "antonym", "annotator": 0, "premise": "women", "hypothesis": "men"}],
        }
    ]
    table = evaluate(needs_words(), rows, explanations=ranked_by(rows, "x", ("women", "men"))).analysis.plausibility
    assert table.query("score == 'exact_f1'").set_index("explainer")["mean"].to_dict() == {CEILING: 0, "x": 1}
