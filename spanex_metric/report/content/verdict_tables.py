"""The verdicts as tables: a row for each model, or a line for each verdict with its reason."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from spanex_common.tables import Table
from spanex_dataset.schema import scheme_order
from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.claims import QUESTIONS, RELIES, TOGETHER, Claim
from spanex_metric.analysis.verdicts import MARGINS, NO, UNCLEAR, YES, Verdict, answer_to, under_the_margin
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.operators import other_operator
from spanex_metric.report.blocks import Numbers
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.wording import Interval, Mark, Tone

EFFECTS = {
    RELIES: "how much more probability the model loses without the spans than without as many random words",
    TOGETHER: "how much more two spans do jointly than with other partners, in logits",
}

OWN_SYNERGY = (
    "A yes on synergy also needs the pairs' own synergy above zero, "
    f"and an interval that puts it under {MARGINS[TOGETHER]} also gives a no."
)

_HEADINGS = {RELIES: "Relies on the spans?", TOGETHER: "Uses the pairs together?"}
_TONES: dict[str, Tone] = {YES: "good", UNCLEAR: "middling", NO: "bad"}


class Line(NamedTuple):
    model: str
    spans: str  # An explainer, or the annotations.
    task: str | None  # Named only among several.
    question: str
    anchor: str
    verdict: Verdict
    only_relevant: bool  # Whether it is on those annotations alone that justify the gold label.

    @property
    def effect(self) -> Interval:
        return _effect(self.verdict.claim)

    @property
    def hint(self) -> str:
        """The gist of the reason, where the word alone could mislead."""
        claim = self.verdict.claim
        if self.verdict.operators_disagree:
            return "operators disagree"
        if self.verdict.needed:
            return f"needs about {self.verdict.needed:,}"
        if self.verdict.answer == NO and claim.lead.high >= MARGINS[self.question]:
            return "own synergy too low"
        return "slight" if self.verdict.answer == YES and under_the_margin(claim) else ""


def verdict_lines(subject: Subject) -> list[Line]:
    """Model by model, with the annotations first."""
    models, verdicts = list(subject.data.models), subject.judgement.verdicts

    def order(verdict: Verdict) -> tuple[object, ...]:
        model, spans, task = verdict.claim.names
        return models.index(model), spans != ANNOTATION, spans, scheme_order([task])

    lines = []
    has_tasks = len({verdict.claim.names[2] for verdict in verdicts}) > 1
    for number, verdict in enumerate(sorted(verdicts, key=order), 1):
        model, spans, task = verdict.claim.names
        question = verdict.claim.topic
        only_relevant = (spans, question) == (ANNOTATION, RELIES) and subject.judgement.only_relevant
        lines.append(
            Line(model, spans, task if has_tasks else None, question, f"verdict-{number}", verdict, only_relevant)
        )
    return lines


def headline(lines: Sequence[Line], analysis: Analysis) -> list[Line]:
    """Each model's verdicts on the annotations or, failing those, on its best explainer."""
    board, chosen = analysis.leaderboard, {}
    for model in dict.fromkeys(line.model for line in lines):
        judged = [line.spans for line in lines if line.model == model]
        preferred = [ANNOTATION, *board.explainer[board.model == model], *judged]
        chosen[model] = next(spans for spans in preferred if spans in judged)
    return [line for line in lines if line.spans == chosen[line.model]]


def by_model(lines: Sequence[Line], name: str = "verdicts") -> Numbers:
    """A row for each model, source of spans and task, and a column for each question."""
    questions = [question for question in QUESTIONS if any(line.question == question for line in lines)]
    cells: dict[tuple[str, str, str | None], dict[str, Mark]] = {}
    for line in lines:
        answer, remark = line.verdict.answer, "; ".join(filter(None, (f"n = {line.verdict.claim.lead.n:,}", line.hint)))
        mark = Mark(answer, _TONES[answer], link=f"#{line.anchor}", estimate=line.effect, remark=remark)
        cells.setdefault((line.model, line.spans, line.task), {})[line.question] = mark

    is_peoples = all(line.spans == ANNOTATION for line in lines)
    rows = []
    for (model, spans, task), marks in cells.items():
        rows.append([model, None if is_peoples else spans, task, *map(marks.get, questions)])
    header = ["Model", "Spans", "Task", *(_HEADINGS[question] for question in questions)]
    title = "Verdicts on the annotated spans." if is_peoples else "Verdicts on each source's spans."
    note = " ".join(f"{question.capitalize()}: {EFFECTS[question]}." for question in questions)
    return Numbers(name, Table(title, header, rows).without_empty_columns(), note + scope(lines))


def with_reasons(subject: Subject, question: str) -> Numbers:
    """The number of instances leads to them."""
    lines, rows = verdict_lines(subject), []
    for line in lines:
        if line.question == question:
            claim, answer = line.verdict.claim, line.verdict.answer
            filters = {"model": subject.names(line.model), "spans": line.spans} | (
                {"task": line.task} if line.task else {}
            )
            view = urlencode(filters | ({"type": "(relevant)"} if line.only_relevant else {}), quote_via=quote)
            row: list[object] = [line.model, line.spans, line.task]
            row += [Mark(answer, _TONES[answer], anchor=line.anchor), line.effect]
            row.append(Mark(f"{claim.lead.n:,}", link=f"#instances&{view}", number=claim.lead.n))
            row.append(claim.other and Mark(answer_to(claim.other), estimate=_effect(claim.other)))
            rows.append([*row, line.verdict.reason])
    header = ["Model", "Spans", "Task", "Verdict", "Effect ↑", "Instances"]
    header += [f"Under {other_operator(subject.data.operator)}", "Reason"]
    table = Table(f"{_HEADINGS[question]} The effect is {EFFECTS[question]}.", header, rows)
    note = f"A yes is above zero, and a no rules out an effect of {MARGINS[question]}."
    note += scope(lines) if question == RELIES else f" {OWN_SYNERGY}"
    return Numbers(f"verdicts-{question}", table.without_empty_columns(), note)


def has_explainers_synergy(lines: Sequence[Line]) -> bool:
    return any((line.question, line.verdict.answer) == (TOGETHER, YES) and line.spans != ANNOTATION for line in lines)


def scope(lines: Sequence[Line]) -> str:
    is_limited = any(line.only_relevant for line in lines)
    return " Reliance is judged on the annotations that justify the gold label." if is_limited else ""


def _effect(claim: Claim) -> Interval:
    return Interval(claim.lead.mean, claim.lead.low, claim.lead.high, signed=True)
