"""For each model, every explainer beside people and chance, at one size."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd
import pyarrow as pa

from spanex_metric.analysis.bootstrap import lines_of
from spanex_metric.analysis.claims import ERROR_RATE
from spanex_metric.analysis.cuts import Cut, headline_cuts
from spanex_metric.analysis.pairing import Evidence
from spanex_metric.analysis.plausibility import CEILING
from spanex_metric.analysis.significance import holm, significance
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.operators import other_operator
from spanex_metric.results.run import Origin

BEST, TIED, BEHIND = "best", "tied", "behind"
DIFFERENCE = "difference"  # Comprehensiveness less sufficiency.
SCORES = ("aopc_comp", "aopc_suff", DIFFERENCE)

_DIGITS = 5  # Batching alone can move a score by less.
_LINE = ["model", "explainer"]
_KINDS = {ANNOTATION: "people", MATCHED: "chance"}
_PAIRED_ON = ["model", "instance", "annotator", "level"]
_BY_OPERATOR = [
    *("aopc_comp", "aopc_comp_low", "aopc_comp_high"),
    *("aopc_suff", "aopc_suff_low", "aopc_suff_high"),
    *("difference", "difference_low", "difference_high"),
    *("standing", "p", "flattered"),
]
_COLUMNS = [
    *(*_LINE, "kind", *_BY_OPERATOR, "plausibility", "passes", "seconds"),
    *("size", "words", "short", "n", "small", "made_for"),
]


def leaderboard(
    evidence: Evidence,
    cross_check: Evidence | None,
    operator: str,
    origins: Sequence[Origin],
    plausibility: pd.DataFrame,
    explained: pa.Table,
) -> pd.DataFrame:
    """Model by model, from the best line down."""
    cut = headline_cuts(evidence.compared).by_words
    if cut.of(evidence.compared).empty:
        return pd.DataFrame(columns=_COLUMNS)
    board = _board(evidence, cut, operator, origins)
    board = board.join(explained.select([*_LINE, "passes", "seconds"]).to_pandas().groupby(_LINE).mean(), on=_LINE)
    made_for = {(origin.model, origin.explainer): origin.made_for for origin in origins if origin.made_for}
    lines = list(zip(board.model, board.explainer, strict=True))
    board = board.assign(
        kind=[_KINDS.get(explainer, "explainer") for _, explainer in lines],
        plausibility=[_word_f1(plausibility, *line) for line in lines],
        size=cut.in_words,
        made_for=[made_for.get(line, "") for line in lines],
    )[_COLUMNS]
    if cross_check is None:
        return board
    other = _board(cross_check, cut, other_operator(operator), origins).set_index(_LINE)
    return board.join(other[_BY_OPERATOR].add_prefix("other_"), on=_LINE)


def _board(evidence: Evidence, cut: Cut, operator: str, origins: Sequence[Origin]) -> pd.DataFrame:
    """Chance is the mean of every line's own size-matched draws."""
    rows = cut.of(evidence.compared).astype({"short": float})
    rows = rows.assign(difference=rows.aopc_comp - rows.aopc_suff, short=rows.short.where(rows.explainer != MATCHED, 0))
    flattered = {(origin.model, origin.explainer) for origin in origins if origin.operator == operator}
    boards = []
    for model, own in rows.groupby("model", sort=False):
        board = _means(evidence, own).sort_values(DIFFERENCE, ascending=False, kind="stable", ignore_index=True)
        p_values = _against_the_best(evidence.by_text(own), list(board.explainer))
        standings = []
        for p, is_small in zip(p_values, board.small, strict=True):
            standings.append(BEHIND if p <= ERROR_RATE and not is_small else TIED)
        marks = [(model, explainer) in flattered for explainer in board.explainer]
        boards.append(board.assign(model=model, standing=[BEST, *standings[1:]], p=p_values, flattered=marks))
    return pd.concat(boards, ignore_index=True)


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
    for higher, lower in combinations(ranked, 2):
        paired = (cells.loc[higher, DIFFERENCE] - cells.loc[lower, DIFFERENCE]).round(_DIGITS).to_frame()
        if higher == MATCHED:  # Sufficiency is taken to vary as much as comprehensiveness, and against it.
            paired = paired.assign(spread=2 * cells.loc[MATCHED, "spread"], own_comp=cells.loc[lower, "aopc_comp"])
        p_values.append(significance(paired.reset_index(), DIFFERENCE).p)
    return [float("nan"), *holm(p_values, [1.0] * len(p_values))[: len(ranked) - 1]]


def _word_f1(plausibility: pd.DataFrame, model: str, explainer: str) -> float:
    name = CEILING if explainer == ANNOTATION else explainer
    lines = plausibility[(plausibility.explainer == name) & (plausibility.score == "word_f1")]
    if "model" in lines:
        lines = lines[lines.model == model]
    return float(lines["mean"].mean())
