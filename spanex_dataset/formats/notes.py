"""One reading of a user's data: what they said of it, and all that must be said of it in turn."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from spanex_common.arguments import Json
from spanex_common.messages import counted, log, shown
from spanex_dataset.formats.read_options import NONE, ReadOptions, as_option, option
from spanex_dataset.formats.unused import Unused, is_harmless, may_be_a_text, unused_notes

_BAD_SPANS_SHOWN = 10
_MOST_TRIED = 5
_MANY_CUT = 20  # A program may well give a few spans inside words.

NoteKind = Literal["caveat", "bad span"]


class Note(NamedTuple):
    text: str
    kind: NoteKind = "caveat"


class BadSpanError(ValueError):
    """A span that cannot be placed in its text."""


class Reading:
    """Parsers report here as they go, and `finish` then refuses the data or shows the notes.

    Without options it reads a file of our own: the first bad span is an error, and no error names an option.
    """

    def __init__(self, options: ReadOptions | None = None, type_map: Mapping[str, str] | None = None) -> None:
        self.options, self.is_users = options or ReadOptions(), options is not None
        self.type_map = type_map  # With one, the types' spellings are kept.
        self.notes: dict[str, NoteKind] = {}
        self.bad_spans: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.field_names: dict[str, None] = {}  # As the user has them, before `columns`.
        self.awaits_a_label = bool(self.options.data_labels)  # Until one is named by them.
        self.reads_with: Callable[[Mapping[str, str]], bool] = lambda columns: True
        self.is_foreign = False  # Stored, or in a form whose numbers need not count characters.
        self.has_tokens = False  # A text is a list of them, so numbers beside it may well count those.
        self.has_crlf = False  # A table's line breaks have lost a character, which its offsets may count.
        self.second_texts: dict[str, str] = {}  # Unused fields that may be one, each with its place.
        self.is_trial = False  # Of a part of the data, to find its bad rows. What holds for the whole can wait.
        self.class_ids: set[int | None] = set()  # The numbers that pairs have as labels, in all of the source.
        self.class_names: Sequence[str] = ()  # What numbers as labels were read as, unless the user named them.
        self._new_bad_spans: list[str] = []
        self._cut_spans: list[str] = []
        self._unchecked_spans = 0
        self._place = ""
        self._remarks: dict[str, str] = {}
        self._remark_counts: Counter[str] = Counter()
        self._kinds_shown: set[str] = set()
        self._unused: dict[str, Unused] = {}

    @classmethod
    def of(cls, arguments: Mapping[str, object] | None = None) -> "Reading":
        """Of a user's data, with those of a function's arguments that are options for reading."""
        return cls(ReadOptions.of(arguments or {}))

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Errors and remarks inside name `place`."""
        outer = self._place
        self._place = f"{outer}: {place}" if outer else place
        try:
            yield
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
        finally:
            self._place = outer

    @contextmanager
    def one_span(self) -> Iterator[None]:
        """A bad span ends the block and is listed. The reading goes on, so that all are counted."""
        try:
            yield
        except BadSpanError as error:
            if not self.is_users:
                raise
            self._new_bad_spans.append(f"{self._place}: {error}")

    def remark(self, sentence: str, kind: str | None = None) -> None:
        """Each kind becomes one note, which shows its first case. By default, the sentence is the kind."""
        kind = kind or sentence
        self._remark_counts[kind] += 1
        if kind not in self._remarks:
            self._remarks[kind] = f"{self._place}: {sentence}" if self._place else sentence

    def left_over(self, fields: Mapping[str, object], *, beside_single_text: bool = False) -> None:
        """Parsers take out of a row what they use, and hand over the rest."""
        for name, value in fields.items():
            if name not in self._unused and not is_harmless(name, value, beside_single_text=beside_single_text):
                self._unused[name] = self._place, value
            if beside_single_text and may_be_a_text(name, value):
                self.second_texts.setdefault(name, self._place)

    def count_offsets(self, cut: str | None) -> None:
        """Of a span that has no text to check it by. `cut` describes one that cuts a word."""
        self._unchecked_spans += 1
        self._cut_spans += [f"{self._place}: the span {cut}"] if cut else []

    def columns_with(self, **further: str) -> str:
        """The option, with the columns that it has already."""
        return option("columns", as_option({**self.options.columns, **further}))

    def that_reads(self, choices: Sequence[Mapping[str, str]]) -> str:
        """The option for the first of these further columns with which the rows can be read, if there is one."""
        return next((self.columns_with(**each) for each in choices[:_MOST_TRIED] if self.reads_with(each)), "")

    def finish(self, *, row_by_row: bool = False) -> None:
        """Call it after each source, before its instances are used. `row_by_row` shows each kind once, uncounted."""
        if self.is_trial:
            self._bad_span_notes()
            return
        self._check_columns()
        if not row_by_row:
            self._check_offsets()
        if self.awaits_a_label:
            self.remark("data_labels has no effect: no label in the data is one of its numbers.")
        notes = unused_notes(self._unused, {*self.field_names, *self.options.columns})
        for kind, sentence in self._remarks.items():
            count = self._remark_counts[kind]
            if not row_by_row:
                notes.append(f"{sentence} ({count:,} such cases in all.)" if count > 1 else sentence)
            elif kind not in self._kinds_shown:
                notes.append(sentence)
        self._kinds_shown.update(self._remarks)
        for text, note_kind in [*map(Note, notes), *self._bad_span_notes()]:
            if text not in self.notes:
                self.notes[text] = note_kind
                log.warning("%s", text)
        self._unused.clear()
        self._remarks.clear()
        self._remark_counts.clear()

    def for_further_source(self, *, is_ours: bool) -> "Reading":
        """The options hold where they apply. What spanex wrote has our own names and encoding."""
        further = Reading(ReadOptions(bad_spans=self.options.bad_spans) if is_ours else self.options)
        further.field_names = dict(self.field_names)
        further.awaits_a_label = False  # Explanations need no labels.
        return further

    def outcome(self) -> Json:
        return {"notes": self.notes, "bad_spans": self.bad_spans, "skipped": self.skipped}

    def include(self, outcome: Json) -> None:
        """Take over what another reading found."""
        self.notes |= outcome["notes"]
        self.bad_spans += outcome["bad_spans"]
        self.skipped.update(outcome["skipped"])

    def _check_columns(self) -> None:
        for ours, theirs in self.options.columns.items():
            if theirs not in (*self.field_names, NONE):
                raise ValueError(
                    f"columns says {ours}={theirs}, but the data has no field {shown(theirs)}. "
                    f"Choose from: {shown(list(self.field_names), 400)}."
                )
        if self.second_texts and "hypothesis" not in self.options.columns:
            name, place = next(iter(self.second_texts.items()))
            yes, no = self.columns_with(hypothesis=name), self.columns_with(hypothesis=NONE)
            raise ValueError(
                f"{place}: is {shown(name)} the second text? If so, give {yes}. If not, give {no}; or say what it is, "
                f"as in premise_text={name} for a span, annotator={name} or type={name}."
            )

    def _check_offsets(self) -> None:
        cut, count = self._cut_spans, self._unchecked_spans
        self._cut_spans, self._unchecked_spans = [], 0
        are_most = 2 * len(cut) > count and (self.is_foreign or len(cut) >= _MANY_CUT)
        if are_most or (cut and self.has_tokens):
            cure = self.columns_with(start=NONE, end=NONE)
            has_start = "start" in self.field_names and "start" not in self.options.columns
            raise ValueError(
                f"{cut[0]}, and {len(cut):,} of {count:,} in all cut a word. Offsets count characters from 0, "
                "end exclusive, and not words, sentences or seconds. If they are right, give each span its text."
                " Numbers of sentences go under evidence_sentences."
                + (f" If start and end are no spans, give {cure}." if has_start else "")
            )

    def _bad_span_notes(self) -> list[Note]:
        new, self._new_bad_spans = self._new_bad_spans, []
        if not new:
            return []
        if self.options.bad_spans == "error":
            raise ValueError(
                f"{new[0]}. The data has {counted(len(new), 'bad span')} in all. To leave such interactions out, and "
                f"have them listed, give {option('bad_spans', 'skip')}."
            )
        self.bad_spans += new
        self.skipped["bad_spans"] += len(new)
        return notes_on_bad_spans(new)


def notes_on_bad_spans(bad_spans: Sequence[str]) -> list[Note]:
    texts = [f"Left out: {each}." for each in bad_spans[:_BAD_SPANS_SHOWN]]
    if len(bad_spans) > _BAD_SPANS_SHOWN:
        total = counted(len(bad_spans), "bad span")
        texts.append(f"Those are the first of {total} that were left out. A result's summary lists them all.")
    return [Note(text, "bad span") for text in texts]
