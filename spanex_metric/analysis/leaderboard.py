"""For each model, every explainer beside people and chance, at one size."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from spanex_metric.analysis.claims import ERROR_RATE
from spanex_metric.analysis.cuts import A_FIFTH, Cut, headline_cut
from spanex_metric.analysis.pairing import Evidence
from spanex_metric.analysis.plausibility import CEILING, EVIDENCE_SHARE, TOP_SENTENCE, PlausibilityRows
from spanex_metric.analysis.stats.bootstrap import lines_of
from spanex_metric.analysis.stats.significance import holm, significance
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.operators import other_operator
from spanex_metric.results.explained import of_model
from spanex_metric.results.run import Origin
from spanex_metric.results.units import SMALLEST_GROUP

BEST, TIED, BEHIND = "best", "tied", "behind"
DIFFERENCE = "difference"  # Comprehensiveness less sufficiency.
SCORES = ("aopc_comp", "aopc_suff", DIFFERENCE)

_DIGITS = 5  # Batching alone can move a score by less.
_PAIRED_ON = ["model", "instance", "annotator", "level"]
_BY_OPERATOR = [
    *("aopc_comp", "aopc_comp_low", "aopc_comp_high"),
    *("aopc_suff", "aopc_suff_low", "aopc_suff_high"),
    *("difference", "difference_low", "difference_high"),
    *("standing", "p", "flattered"),
]
_COLUMNS = [
    *("model", "explainer", "kind", *_BY_OPERATOR, "plausibility", "passes", "seconds"),
    *("size", "words", "short", "n", "left_out", "small", "made_for", TOP_SENTENCE),
]


class Records(NamedTuple):
    """What is known of the explainers besides their scores."""

    operator: str  # The one that scored them.
    origins: Sequence[Origin]
    plausibility: Mapping[str, PlausibilityRows]  # By model, or under "" for all.
    explained: pa.Table


def leaderboard(evidence: Evidence, cross_check: Evidence | None, records: Records) -> pd.DataFrame:
    """Model by model, from the best line down."""
    boards = []
    for model, compared in evidence.compared.groupby("model", sort=False):
        cut = _size_for(evidence.by_unit(compared))
        if cut.of(compared).empty:
            continue
        board = _ranked(evidence, model, cut, records.operator, records.origins)
        board = _described(board, evidence, model, cut, records)[_COLUMNS]
        if cross_check:
            other = _ranked(cross_check, model, cut, other_operator(records.operator), records.origins)
            board = board.join(other.set_index("explainer")[_BY_OPERATOR].add_prefix("other_"), on="explainer")
        boards.append(board)
    return pd.concat(boards, ignore_index=True) if boards else pd.DataFrame(columns=_COLUMNS)


def _size_for(rows: pd.DataFrame) -> Cut:
    """The annotations' own, unless too few instances have them and enough others could be compared."""
    own = headline_cut(rows)
    return A_FIFTH if own.of(rows).instance.nunique() < SMALLEST_GROUP <= A_FIFTH.of(rows).instance.nunique() else own


def _rows(evidence: Evidence, model: str, cut: Cut) -> pd.DataFrame:
    rows = cut.of(evidence.compared)
    return rows[rows.model == model]


def _ranked(evidence: Evidence, model: str, cut: Cut, operator: str, origins: Sequence[Origin]) -> pd.DataFrame:
    """Chance is the mean of every line's own draws."""
    rows = _rows(evidence, model, cut).astype({"short": float})
    rows = rows.assign(difference=rows.aopc_comp - rows.aopc_suff, short=rows.short.where(rows.explainer != MATCHED, 0))
    board = _means(evidence, rows).sort_values(DIFFERENCE, ascending=False, kind="stable", ignore_index=True)
    p = pd.Series(_against_the_best(evidence.by_unit(rows), list(board.explainer))).mask(board.small, 1.0)
    standings = [BEHIND if each <= ERROR_RATE else TIED for each in p[1:]]
    flattered = [origin.explainer for origin in origins if (origin.model, origin.operator) == (model, operator)]
    return board.assign(standing=[BEST, *standings], p=p, flattered=board.explainer.isin(flattered))


def _described(board: pd.DataFrame, evidence: Evidence, model: str, cut: Cut, records: Records) -> pd.DataFrame:
    """Costs and plausibility are those of the instances on the board."""
    instances = _rows(evidence, model, cut).instance.unique()
    costs = of_model(records.explained, model).drop_columns("json").to_pandas()
    costs = costs[costs.instance.isin(instances)].groupby("explainer")[["passes", "seconds"]].mean()
    matches = (records.plausibility.get(model) or records.plausibility[""]).on(instances).by_annotation
    word_f1 = evidence.estimates(matches, ["explainer"], ["word_f1"]).set_index("explainer")["mean"]
    top = evidence.estimates(matches, ["explainer"], [TOP_SENTENCE]).set_index("explainer")["mean"].to_dict()
    top[MATCHED] = evidence.estimates(matches, ["explainer"], [EVIDENCE_SHARE])["mean"].mean()

    kinds = {MATCHED: "chance"} if cut == A_FIFTH else {MATCHED: "chance", ANNOTATION: "people"}
    made_for = {each.explainer: each.made_for for each in records.origins if each.model == model and each.made_for}
    return board.join(costs, on="explainer").assign(
        model=model,
        kind=[kinds.get(name, "explainer") for name in board.explainer],
        plausibility=board.explainer.map(word_f1.rename({CEILING: ANNOTATION})).astype(float),
        top_sentence=board.explainer.map(top).astype(float),
        size=cut.in_words,
        left_out=evidence.by_unit(evidence.main[evidence.main.model == model]).instance.nunique() - board.n,
        made_for=[made_for.get(name, "") for name in board.explainer],
    )


def _means(evidence: Evidence, rows: pd.DataFrame) -> pd.DataFrame:
    lines: dict[str, dict[str, object]] = {}
    for (name,), estimate in lines_of(
        evidence.estimates(rows, ["explainer"], [*SCORES, "words", "short"]), "explainer"
    ):
        line = lines.setdefault(name, {"explainer": name, "n": estimate.n, "small": estimate.small})
        score = estimate.score
        line |= {score: estimate.mean, f"{score}_low": estimate.low, f"{score}_high": estimate.high}
    return pd.DataFrame(lines.values())


def _against_the_best(rows: pd.DataFrame, ranked: Sequence[str]) -> list[float]:
    """Each line's p-value. Any line might have come first, so the correction is for every two of them."""
    cells = rows.groupby(["explainer", *_PAIRED_ON])[[DIFFERENCE, "spread", "aopc_comp"]].mean()
    p_values = []
    for higher, lower in combinations(ranked, 2):  # The best line's pairs come first.
        paired = (cells.loc[higher, DIFFERENCE] - cells.loc[lower, DIFFERENCE]).round(_DIGITS).to_frame()
        if higher == MATCHED:
            # With these, `significance` allows for a line that trails chance by luck. Sufficiency is taken to vary as
            # much as comprehensiveness, and against it.
            paired = paired.assign(spread=2 * cells.loc[MATCHED, "spread"], own_comp=cells.loc[lower, "aopc_comp"])
        p_values.append(significance(paired.reset_index(), DIFFERENCE).p)
    return [float("nan"), *holm(p_values, [1.0] * len(p_values))[: len(ranked) - 1]]
