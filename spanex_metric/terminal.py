"""A result as the command prints it."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from spanex_common.arguments import Json
from spanex_common.messages import counted
from spanex_common.tables import Table
from spanex_dataset.schema import scheme_order
from spanex_metric.core.bounds import NORMALISED_COLUMNS
from spanex_metric.core.scores import MAIN_SCORES, SCORE_COLUMNS
from spanex_metric.report.leaderboard import leaderboard_parts
from spanex_metric.report.run_settings import settings_in_brief
from spanex_metric.report.tables import verdicts_table
from spanex_metric.result import Result
from spanex_metric.results.counts import count_sentences
from spanex_metric.results.file_names import PAGE, PAIRS
from spanex_metric.results.file_names import SCORES as SCORES_FILE
from spanex_metric.results.rows import is_control, with_rankings_whole

_HEADER = (
    *("explainer", "level", "type", "n"),
    *(f"{score.abbreviation} {score.arrow}" for score in MAIN_SCORES),
    *(f"{score.abbreviation}/w" for score in MAIN_SCORES),
    *NORMALISED_COLUMNS,
)


def result_lines(result: Result, out: Path, *, report: bool) -> Iterator[str | Table]:
    summary, frame, analysis = result.summary, result._data.main_frame, result.analysis
    settings = ", ".join(settings_in_brief(result._data))
    yield f"Data: {summary['data']} ({counted(summary['instances'], 'instance')}); {settings}"
    yield ""
    for model in summary["models"]:
        rows = _rows(frame[frame.model == model["name"]], several_explainers=len(summary["explainers"]) > 1)
        yield Table(_title(model), _HEADER, rows).without_empty_columns()
    yield "Means over explanations; /w is per perturbed word."
    yield from count_sentences(summary)
    if not analysis.verdicts.empty:
        yield ""
        yield verdicts_table(analysis.verdicts, summary["operator"])._replace(title="Verdicts")
    sentences = analysis._beside_the_leaderboard(are_findings=True)
    sentences += analysis._beside_the_leaderboard(are_findings=False)
    if sentences:
        yield ""
        yield from (f"- {sentence}" for sentence in sentences)
    for part in leaderboard_parts(analysis.leaderboard, summary):
        yield from ("", part._replace(title=f"Leaderboard: {part.title}")) if isinstance(part, Table) else (part,)
    yield ""
    yield f"Scores: {out / SCORES_FILE}"
    if summary["synergy"]:
        yield f"Synergy: {out / PAIRS}"
    if report:
        yield f"Report: {out / PAGE}"


def _title(model: Json) -> str:
    if model["accuracy"] is None:
        return model["name"]
    return f"{model['name']}: accuracy {model['accuracy']:.3f}, macro F1 {model['macro_f1']:.3f}"


def _rows(scores: pd.DataFrame, *, several_explainers: bool) -> list[list[object]]:
    """A row for each explainer, level and type; then the totals of those with several, and the controls."""
    named = with_rankings_whole(scores)
    own = named[~is_control(named)]
    rows = []
    for (explainer, level, kind), group in own.groupby(["explainer", "level", "type"]):
        rows.append([explainer, level or None, kind or None, *_numbers(group)])
    rows.sort(key=lambda row: scheme_order(row[:3]))

    for explainer, group in own.groupby("explainer"):
        if len(group.groupby(["level", "type"])) > 1:
            rows.append([explainer, None, "all", *_numbers(group)])
    for (explainer, control), group in scores[is_control(scores)].groupby(["baseline_of", "explainer"]):
        rows.append([f"{control} ({explainer})" if several_explainers else control, None, "all", *_numbers(group)])
    return rows


def _numbers(group: pd.DataFrame) -> list[object]:
    means = group[[*SCORE_COLUMNS, *NORMALISED_COLUMNS]].mean()
    return [len(group), *(None if pd.isna(mean) else float(mean) for mean in means)]
