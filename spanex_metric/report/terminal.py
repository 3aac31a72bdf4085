"""A result as the command prints it: the verdicts, what qualifies them, and where the files are."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from spanex_common.messages import counted
from spanex_common.tables import Table, printable
from spanex_dataset.schema import scheme_order
from spanex_metric.analysis.claims import MODELS, QUESTIONS, RELIES, TOGETHER
from spanex_metric.core.bounds import NORMALISED_COLUMNS
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.scores import MAIN_SCORES, PER_WORD_COLUMNS, RAW_COLUMNS
from spanex_metric.report.content.caveats import routine_counts
from spanex_metric.report.content.explainer_tables import leaderboards, without_a_leaderboard
from spanex_metric.report.content.opening import Opening
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.content.verdict_tables import (
    Line,
    by_type,
    crossed_meaning,
    detail_meanings,
    effect_meaning,
    scope,
)
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.report.wording import Interval, shortened
from spanex_metric.results.result_data import Accuracy
from spanex_metric.results.rows import is_control, with_rankings_whole
from spanex_metric.store.file_names import PAGE, PAIRS, SCORES

Output = list[str | Table]

_WIDTH = 100
_HEIGHT = 40  # For one model and one explainer.
_AROUND_A_TABLE = 3  # Its header, a rule, and a blank line.
_NAME_WIDTH = 20
_FEWEST_NOTE_LINES = 8
_QUESTIONS = {RELIES: "relied on?", TOGETHER: "used together?"}
_HEADINGS = {
    **{score.name: f"{score.abbreviation} {score.arrow}" for score in MAIN_SCORES},
    **{score.per_word: f"{score.abbreviation}/w {score.arrow}" for score in MAIN_SCORES},
    **dict(zip(NORMALISED_COLUMNS, ("norm. comp ↑", "norm. suff ↓"), strict=True)),
}


def terminal_lines(subject: Subject, out: Path, *, report: bool, verbose: bool = False) -> Output:
    opening, names = Opening.of(subject), subject.names
    answer = _fitted(_answer(opening, verbose=verbose), names)
    boards = _fitted(_leaderboards(subject, verbose=verbose), names)
    paths: Output = [f"Scores: {out / SCORES}"]
    paths += [f"Synergy: {out / PAIRS}"] if len(subject.data.scored.pair_lines) else []
    paths += [f"Report: {out / PAGE}"] if report else []
    notes = [_fitted([f"- {note}"], names) for note in opening.notes]

    if verbose:
        types = [by_type(subject, question).table for question in QUESTIONS]
        further = [*(table for table in types if table.rows), *_means(subject, verbose=True), *_details(subject)]
        return [*answer, *_within(notes, None), *boards, "", *_fitted(further, names), "", *paths]
    # The means are of other rows than the verdicts, and beside them would seem to contradict them.
    rest = ["--verbose adds the verdicts by type, and the means."] if opening.lines else _means(subject, verbose=False)
    ending = [*boards, "", *_fitted(rest, names), *paths]
    return [*answer, *_within(notes, max(_FEWEST_NOTE_LINES, _HEIGHT - _height([*answer, *ending]))), *ending]


def _answer(opening: Opening, *, verbose: bool) -> Iterator[str | Table]:
    yield from (f"Data: {opening.subject}", "")
    short = {} if verbose else _short_names(line.spans for line in opening.lines)
    for model in dict.fromkeys(line.model for line in opening.lines):
        lines = [line for line in opening.lines if line.model == model]
        is_peoples = all(line.spans == ANNOTATION for line in opening.lines)
        rows = []
        for line in lines:
            names = [None if is_peoples else short.get(line.spans, line.spans), line.task, _QUESTIONS[line.question]]
            verdict = ", ".join(filter(None, (line.verdict.answer, line.hint)))
            rows.append([*names, verdict, line.effect, line.verdict.claim.lead.n])
            if line.crossed:
                rows.append([*(name and "" for name in names[:2]), "  crossed", "", line.crossed, ""])
        header = ("spans", "task", "question", "verdict", "effect [95% interval]", "n")
        yield Table(f"Verdicts on {model}{_accuracies(lines)}", header, rows).without_empty_columns()
    for question in dict.fromkeys(line.question for line in opening.lines):
        yield f"{_QUESTIONS[question].capitalize()[:-1]}: {effect_meaning(question, opening.lines)}."
    lines = opening.lines
    yield from filter(None, [crossed_meaning(lines), scope(lines), *detail_meanings(lines), opening.best_explainer])


def _accuracies(lines: Sequence[Line]) -> str:
    by_task = {line.task: line.accuracy for line in lines if line.accuracy}
    each = [f"{accuracy} on {task}" if task else str(accuracy) for task, accuracy in by_task.items()]
    return f", with accuracy {', '.join(each)}" if each else ""


def _leaderboards(subject: Subject, *, verbose: bool) -> Iterator[str | Table]:
    """The line on the best explainer says enough, if it is the only one."""
    board = subject.analysis.leaderboard
    if verbose or board[board.kind == "explainer"].explainer.nunique() > 1:
        for block in leaderboards(subject):
            rows = block.table.rows
            if not verbose:
                rows = [[cell.value if isinstance(cell, Interval) else cell for cell in row] for row in rows]
            yield from ("", Table(f"Leaderboard: {block.table.title}", block.table.header, rows), block.note)
    yield from without_a_leaderboard(subject)


def _means(subject: Subject, *, verbose: bool) -> Iterator[str | Table]:
    frame, by = subject.data.main_frame, ["level", "type"] if verbose else ["type"]
    columns = [*RAW_COLUMNS, *(PER_WORD_COLUMNS if verbose else ()), *NORMALISED_COLUMNS]
    header = ("spans", *by, "n", *(_HEADINGS[column] for column in columns))
    short = {} if verbose else _short_names([*frame.explainer.unique(), *frame.type.unique()])
    for model, accuracy in subject.data.accuracies.items():
        rows = []
        for names, own in _groups(frame[frame.model == model], by):
            means = [None if pd.isna(mean) else float(mean) for mean in own[columns].mean()]
            rows.append([*(short.get(name, name) or None for name in names), len(own), *means])
        yield Table(_title(model, accuracy), header, rows).without_empty_columns()
    more = "/w is per perturbed word." if verbose else "--verbose shows more."
    also = ", also those that do not justify the label" if subject.judgement.only_relevant else ""
    yield f"Raw means of all n explanations{also}. {more}"


def _groups(scores: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[list[str], pd.DataFrame]]:
    """For each source: its groups, if it has several, then its total, and then its controls'."""
    named, total = with_rankings_whole(scores), ["all" if column == "type" else "" for column in by]
    for source, own in named[~is_control(named)].groupby("explainer"):
        groups = sorted(own.groupby(["explainer", *by]), key=lambda group: scheme_order(group[0]))
        yield from ((list(names), rows) for names, rows in groups)
        if len(groups) > 1:
            yield [source, *total], own
        for control, rows in scores[scores.baseline_of == source].groupby("explainer"):
            yield [f"  {'chance' if control == MATCHED else control}", *total], rows


