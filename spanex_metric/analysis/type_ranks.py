"""The paper's Table 5: where the relevant interaction types rank."""

import pandas as pd

from spanex_metric.core.explanation import is_relevant
from spanex_metric.core.scores import PER_WORD_COLUMNS, SCORE_OF_COLUMN

PLACES = ("first", "better half", "neither")

_ROUNDING = 1e-5  # Batching alone can move a probability by less than this.
_COLUMNS = ["task", "label", "level", "score", "type", "rank", "types", "place", "small"]


def ranking(means: pd.DataFrame) -> pd.DataFrame:
    """For each task, label, level and score, the best-placed relevant type. `means` has one line for each type."""
    lines = []
    for (task, label, level, score), types in means.groupby(["task", "label", "level", "score"], sort=False):
        sign = 1 if SCORE_OF_COLUMN[score].higher_is_better else -1
        merit = dict(zip(types.type, sign * types["mean"], strict=True))
        tie = _ROUNDING / 100 if score in PER_WORD_COLUMNS else _ROUNDING
        ranks = {}
        for kind, own in merit.items():
            if is_relevant(label, kind):
                ranks[kind] = sum(other >= own - tie for other in merit.values())  # A tie takes the worse rank.
        if ranks and len(merit) > 1:
            best = min(ranks, key=lambda kind: ranks[kind])
            place = _place(ranks[best], len(merit))
            lines.append((task, label, level, score, best, ranks[best], len(merit), place, types.small.any()))
    return pd.DataFrame(lines, columns=_COLUMNS)


def shares(ranked: pd.DataFrame) -> dict[str, float]:
    """The share of each place, and how often comprehensiveness and sufficiency differ by two places or by one."""
    places = ranked.assign(place=ranked.place.map(PLACES.index), score=ranked.score.str.removesuffix("_per_word"))
    wide = places.pivot(index=["task", "label", "level"], columns="score", values="place")
    wide = wide.reindex(columns=["aopc_comp", "aopc_suff"]).dropna()
    gaps = (wide.aopc_comp - wide.aopc_suff).abs()
    return {
        "cases": len(ranked),
        **{place: float((ranked.place == place).mean()) for place in PLACES},
        "disagree_strongly": float((gaps == 2).mean()),
        "disagree_moderately": float((gaps == 1).mean()),
    }


def _place(rank: int, types: int) -> str:
    first, better_half, neither = PLACES
    if rank == 1:
        return first
    return better_half if rank <= (types + 1) // 2 else neither
