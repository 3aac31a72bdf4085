"""Read one annotator's brat document."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_dataset.annotation.brat_layout import ENTITIES, RELATIONS, document
from spanex_dataset.formats.files import decoded, read_bytes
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
    lines = [line for line in enumerate(re.split(r"\r\n|\r|\n", decoded(read_bytes(path), path)), 1) if line[1].strip()]
    marks: dict[str, _Mark | None] = {}
    links = []
    for number, line in lines:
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
        else:
            passed_over["lines of other kinds"] += 1

    interactions, linked = [], set()
    for number, line in links:
        try:
            kind, ends = _link(line, marks)
            linked |= set(ends)
            if (one := marks[ends[0]]) and (other := marks[ends[1]]):
                interactions.append(_interaction(kind, one, other, annotator))
        except ValueError as error:
            problems.append(f"{path}, line {number}: {error}")
    passed_over["spans without a link"] += len(marks.keys() - linked)
    return list(dict.fromkeys(interactions))


def _mark(line: str, instance: Instance) -> _Mark:
    if re.match(r"\S+\s+\S+ \d+ \d+;", line):
        raise ValueError(f"{shown(line)} is a discontinuous span. Mark one unbroken span instead.")
    if not (match := _ENTITY.fullmatch(line)):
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
        widths = [1 + ((crlf and c == "\n") or (utf16 and ord(c) > 0xFFFF)) for c in text]
        positions = [position for position, width in enumerate(widths) for _ in range(width)]
        yield lambda offset, positions=positions: positions[offset] if offset < len(positions) else len(text) + 1  # type: ignore[misc]


def _link(line: str, marks: dict[str, _Mark | None]) -> tuple[str, tuple[str, str]]:
    if not (match := _RELATION.fullmatch(line)):
        raise ValueError(f"{shown(line)} is malformed. A link is written as: R1<tab>Synonym Arg1:T1 Arg2:T2.")
    kind, one, other = match.groups()
    if unknown := [name for name in (one, other) if name not in marks]:
        raise ValueError(f"the link names {shown(unknown[0])}, which is no High or Low span here. Draw it again.")
    return type_name(kind), (one, other)


def _interaction(kind: str, one: _Mark, other: _Mark, annotator: int) -> Interaction:
    if one.part == other.part:
        raise ValueError(f"the link joins two spans of Part {one.part + 1}. Link a span of each part instead.")
    if one.level != other.level:
        raise ValueError("the link joins a High span to a Low one. Give both the same level.")
    premise, hypothesis = (other, one) if one.part else (one, other)
    return Interaction(premise.span, hypothesis.span, kind, one.level, annotator)
