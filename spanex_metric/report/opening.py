"""The answer: what the page, the terminal and a notebook all show first."""

from typing import NamedTuple

from spanex_common.messages import counted
from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.claims import RELIES, TOGETHER
from spanex_metric.analysis.synergy_findings import SEARCHED
from spanex_metric.analysis.verdicts import YES
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.report.leaderboard import best_explainer
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.report.run_settings import settings_in_brief
from spanex_metric.report.templates import rendered
from spanex_metric.report.verdict_tables import Line, by_model, headline, verdict_lines
from spanex_metric.results.counts import caveats
from spanex_metric.results.result_data import ResultData

_NO_CHANCE = "Whether a model relies on the spans is judged against size-matched chance, which --baselines all adds."


class Opening(NamedTuple):
    subject: str
    lines: list[Line]  # Every verdict.
    headline: list[Line]
    best_explainer: str
    notes: list[str]

    @classmethod
    def of(cls, data: ResultData, analysis: Analysis) -> "Opening":
        summary, lines = data.summary, verdict_lines(analysis, data.models)
        shown, notes = headline(lines, analysis), caveats(summary)
        has_chance = any(line.question == RELIES for line in lines)
        if not has_chance:
            notes.insert(0, _NO_CHANCE)
        if any(map(_is_explainers_synergy, shown)):
            notes.insert(0, SEARCHED)
        subject = (
            f"{summary['data']} ({counted(summary['instances'], 'instance')}); {', '.join(settings_in_brief(data))}"
        )
        return cls(subject, lines, shown, best_explainer(analysis.leaderboard, summary["operator"]), notes)


def notebook_html(data: ResultData, analysis: Analysis, means: str) -> str:
    opening = Opening.of(data, analysis)
    return rendered("notebook.html", PlainNames(data.runs), opening=opening, block=by_model(opening.lines), means=means)


def _is_explainers_synergy(line: Line) -> bool:
    return line.question == TOGETHER and line.spans != ANNOTATION and line.verdict.answer == YES
