"""The answer: what the page, the terminal and a notebook all show first."""

from typing import NamedTuple

from spanex_common.messages import counted
from spanex_metric.report.content.caveats import caveats
from spanex_metric.report.content.explainer_tables import best_explainer
from spanex_metric.report.content.run_settings import settings_in_brief
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.content.verdict_tables import Line, headline, verdict_lines

_NO_CHANCE = "Whether a model relies on the spans is judged against chance, which --baselines all adds."


class Opening(NamedTuple):
    subject: str
    lines: list[Line]  # Every verdict.
    headline: list[Line]
    best_explainer: str
    notes: list[str]

    @classmethod
    def of(cls, subject: Subject) -> "Opening":
        data, lines = subject.data, verdict_lines(subject)
        shown, notes = headline(lines, subject.analysis), caveats(data)
        if not any(run.settings.has_chance for run in data.runs):
            notes.insert(0, _NO_CHANCE)
        title = f"{data.name} ({counted(len(data.instances), 'instance')}); {', '.join(settings_in_brief(data))}"
        return cls(title, lines, shown, best_explainer(subject.analysis.leaderboard, data.operator), notes)
