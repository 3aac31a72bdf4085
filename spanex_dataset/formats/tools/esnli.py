"""e-SNLI's CSV: for each sentence and annotator, the numbers of the highlighted words, and those words starred."""

import re
from collections.abc import Iterable, Sequence

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.columns import Renaming
from spanex_dataset.formats.fever import text_in
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.formats.span_lists import of_words
from spanex_dataset.formats.values import Fields, Record
from spanex_dataset.schema import PARTS

_HIGHLIGHTS = re.compile(r"(sentence[12])_highlighted(_[0-9]{1,3}|)")
_WITHOUT_SPANS = re.compile(r"explanation_[0-9]+|workerid|sentence[12]_marked(_[0-9]+)?")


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
            text = text_in(record.row, part)
            with reading.at(f"{record.place}: {name}"), reading.one_span():
                for span in of_words(_chosen(cell, record.row.get(f"{sentence}_marked{annotator}"), text), text):
                    lines.append(Record(record.place, {PARTS[part]: span, "annotator": annotator[1:]}))
        parsed.append(record._replace(row=row, lines=tuple(lines)))
    return parsed


def _chosen(cell: object, starred: object, text: str) -> list[int]:
    """The stars are what the annotator saw. The numbers also count the gap between two spaces, and may overshoot."""
    words, shown_words = text.split(), starred.split() if isinstance(starred, str) else []
    if shown_words == words or [each.strip("*") for each in shown_words] != [each.strip("*") for each in words]:
        return _numbers(cell)
    return [number for number, word in enumerate(words) if word != shown_words[number]]


def _numbers(cell: object) -> list[int]:
    numbers = set()
    for piece in str(cell).strip("{}[]").split(",") if not values.is_missing(cell) else ():
        number = values.whole_number(piece)
        if number is not None and number >= 0:
            numbers.add(number)
        elif piece.strip():
            raise BadSpanError(f"{shown(cell)} is no list of word numbers. Write it like 1,3,4, or {{}} for none")
    return sorted(numbers)
