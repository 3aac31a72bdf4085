"""Join flat rows, which have one interaction each, into one record for each instance."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from spanex_common.messages import located, shown
from spanex_dataset.formats import values
from spanex_dataset.formats.fever import text_in
from spanex_dataset.formats.fields import (
    BARE_OFFSETS,
    INSTANCE_FIELDS,
    JUDGEMENT_FIELDS,
    KNOWN_FIELDS,
    LIST_FIELDS,
    PART_NAMES,
    SPAN_FIELDS,
)
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.span_lists import spans_in
from spanex_dataset.formats.unused import is_harmless
from spanex_dataset.formats.values import Fields, Record
from spanex_dataset.names import label_name


class _Identity(NamedTuple):
    texts: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()


def has_span(fields: Mapping[str, object]) -> bool:
    """Whether a row holds a span among its own fields."""
    return not all(values.is_missing(fields[name]) for name in SPAN_FIELDS.intersection(fields))


def have_bare_offsets(rows: Sequence[Mapping[str, object]]) -> bool:
    """Whether `start` and `end` are offsets into single texts, and not times or years."""
    fits_once = False
    for row in rows:
        if all(values.is_missing(row.get(name)) for name in BARE_OFFSETS):
            continue
        start, end = (values.whole_number(row.get(name)) for name in BARE_OFFSETS)
        if start is None or end is None or not values.is_missing(values.first_of(row, PART_NAMES[1])):
            return False
        fits_once = fits_once or end <= len(text_in(row, 0))
    return fits_once


def joined(lines: Iterable[Record], reading: Reading) -> list[Record]:
    """One record for the lines that share their texts and ids."""
    firsts: dict[_Identity, Record] = {}
    interactions: dict[_Identity, list[Record]] = {}
    identity = _Identity()
    for line in lines:
        with located(line.place):
            identity = _identity(line.row, identity)
            identity = identity if identity.texts else _Identity(ids=(line.place,))  # It is refused by itself.
            row = firsts.setdefault(identity, line._replace(row=Fields())).row
            _add_shared(row, line.row)
            own = Fields({name: cell for name, cell in line.row.items() if name not in INSTANCE_FIELDS})
            if len(identity.texts) == 1 and interactions.get(identity):
                _note_differences(line, interactions[identity][0].row, reading)
            explainers = values.list_of(own.pop("explainers", []), "explainers")
            found = _interactions(own)
            if not found:
                explainers.append(own.pop("explainer", None))  # It found nothing.
                for key, cell in own.items():
                    row.setdefault(key, cell)
            for explainer in filter(None, explainers):
                row.setdefault("explainers", []).append(explainer)
            interactions.setdefault(identity, []).extend(Record(line.place, each) for each in found)
    return [first._replace(lines=tuple(interactions[key])) for key, first in firsts.items()]


def _identity(cells: Mapping[str, object], previous: _Identity) -> _Identity:
    """A line that repeats the texts above it may leave out their ids, or their second text."""
    texts = tuple(str(cells[name]).rstrip() for name in chain(*PART_NAMES) if name in cells)
    ids = tuple(str(values.name_of(cells[name], name)) for name in ("id", "original_id") if name in cells)
    ids += (str(cells["prompt_fields"]),) if "prompt_fields" in cells else ()
    continues = texts and texts == previous.texts[: len(texts)] and ids in ((), previous.ids)
    return previous if continues else _Identity(texts, ids)


def _note_differences(line: Record, first: Fields, reading: Reading) -> None:
    """Lines that differ in a word of their own may be different instances, unless that is the span's."""
    start, end = (values.whole_number(line.row.get(name)) for name in BARE_OFFSETS)
    own_span = text_in(line.row, 0)[start:end]
    for name, cell in line.row.items():
        differs = str(cell).replace(" ", "").isalpha() and cell not in (first.get(name), own_span)
        if differs and name not in KNOWN_FIELDS and not is_harmless(name, "?", beside_single_text=True):
            reading.second_texts.setdefault(name, line.place)


def _add_shared(row: Fields, cells: Mapping[str, object]) -> None:
    for name, cell in cells.items():
        if name not in INSTANCE_FIELDS:
            continue
        first = row.setdefault(name, cell)
        if first != cell and label_name(str(first)) != label_name(str(cell)):
            raise ValueError(
                f"{name} is {shown(cell)}, but {shown(first)} on an earlier line of the same instance. "
                "Correct one, or give the two different ids"
            )


def _interactions(own: Fields) -> Sequence[Fields]:
    """A line's listed interactions, its word scores and its own span, each with the cells that they share."""
    listed, word_scores = values.take(own, LIST_FIELDS), own.pop("word_scores", None)
    shared = {name: cell for name, cell in own.items() if name not in SPAN_FIELDS and name not in BARE_OFFSETS}
    spans = [] if listed is None else spans_in(listed, "the interactions")
    found = [Fields(shared | values.fields_of(each, "an interaction")) for each in spans]
    if word_scores is not None:
        found.append(Fields(shared, word_scores=word_scores))
    is_judged = listed is None and word_scores is None and not JUDGEMENT_FIELDS.isdisjoint(own)
    if len(shared) < len(own) or is_judged:  # A type or score without a span is a fault.
        found.append(own)
    return found
