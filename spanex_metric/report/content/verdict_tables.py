"""The verdicts as tables: a row for each model, a line for each verdict with its reason, or a grid of types."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from spanex_common.messages import counted
from spanex_common.tables import Table
from spanex_dataset.schema import scheme_order
from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.answers import DETAILS, MARGINS, NO, UNCLEAR, YES, answer_to
from spanex_metric.analysis.claims import QUESTIONS, RELIES, TOGETHER
from spanex_metric.analysis.stats.bootstrap import Estimate
from spanex_metric.analysis.verdicts import Verdict
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.operators import other_operator
from spanex_metric.report.blocks import Numbers
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.wording import Interval, Mark, Tone, number_text
from spanex_metric.results.pairs import CROSSED

_EFFECTS = {
    RELIES: "how much more probability the model loses without the spans than without as many {controls}",
    TOGETHER: "how much more two spans do jointly than with other partners, in logits",
}
_HEADINGS = {RELIES: "Relies on the spans?", TOGETHER: "Uses the pairs together?"}
_TONES: dict[str, Tone] = {YES: "good", UNCLEAR: "middling", NO: "bad"}
_LIKE_GUESSING = "cannot be told from guessing"


class Line(NamedTuple):
    model: str
    spans: str  # An explainer, or the annotations.
    task: str | None  # Named only among several.
    question: str
    anchor: str
    verdict: Verdict
    only_relevant: bool  # Whether it is on those annotations alone that justify the gold label.
    controls: str

    @property
    def effect(self) -> Interval:
        return _signed(self.verdict.claim.lead)

    @property
    def crossed(self) -> Interval | None:
        crossed = self.verdict.claim.grounds.get(CROSSED)
        return crossed and _signed(crossed)

    @property
    def accuracy(self) -> Mark | None:
        found = self.verdict.accuracy
        if found is None:
            return None
        text = number_text(found.accuracy) + (f" ({_LIKE_GUESSING})" if found.like_guessing else "")
        return Mark(text, number=found.accuracy)

    @property
    def hint(self) -> str:
        """The detail; or else the gist of the reason, where the word alone could mislead."""
        verdict = self.verdict
        if verdict.detail:
            return verdict.detail
        if verdict.operators_disagree:
            return "operators disagree"
        if verdict.needed:
            return f"needs about {verdict.needed:,}"
        if verdict.answer == NO and verdict.claim.lead.high >= MARGINS[self.question]:
            return "fails a further test"
        return ""

    def mark(self, link: str = "") -> Mark:
        remarks = [self.hint, f"n = {self.verdict.claim.lead.n:,}"]
        remarks += [f"{counted(self.verdict.premises, 'premise')} only"] if self.verdict.premises else []
        answer = self.verdict.answer
        return Mark(answer, _TONES[answer], link=link, estimate=self.effect, remark="; ".join(filter(None, remarks)))


def verdict_lines(subject: Subject, *, by_type: bool = False) -> list[Line]:
    """Model by model, with the annotations first."""
    data, judgement = subject.data, subject.judgement
    models, verdicts = list(data.models), judgement.type_verdicts if by_type else judgement.verdicts

    def order(verdict: Verdict) -> tuple[object, ...]:
        model, spans, *others = verdict.claim.names
        return models.index(model), spans != ANNOTATION, spans, scheme_order(others)

    lines = []
    has_tasks = len({verdict.claim.names[2] for verdict in verdicts}) > 1
    for number, verdict in enumerate(sorted(verdicts, key=order), 1):
        (model, spans, task), question = verdict.claim.names[:3], verdict.claim.question
        only_relevant = (spans, question) == (ANNOTATION, RELIES) and judgement.only_relevant
        names = model, spans, task if has_tasks else None, question, f"verdict-{number}"
        lines.append(Line(*names, verdict, only_relevant, data.controls))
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
    cells: dict[tuple[str, str, str | None, Mark | None], dict[str, Mark]] = {}
    for line in lines:
        marks = cells.setdefault((line.model, line.spans, line.task, line.accuracy), {})
        marks[line.question] = line.mark(f"#{line.anchor}")

    is_peoples = all(line.spans == ANNOTATION for line in lines)
    rows = []
    for (model, spans, task, accuracy), marks in cells.items():
        rows.append([model, None if is_peoples else spans, task, *map(marks.get, questions), accuracy])
    header = ["Model", "Spans", "Task", *(_HEADINGS[question] for question in questions), "Accuracy"]
    title = "Verdicts on the annotated spans." if is_peoples else "Verdicts on each source's spans."
    notes = [f"{question.capitalize()}: {effect_meaning(question, lines)}." for question in questions]
    notes += filter(None, [scope(lines), *detail_meanings(lines)])
    return Numbers(name, Table(title, header, rows).without_empty_columns(), " ".join(notes))


def by_type(subject: Subject, question: str) -> Numbers:
    """A row for each type, and a column for each model."""
    lines = [line for line in verdict_lines(subject, by_type=True) if line.question == question]
    lines = [line for line in lines if line.verdict.claim.names[3]]
    models = list(dict.fromkeys(line.model for line in lines))
    cells: dict[tuple[str, str | None, str], dict[str, Mark]] = {}
    for line in lines:
        cells.setdefault((line.spans, line.task, line.verdict.claim.names[3]), {})[line.model] = line.mark()

    is_peoples = all(line.spans == ANNOTATION for line in lines)
    rows = []
    for (spans, task, kind), marks in cells.items():
        rows.append([None if is_peoples else spans, task, kind, *map(marks.get, models)])
    table = Table(f"{_HEADINGS[question]} By type.", ["Spans", "Task", "Type", *map(subject.names, models)], rows)
    notes = ["A type that can justify a label is judged under that label alone."] if scope(lines) else []
    return Numbers(f"types-{question}", table.without_empty_columns(), " ".join(notes + detail_meanings(lines)))


def with_reasons(subject: Subject, question: str) -> Numbers:
    """The number of instances leads to them."""
    lines, rows = [line for line in verdict_lines(subject) if line.question == question], []
    for line in lines:
        claim, answer = line.verdict.claim, line.verdict.answer
        filters = {"model": subject.names(line.model), "spans": line.spans} | ({"task": line.task} if line.task else {})
        view = urlencode(filters | ({"type": "(relevant)"} if line.only_relevant else {}), quote_via=quote)
        row: list[object] = [line.model, line.spans, line.task, Mark(answer, _TONES[answer], anchor=line.anchor)]
        row += [line.verdict.detail or None, line.effect, line.crossed]
        row.append(Mark(f"{claim.lead.n:,}", link=f"#instances&{view}", number=claim.lead.n))
        row.append(claim.other and Mark(answer_to(claim.other).verdict, estimate=_signed(claim.other.lead)))
        rows.append([*row, line.verdict.reason])
    header = ["Model", "Spans", "Task", "Verdict", "Detail", "Effect ↑", "Crossed ↑", "Instances"]
    header += [f"Under {other_operator(subject.data.operator)}", "Reason"]
    table = Table(f"{_HEADINGS[question]} The effect is {effect_meaning(question, lines)}.", header, rows)
    notes = [f"A yes is clear of zero and at least {MARGINS[question]}, and a no rules that much out.", scope(lines)]
    notes += [crossed_meaning(lines)]
    return Numbers(f"verdicts-{question}", table.without_empty_columns(), " ".join(filter(None, notes)))


def effect_meaning(question: str, lines: Sequence[Line]) -> str:
    return _EFFECTS[question].format(controls=lines[0].controls if lines else "")


def crossed_meaning(lines: Sequence[Line]) -> str:
    meaning = "Crossed: how much it matters which partner a span has, with real words swapped in. A yes needs it too."
    return meaning if any(line.crossed for line in lines) else ""


def detail_meanings(lines: Sequence[Line]) -> list[str]:
    details = {line.verdict.detail for line in lines}
    return [f"{detail.capitalize()}: {meaning}." for detail, meaning in DETAILS.items() if detail in details]


def scope(lines: Sequence[Line]) -> str:
    is_limited = any(line.only_relevant for line in lines)
    return "Reliance is judged on the annotations that justify the gold label." if is_limited else ""


def _signed(estimate: Estimate) -> Interval:
    return Interval(estimate.mean, estimate.low, estimate.high, signed=True)
