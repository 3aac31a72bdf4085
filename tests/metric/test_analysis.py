import numpy as np
import pandas as pd
import pytest
from pytest import approx

from spanex_metric import evaluate
from spanex_metric.analysis.bootstrap import estimates
from spanex_metric.analysis.ranking import ranking, shares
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
    assert analysis.findings[1].startswith("SNLI, contradiction, low level: antonym matters more than chance")


def test_relevant_interactions_are_split_by_how_many_marked_them(analysis):
    lines = analysis.agreement.query("score == 'aopc_comp'")
    assert list(zip(lines.annotators, lines.n, strict=True)) == [(1, 20), (2, 20), (3, 20)]
    assert list(lines["mean"]) == approx([0.7] * 3)


def test_a_model_that_ignores_its_input_gives_no_finding():
    analysis = evaluate({"deaf": needs_words()}, antonym_rows(60)).analysis
    assert analysis.findings == []
    assert "not clear of zero" in analysis.undecided[0]
    assert set(analysis.ranking("raw").place) == {"neither"}


def test_a_small_group_is_marked_and_supports_no_finding():
    analysis = evaluate({"antonyms": needs_words("hot", "cold")}, antonym_rows(9)).analysis
    assert (analysis.types.small.all(), analysis.findings) == (True, [])


def test_instances_are_averaged_before_annotators_and_models():
    rows = [("m", "0", f"i{number}", 0.0) for number in range(9)] + [("m", "1", "i0", 0.8), ("m", "1", "i0", 0.4)]
    rows += [("other", "0", "i0", 0.9), ("other", "0", "i1", np.nan)]
    frame = pd.DataFrame(rows, columns=["model", "annotator", "instance", "x"]).assign(group="g")
    (line,) = estimates(frame, ["group"], ["x"], 0).itertuples()
    assert (line.mean, line.n) == (approx((0 + 0.6 + 0.9) / 3), 9)


@pytest.mark.parametrize("instances", [12, 60])
def test_intervals_cover_the_true_mean_though_an_instances_rows_are_correlated(instances):
    generator, trials = np.random.default_rng(0), 600
    values = 0.3 + np.repeat(generator.normal(size=(instances, trials)), 3, axis=0)
    values += 0.2 * generator.normal(size=values.shape)
    names = pd.DataFrame(
        {"instance": np.repeat(range(instances), 3), "annotator": [0, 1, 2] * instances, "model": "m", "group": "g"}
    )
    trial_names = [f"trial{number}" for number in range(trials)]
    lines = estimates(names.join(pd.DataFrame(values, columns=trial_names)), ["group"], trial_names, 0)
    assert 0.925 <= ((lines.low <= 0.3) & (lines.high >= 0.3)).mean() <= 0.975


def ranked(**means_by_score):
    kinds = ["antonym", "synonym", "hypernym_p1_p2", "hypernym_p2_p1", "dangler_sys_p1"]
    lines = [
        {"task": "", "label": "contradiction", "level": "", "score": score, "type": kind, "mean": mean, "small": False}
        for score, means in means_by_score.items()
        for kind, mean in zip(kinds, means, strict=False)
    ]
    return ranking(pd.DataFrame(lines))


@pytest.mark.parametrize(
    ("means", "rank", "place"),
    [
        ([9, 1, 2, 3, 4], 1, "first"),
        ([9, 9, 2, 3, 4], 2, "better half"),
        ([5, 9, 8, 1, 2], 3, "better half"),
        ([5, 9, 8, 1], 3, "neither"),
        ([5, 9], 2, "neither"),
    ],
)
def test_a_tie_takes_the_worse_rank_and_the_better_half_rounds_up(means, rank, place):
    assert ranked(aopc_comp=means)[["rank", "place"]].to_numpy().tolist() == [[rank, place]]


def test_sufficiency_ranks_the_lowest_first_and_disagreement_is_counted():
    found = shares(ranked(aopc_comp=[9, 1, 2], aopc_suff=[9, 1, 2], pha=[2, 3, 1]))
    assert list(found.values()) == approx([3, 1 / 3, 1 / 3, 1 / 3, 1, 0])


def test_an_annotator_with_few_instances_makes_a_group_small():
    rows = [("0", f"i{number}") for number in range(200)] + [("1", "j0"), ("1", "j1")]
    frame = pd.DataFrame(rows, columns=["annotator", "instance"]).assign(model="m", group="g", x=1.0)
    (line,) = estimates(frame, ["group"], ["x"], 0).itertuples()
    assert (line.n, line.small) == (202, True)


def test_repeats_of_an_instance_are_no_further_evidence():
    result = evaluate(needs_words("hot", "cold"), antonym_rows(4) * 3)
    assert (set(result.analysis.types.n), result.summary["counts"]["repeated_instances"]) == ({4}, 8)
