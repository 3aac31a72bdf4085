import pytest
from pytest import approx

from spanex_metric import evaluate
from tests.helpers import antonym_rows, needs_words


@pytest.fixture(scope="module")
def analysis():
    return evaluate({"antonyms": needs_words("hot", "cold")}, antonym_rows(60)).analysis


def test_a_model_that_reacts_only_to_antonyms_ranks_them_first_and_beats_every_baseline(analysis):
    for scale in ("per-word", "raw"):
        assert list(analysis.ranking(scale).place) == ["first"] * 3
    differences = analysis.differences.query("score == 'aopc_comp' and type == 'antonym'").set_index("versus")
    assert (differences.low[["matched", "random_phrase"]] > 0.2).all()
    # Keeping one of the two words is enough to lower this model's confidence, but not to sustain it.
    assert (analysis.differences.query("score == 'pha' and type == 'antonym'").low > 0.2).sum() == 4
    assert (
        "antonyms relies on the annotated interactions that justify the label more than on chance"
        in analysis.findings[0]
    )
    assert any("on the annotated antonym spans more than on chance" in each for each in analysis.findings)


def test_relevant_interactions_are_split_by_how_many_marked_them(analysis):
    lines = analysis.agreement.query("score == 'aopc_comp'")
    assert list(zip(lines.annotators, lines.n, strict=True)) == [(1, 20), (2, 20), (3, 20)]
    assert list(lines["mean"]) == approx([0.7] * 3)


def test_a_model_that_ignores_its_input_gives_no_finding():
    analysis = evaluate({"deaf": needs_words()}, antonym_rows(60)).analysis
    assert analysis.findings == []
    assert "taking the spans out moves nothing" in analysis.undecided[0]
    assert set(analysis.ranking("raw").place) == {"neither"}


def test_a_small_group_is_marked_and_supports_no_finding():
    analysis = evaluate({"antonyms": needs_words("hot", "cold")}, antonym_rows(9)).analysis
    assert (analysis.types.small.all(), analysis.findings) == (True, [])


def test_repeats_of_an_instance_are_no_further_evidence():
    result = evaluate(needs_words("hot", "cold"), antonym_rows(4) * 3)
    assert (set(result.analysis.types.n), result.summary["counts"]["repeated_instances"]) == ({4}, 8)
