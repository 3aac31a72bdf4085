"""e-SNLI's CSV: for each sentence and annotator, the numbers of the highlighted words, and those words starred."""

import re
from collections.abc import Iterable, Sequence

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.columns import Renaming
from spanex_dataset.formats.fields import PART_NAMES
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.formats.record import Record
from spanex_dataset.formats.values import Fields
from spanex_dataset.schema import PARTS, Span
from spanex_dataset.segmentation import runs

_HIGHLIGHTS = re.compile(r"(sentence[12])_highlighted_([0-9]{1,3})")
_WITHOUT_SPANS = re.compile(r"explanation_[0-9]+|workerid|sentence[12]_marked_[0-9]+")


def has_highlights(names: Iterable[str]) -> bool:
    return any(map(_HIGHLIGHTS.fullmatch, names))


def parse(records: Sequence[Record], renaming: Renaming, reading: Reading) -> list[Record]:
    parsed = []
    for record in records:
        row, lines = Fields(), []
        for name, cell in sorted(record.row.items()):
            match = _HIGHLIGHTS.fullmatch(name)
            if not match:
                if not _WITHOUT_SPANS.fullmatch(name):
                    row["id" if name in ("pairid", "pair_id") and "id" not in record.row else name] = cell
                continue
            sentence, annotator = match.groups()
            part = renaming.part_of(sentence) or 0
            text = str(values.first_of(record.row, PART_NAMES[part]) or "")
            with reading.at(f"{record.place}: {name}"), reading.one_span():
                for span in _spans(cell, text, record.row.get(f"{sentence}_marked_{annotator}"), reading):
                    lines.append(Record(record.place, {PARTS[part]: span, "annotator": int(annotator)}))
        parsed.append(record._replace(row=row, lines=tuple(lines)))
    return parsed


def _spans(cell: object, text: str, starred: object, reading: Reading) -> list[Span]:
    """Adjacent words make one span."""
    chosen = _numbers(cell)
    if isinstance(starred, str):
        # The annotation tool split at every space, so two spaces in a row have an empty word between them.
        if chosen == _starred(starred.strip().split(" ")):
            chosen = _starred(starred.split())
        elif chosen != _starred(starred.split()):
            reading.remark("the starred words are not the numbered ones. The numbers are used.")
    words = [Span(*match.span()) for match in re.finditer(r"\S+", text)]
    if chosen and chosen[-1] >= len(words):
        raise BadSpanError(f"word {chosen[-1]} is outside its text, which has {len(words)}. Words count from 0")
    return [Span(words[run[0]].start, words[run[-1]].end) for run in runs(chosen)]


def _starred(words: Sequence[str]) -> list[int]:
    return [number for number, word in enumerate(words) if word.startswith("*")]


def _numbers(cell: object) -> list[int]:
    numbers = set()
    for piece in (values.name_of(cell, "a highlight") or "").strip("{}").split(","):
        number = values.whole_number(piece)
        if number is not None and number >= 0:
            numbers.add(number)
        elif piece.strip():
            raise BadSpanError(f"{shown(cell)} is no list of word numbers. Write it like 1,3,4, or {{}} for none")
    return sorted(numbers)
