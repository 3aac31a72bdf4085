"""Marked spans and the links between them, as annotation tools keep them, turned into interactions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.formats.values import Fields
from spanex_dataset.names import level_name, type_name
from spanex_dataset.schema import LEVELS, PARTS, TYPES


class MarkedSpan(NamedTuple):
    part: int
    span: Mapping[str, object]  # Its start and end, and maybe its text.
    labels: Sequence[str]  # High and Low are levels, and any other is a type.

    @property
    def types(self) -> list[str]:
        return [label for label in self.labels if level_name(label) not in LEVELS]


class Link(NamedTuple):
    source: object
    target: object
    types: Sequence[str]


def interactions(marks: Mapping[object, MarkedSpan], links: Sequence[Link], reading: Reading) -> list[Fields]:
    """One for each link and type, and one for each span that has no link."""
    found: list[Fields] = []
    linked = set()
    for link in links:
        with reading.one_span():
            for end in (link.source, link.target):
                if end not in marks:
                    raise BadSpanError(f"a link leads to {shown(end)}, which is no span of its text. Draw it again")
            found += _linked(marks[link.source], marks[link.target], link.types, reading)
            linked |= {link.source, link.target}
    for name, mark in marks.items():
        if name not in linked:
            found += _judged([mark], mark.types, reading)
    return found


def _linked(source: MarkedSpan, target: MarkedSpan, types: Sequence[str], reading: Reading) -> Iterator[Fields]:
    own_types = list(dict.fromkeys([*source.types, *target.types]))
    if not types and source.types == target.types:
        types = own_types
    elif not set(own_types) <= set(types):
        reading.remark(f"linked spans take their link's type, and not their own: {shown(own_types)}.", "span types")
    if source.part > target.part and any(type_name(kind) not in TYPES for kind in types):
        reading.remark(f"a {shown(types[0])} link starts in the second text. Its direction is not kept.", "direction")
    yield from _judged([source, target], types, reading)


def _judged(marks: Sequence[MarkedSpan], types: Sequence[str], reading: Reading) -> Iterator[Fields]:
    levels = {level_name(label) for mark in marks for label in mark.labels} & {*LEVELS}
    if len(levels) > 1:
        reading.remark("an interaction is marked both high and low, and is given no level.")
    shared = Fields(level=levels.pop()) if len(levels) == 1 else Fields()
    for mark in marks:
        shared["with" if PARTS[mark.part] in shared else PARTS[mark.part]] = mark.span
    yield from [Fields(shared, type=kind) for kind in types] or [shared]
