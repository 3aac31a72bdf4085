"""A result as the command prints it."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from spanex_common.arguments import Json
from spanex_common.messages import counted
from spanex_common.tables import Table
from spanex_dataset.schema import scheme_order
from spanex_metric.core.scores import SCORE_COLUMNS, SCORES
from spanex_metric.result import Result
from spanex_metric.results.counts import count_sentences
from spanex_metric.results.file_names import PAGE, PAIRS
from spanex_metric.results.file_names import SCORES as SCORES_FILE
from spanex_metric.results.rows import is_control, with_rankings_whole

_HEADER = (
    *("explainer", "level", "type", "n"),
    *(f"{score.abbreviation} {score.arrow}" for score in SCORES),
    *(f"{score.abbreviation}/w" for score in SCORES),
)


def result_lines(result: Result, out: Path, *, report: bool) -> Iterator[str | Table]:
    summary = result.summary
    settings = f"{summary['operator']} operator, {summary['protocol']} protocol, {summary['precision']}"
    yield f"Data: {summary['data']} ({counted(summary['instances'], 'instance')}); {settings}"
    yield ""
    for model in summary["models"]:
        scores = result.scores[result.scores.model == model["name"]]
        rows = _rows(scores, several_explainers=len(summary["explainers"]) > 1)
        yield Table(_title(model), _HEADER, rows).without_empty_columns()
    yield "Means over explanations; /w is per perturbed word."
    yield from count_sentences(summary)
    sentences = _sentences(result, report=report)
    if sentences:
        yield ""
        yield from (f"- {sentence}" for sentence in sentences)
    yield ""
    yield f"Scores: {out / SCORES_FILE}"
    if summary["synergy"]:
        yield f"Synergy: {out / PAIRS}"
    if report:
        yield f"Report: {out / PAGE}"


def _sentences(result: Result, *, report: bool) -> list[str]:
    """Without a report, the slower analyses are not run."""
    if report:
        return result.analysis.findings + result.analysis.undecided
    return [sentence.text for sentence in result.analysis._synergy_sentences]


def _title(model: Json) -> str:
    if model["accuracy"] is None:
        return model["name"]
    return f"{model['name']}: accuracy {model['accuracy']:.3f}, macro F1 {model['macro_f1']:.3f}"


def _rows(scores: pd.DataFrame, *, several_explainers: bool) -> list[list[object]]:
    """A row for each explainer, level and type; then the totals of those with several, and the controls."""
    named = with_rankings_whole(scores.fillna({"baseline_of": "", "level": "", "type": ""}))
    own = named[~is_control(named)]
    rows = []
    for (explainer, level, kind), group in own.groupby(["explainer", "level", "type"]):
        rows.append([explainer, level or None, kind or None, *_numbers(group)])
    rows.sort(key=lambda row: scheme_order(row[:3]))

    for explainer, group in own.groupby("explainer"):
        if len(group.groupby(["level", "type"])) > 1:
            rows.append([explainer, None, "all", *_numbers(group)])
    for (explainer, control), group in scores.groupby(["baseline_of", "explainer"]):
        rows.append([f"{control} ({explainer})" if several_explainers else control, None, "all", *_numbers(group)])
    return rows


def _numbers(group: pd.DataFrame) -> list[object]:
    return [len(group), *map(float, group[list(SCORE_COLUMNS)].mean())]
