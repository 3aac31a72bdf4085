"""What a section of the page is made of. `blocks.html` shows each kind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from spanex_common.tables import Table
from spanex_metric.report.wording import Interval, Mark
from spanex_metric.results.units import SMALLEST_GROUP


class Drawing(NamedTuple):
    """The sizes are shares of the width. The page keeps the rows' names in sight when it scrolls a figure."""

    files: Mapping[str, bytes]  # By their ending.
    height: float
    legend_height: float
    names_width: float = 0


@dataclass(frozen=True)
class Text:
    kind: ClassVar = "text"
    text: str


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar = "bullets"
    items: Sequence[str]


@dataclass(frozen=True)
class Passage:
    """For the reader to copy, just as it is."""

    kind: ClassVar = "passage"
    title: str
    text: str
    is_code: bool = False


@dataclass(frozen=True)
class Picture:
    kind: ClassVar = "picture"
    name: str  # Of its files.
    caption: str
    drawing: Drawing | None  # None, if the data gives nothing to draw.


@dataclass(frozen=True)
class Numbers:
    """A table. Its title says what the numbers are, and its `note` how to read them."""

    kind: ClassVar = "numbers"
    name: str  # Of its files.
    table: Table
    note: str = ""

    @property
    def name_columns(self) -> int:
        """How many columns name a row: those before its first number."""
        for position, column in enumerate(zip(*self.table.rows, strict=True)):
            if not all(isinstance(cell, str) for cell in column):
                return max(1, position)
        return 1

    @property
    def notes(self) -> str:
        has_intervals = is_small = False
        for row in self.table.rows:
            for cell in row:
                has_intervals |= isinstance(cell.estimate if isinstance(cell, Mark) else cell, Interval)
                is_small |= isinstance(cell, Interval | Mark) and "†" in str(cell)
        notes = [self.note, "Brackets hold 95% intervals." if has_intervals else ""]
        notes.append(f"† Under {SMALLEST_GROUP} instances: too few to judge." if is_small else "")
        return " ".join(filter(None, notes))


@dataclass(frozen=True)
class Switch:
    """Chooses which `OnScale` blocks are shown."""

    kind: ClassVar = "switch"


@dataclass(frozen=True)
class OnScale:
    kind: ClassVar = "on_scale"
    scale: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Fold:
    kind: ClassVar = "fold"
    anchor: str
    title: str
    blocks: Sequence[Block]


Block = Text | Bullets | Passage | Picture | Numbers | Switch | OnScale | Fold


@dataclass(frozen=True)
class Section:
    """One without blocks is left out. `gaps` say what this run cannot show in it, and why."""

    anchor: str
    title: str
    blocks: Sequence[Block] = ()
    gaps: Sequence[str] = ()
    terms: Sequence[str] = ()  # Those that are in the glossary are explained at its end.


def all_blocks(blocks: Iterable[Block]) -> Iterator[Block]:
    """With those inside others."""
    for block in blocks:
        yield block
        if isinstance(block, OnScale | Fold):
            yield from all_blocks(block.blocks)


def is_empty(block: Block) -> bool:
    if isinstance(block, Fold):
        return all(isinstance(inner, Text | Switch) or is_empty(inner) for inner in block.blocks)
    if isinstance(block, OnScale):
        return all(map(is_empty, block.blocks))
    if isinstance(block, Numbers):
        return not block.table.rows
    if isinstance(block, Picture):
        return block.drawing is None
    return isinstance(block, Bullets) and not block.items
