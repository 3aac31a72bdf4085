"""The report's tables, from the analysis tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from spanex_common.arguments import Json
from spanex_common.tables import Table
from spanex_metric.analysis.bootstrap import Estimate, lines_of
from spanex_metric.analysis.claims import RELIES, TOGETHER
from spanex_metric.analysis.cuts import Cut, headline_cuts
from spanex_metric.analysis.eraser import ERASER_IOU_F1
from spanex_metric.analysis.pairing import LEAD
from spanex_metric.analysis.ranking import PLACES
from spanex_metric.core.bounds import NORMALISED_COLUMNS
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.operators import other_operator
from spanex_metric.core.scores import RAW_COLUMNS, SCORE_OF_COLUMN
from spanex_metric.report.wording import dagger, estimate_text, interval_cell, score_title
from spanex_metric.results.rows import is_control

_QUESTIONS = {RELIES: "Relies on them?", TOGETHER: "Uses pairs together?"}
_HEADINGS = {
    ERASER_IOU_F1: "ERASER's IOU F1",
    LEAD: "Lead over chance",
    "naopc_comp": "Normalised comp. ↑",
    "naopc_suff": "Normalised suff. ↓",
}
_SIZES = {"same_k": "same k", "same_words": "same words", "top_k": "k = {}", "word_share": "{}% of words"}


def estimates_table(lines: pd.DataFrame, scores: Sequence[str], *, signed: bool = False) -> Table:
    """One row for each group, with a column for each score."""
    lines = lines[lines.score.isin(scores)]
    keys = [key for key in lines.columns if key not in Estimate._fields and (lines[key] != "").any()]
    rows = []
    for names, own in _by_group(lines, *keys).items():
        cells = [estimate_text(own[score], signed=signed) if score in own else None for score in scores]
        rows.append([*names, max(estimate.n for estimate in own.values()), *cells])
    return Table("", [*map(str.capitalize, keys), "n", *map(_heading, scores)], rows)


def verdicts_table(verdicts: pd.DataFrame, operator: str, *, with_reasons: bool = False) -> Table:
    rows = []
    for line in verdicts.itertuples():
        row = [line.model, line.explainer, _QUESTIONS[line.question], line.verdict]
        row += [interval_cell(line.effect, line.low, line.high, signed=True), line.n, None]
        if "other_verdict" in verdicts:
            other_effect = interval_cell(line.other_effect, line.other_low, line.other_high, signed=True)
            row[-1] = f"{line.other_verdict}, {other_effect}"
        rows.append([*row, line.reason if with_reasons else None])
    header = ("Model", "Spans", "Question", "Verdict", "Effect", "n", f"Under {other_operator(operator)}", "Reason")
    return Table("", header, rows).without_empty_columns()


def models_table(summary: Json) -> Table:
    rows = []
    for model in summary["models"]:
        rows.append([model["name"], model["accuracy"], model["macro_f1"], model["labelled_instances"]])
    return Table("", ("Model", "Accuracy", "Macro F1", "Labelled instances"), rows)


def normalised_table(rows: pd.DataFrame) -> Table:
    lines = []
    for names, own in rows.groupby(["model", "explainer"], sort=False):
        lines.append([*names, len(own), *map(float, own[list(NORMALISED_COLUMNS)].mean())])
    return Table("", ["Model", "Explainer", "Explanations", *map(_heading, NORMALISED_COLUMNS)], lines)


def ranking_table(ranked: pd.DataFrame, scores: Sequence[str]) -> Table:
    rows = []
    for key, lines in ranked.groupby(["task", "label", "level"], sort=False):
        cells = {}
        for line in lines.itertuples():
            cells[line.score] = f"{line.place} ({line.rank}/{line.types}){dagger(line.small)}"
        rows.append([*key, *map(cells.get, scores)])
    return Table("", ["Task", "Label", "Level", *map(_heading, scores)], rows)


def ranking_sentence(shares: Mapping[str, float]) -> str:
    first, half, neither = (f"{shares[place]:.0%}" for place in PLACES)
    sentence = (
        f"Of {shares['cases']} rankings, a relevant type is first in {first}, elsewhere in the better half in {half}, "
        f"and neither in {neither}."
    )
    if pd.isna(shares["disagree_strongly"]):
        return sentence
    return (
        f"{sentence} Comprehensiveness and sufficiency disagree strongly in {shares['disagree_strongly']:.0%} of the "
        f"rows, and moderately in {shares['disagree_moderately']:.0%}."
    )


def comparison_table(comparison: pd.DataFrame, contrasts: pd.DataFrame, model: str) -> Table:
    """Explainers at the same k and number of words. The annotations' lead over chance stands in their verdict alone."""
    rows: list[list[object]] = []
    for cut in headline_cuts(comparison):
        means, gaps = cut.of(comparison), cut.of(contrasts)
        rows += _comparison_rows(cut, means[means.model == model], gaps[gaps.model == model])
    header = ["Size", "Explainer", "n", "Words", "Short", *map(_heading, RAW_COLUMNS)]
    return Table(model, [*header, "Chance's comp.", "Comp. − chance", "Comp. − annotation"], rows)


def _comparison_rows(cut: Cut, means: pd.DataFrame, gaps: pd.DataFrame) -> Iterator[list[object]]:
    chance = _by_group(means[is_control(means)], "baseline_of")
    leads = dict(lines_of(gaps[gaps.score == "aopc_comp"], "explainer", "versus"))
    for (name,), own in _by_group(means[~is_control(means)], "explainer").items():
        words = own["words"]
        row: list[object] = [
            _SIZES[cut.view].format(cut.at),
            name,
            words.n,
            f"{words.mean:.1f}",
            f"{own['short'].mean:.0%}",
        ]
        row += [estimate_text(own[score]) for score in RAW_COLUMNS]
        if name == ANNOTATION:
            yield [*row, None, None, None]
            continue
        row.append(estimate_text(chance[name,]["aopc_comp"]))
        for versus in (MATCHED, ANNOTATION):
            row.append(estimate_text(leads[name, versus], signed=True) if (name, versus) in leads else None)
        yield row


def _by_group(lines: pd.DataFrame, *keys: str) -> dict[tuple[str, ...], dict[str, Estimate]]:
    """Each group's estimates, by score."""
    groups: dict[tuple[str, ...], dict[str, Estimate]] = defaultdict(dict)
    for names, estimate in lines_of(lines, *keys):
        groups[names][estimate.score] = estimate
    return groups


def _heading(score: str) -> str:
    if score in _HEADINGS:
        return _HEADINGS[score]
    if score in SCORE_OF_COLUMN:
        return score_title(score, short=True)
    return score.replace("_", " ").capitalize().replace("f1", "F1").replace("Iou", "IOU")
