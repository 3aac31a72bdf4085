import pandas as pd
import pytest
from pytest import approx

from spanex_metric.analysis.type_ranks import ranking, shares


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
