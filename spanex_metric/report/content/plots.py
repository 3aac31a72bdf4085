"""The report's figures, from the analysis tables. Each is None where there is nothing, or too much, to draw."""

from collections.abc import Sequence

import pandas as pd

from spanex_common.tables import printable
from spanex_dataset.schema import scheme_order
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.controls import PAPER_CONTROL_NAMES
from spanex_metric.core.drops import LARGEST_DROP
from spanex_metric.core.explanation import ANNOTATION, is_relevant
from spanex_metric.core.scores import PER_WORD_COLUMNS
from spanex_metric.report.blocks import Drawing
from spanex_metric.report.figures.canvas import series_styles
from spanex_metric.report.figures.dot_plot import dot_plot
from spanex_metric.report.palette import BLACK, BLUE, GREY, VERMILION
from spanex_metric.report.wording import score_title, shortened

_TYPE_STYLES = {
    "relevant to the label": {"color": VERMILION, "marker": "o"},
    "other annotations": {"color": BLUE, "marker": "s"},
    "chance": {"color": GREY, "marker": "d"},
    "the paper's baselines": {"color": BLACK, "marker": "^"},
}


def _fits(types: pd.DataFrame) -> bool:
    return types.label.nunique() <= 5 and types.type.nunique() <= 30 and len(types.groupby(["task", "level"])) <= 12


def types_figure(types: pd.DataFrame, score: str) -> Drawing | None:
    return _by_type(types[types.score == score], score_title(score))


def differences_figure(differences: pd.DataFrame) -> Drawing | None:
    lines = differences[(differences.score == LARGEST_DROP) & (differences.versus == MATCHED)]
    return _by_type(lines.assign(explainer=ANNOTATION), "Largest drop less that of chance (above zero is better)")


def relevant_figure(table: pd.DataFrame, series: pd.Series, scores: Sequence[str]) -> Drawing | None:
    """The relevant types in three metrics, with a dot for each of `series`."""
    if table.empty or not _fits(table):
        return None
    lines = _with_rows(table.assign(series=series.map(_short)))
    lines = lines[lines.score.isin(scores)]
    lines = lines.assign(
        column=lines.score.map(lambda score: score_title(score, short=True)), name=lines.label + ": " + lines.type
    )
    axis_label = "Per perturbed word" if scores[0] in PER_WORD_COLUMNS else "Raw score"
    return dot_plot(lines, series_styles(sorted(set(lines.series))), axis_label, share_x=False)


def _by_type(lines: pd.DataFrame, axis_label: str) -> Drawing | None:
    def series(explainer: str, label: str, kind: str) -> str:
        relevant, annotated, chance, baseline = _TYPE_STYLES
        if explainer == ANNOTATION:
            return relevant if is_relevant(label, kind) else annotated
        return chance if explainer == MATCHED else baseline

    if lines.empty or not _fits(lines):
        return None
    is_baseline = lines.explainer.isin(PAPER_CONTROL_NAMES)
    lines = _with_rows(lines).assign(
        column=lines.label.map(_short),
        name=lines.type.replace("", "untyped").map(_short).mask(is_baseline, lines.explainer),
        series=list(map(series, lines.explainer, lines.label, lines.type)),
        order=list(zip(is_baseline, scheme_order(list(lines.type)), strict=True)),
    )
    return dot_plot(lines, _TYPE_STYLES, axis_label, share_x=True)


def _with_rows(lines: pd.DataFrame) -> pd.DataFrame:
    rows = [
        " · ".join(filter(None, (task.upper(), level))) for task, level in zip(lines.task, lines.level, strict=True)
    ]
    return lines.assign(row=[_short(row) for row in rows])


def _short(name: str) -> str:
    return shortened(printable(name), 48)
