"""Read one annotator's brat document."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_dataset.annotation.brat_layout import ENTITIES, HINT_PREFIX, RELATIONS, document
from spanex_dataset.formats.files import read_text
from spanex_dataset.names import type_name
from spanex_dataset.schema import Instance, Interaction, Span

_ENTITY = re.compile(r"(T\S+)\s+(\S+) ([0-9]{1,9}) ([0-9]{1,9})(?:\s(.*))?")
_RELATION = re.compile(r"R\S+\s+(\S+) Arg1:(\S+) Arg2:(\S+)\s*")


class _Mark(NamedTuple):
    level: str
    part: int
    span: Span


def read_standoff(
    path: Path, instance: Instance, annotator: int, problems: list[str], passed_over: Counter[str]
) -> list[Interaction]:
    """The links in an `.ann` file. What cannot be read is added to `problems`, with its file and line."""
    lines = re.split(r"\r\n|\r|\n", read_text(path))
    marks: dict[str, _Mark | None] = {}
    links = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        name, kind = [*line.split(maxsplit=2), ""][:2]
        if name.startswith("T") and kind.casefold() in ENTITIES:
            try:
                if name in marks:
                    raise ValueError(f"the id {shown(name)} is used twice. Give each span its own.")
                marks[name] = _mark(line, instance)
            except ValueError as error:
                marks[name] = None
                problems.append(f"{path}, line {number}: {error}")
        elif name.startswith("R") and type_name(kind) in RELATIONS:
            links.append((number, line))
        elif not (name.startswith("T") and kind.startswith(HINT_PREFIX)):
            passed_over["lines of other kinds"] += 1

    interactions, linked = [], set()
    for number, line in links:
        try:
            kind, ends = _link(line, marks)
            linked |= set(ends)
            one, other = (marks[name] for name in ends)
            if one and other:
                interactions.append(_interaction(kind, one, other, annotator))
        except ValueError as error:
            problems.append(f"{path}, line {number}: {error}")
    passed_over["spans without a link"] += len(marks.keys() - linked)
    return list(dict.fromkeys(interactions))


def _mark(line: str, instance: Instance) -> _Mark:
    if re.match(r"\S+\s+\S+ \d+ \d+;", line):
        raise ValueError(f"{shown(line)} is a discontinuous span. Mark one unbroken span instead.")
    match = _ENTITY.fullmatch(line)
    if not match:
        raise ValueError(f"{shown(line)} is malformed. A span is written as: T1<tab>High 0 5<tab>its text.")
    _, level, first, last, stated = match.groups()
    text, starts = document(instance)
    for position in _ways_to_count(text):
        start, end = position(int(first)), position(int(last))
        if start < end <= len(text) and text[start:end].split() == (stated or "").split():
            break
    else:
        found = shown(text[int(first) : int(last)])
        raise ValueError(f"the span reads {found} in the document, not {shown(stated)}. Mark it again.")
    for part, (at, own) in enumerate(zip(starts, instance.texts, strict=True)):
        if at <= start and end <= at + len(own):
            return _Mark(level.casefold(), part, Span(start - at, end - at))
    raise ValueError(f"the span {shown(stated)} does not lie within one of the two texts. Mark it again.")


def _ways_to_count(text: str) -> Iterator[Callable[[int], int]]:
    """Offsets may count a line end as CRLF, and an emoji as two characters. The span's own text tells which."""
    yield lambda offset: offset
    for crlf, utf16 in ((True, False), (False, True), (True, True)):
        positions = []
        for position, character in enumerate(text):
            counts_twice = (crlf and character == "\n") or (utf16 and ord(character) > 0xFFFF)
            positions += [position, position] if counts_twice else [position]
        yield partial(_position_at, positions, len(text) + 1)


def _position_at(positions: list[int], past_the_end: int, offset: int) -> int:
    return positions[offset] if offset < len(positions) else past_the_end


def _link(line: str, marks: dict[str, _Mark | None]) -> tuple[str, tuple[str, str]]:
    match = _RELATION.fullmatch(line)
    if not match:
        raise ValueError(f"{shown(line)} is malformed. A link is written as: R1<tab>Synonym Arg1:T1 Arg2:T2.")
    kind, one, other = match.groups()
    for name in (one, other):
        if name not in marks:
            raise ValueError(
                f"the link names {shown(name)}, which is no High or Low span here. Draw it between two such spans."
            )
    return type_name(kind), (one, other)


def _interaction(kind: str, one: _Mark, other: _Mark, annotator: int) -> Interaction:
    if one.part == other.part:
        raise ValueError(f"the link joins two spans of Part {one.part + 1}. Link a span of each part instead.")
    if one.level != other.level:
        raise ValueError("the link joins a High span to a Low one. Give both the same level.")
    premise, hypothesis = (other, one) if one.part else (one, other)
    return Interaction(premise.span, hypothesis.span, kind, one.level, annotator)