def _title(model: str, figures: Accuracy) -> str:
    if figures.accuracy is None:
        return f"Means of {model}"
    return f"Means of {model} (accuracy {figures.accuracy:.3f}, macro F1 {figures.macro_f1:.3f})"


def _details(subject: Subject) -> Iterator[str]:
    yield ""
    for topic in (RELIES, TOGETHER, MODELS):
        yield from (f"- {sentence}" for sentence in subject.judgement.said_on(topic))
    yield from (f"- {sentence}" for sentence in routine_counts(subject.data))


def _within(notes: Sequence[Output], room: int | None) -> Output:
    """Whole notes, and a count of those that there is no room for."""
    lines: Output = []
    has_room = room is None or sum(map(len, notes)) <= room
    for number, note in enumerate(notes):
        if not has_room and len(lines) + len(note) >= (room or 0):
            return [*lines, f"- {counted(len(notes) - number, 'more note')}: see the report, or add --verbose."]
        lines += note
    return lines


def _fitted(parts: Iterable[str | Table], names: PlainNames) -> Output:
    """With plain names, and with texts broken into lines."""
    lines: Output = []
    for part in parts:
        *texts, last = _wrapped(names(part.title if isinstance(part, Table) else part))
        lines += [*texts, names.table(part)._replace(title=last) if isinstance(part, Table) else last]
    return lines


def _wrapped(text: str) -> list[str]:
    indent = "  " if text.startswith("- ") else ""
    return textwrap.wrap(printable(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False) or [""]


def _height(lines: Output) -> int:
    return sum(1 + _AROUND_A_TABLE + len(line.rows) if isinstance(line, Table) else 1 for line in lines)


def _short_names(names: Iterable[str]) -> dict[str, str]:
    """Those that would come out alike are left out, and so stay whole."""
    clipped = {name: shortened(printable(name), _NAME_WIDTH) for name in names}
    uses = Counter(clipped.values())
    return {name: short for name, short in clipped.items() if uses[short] == 1}
