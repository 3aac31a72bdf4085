"""A small table of results, for the terminal, cards and the report alike."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def cells(self) -> list[list[str]]:
        return [list(map(cell_text, row)) for row in self.rows]

    def markdown(self) -> str:
        rows = [self.header, ["---"] * len(self.header)]
        rows += [list(map(markdown_text, row)) for row in self.cells()]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def without_empty_columns(self) -> "Table":
        is_filled = []
        for position in range(len(self.header)):
            is_filled.append(any(row[position] is not None for row in self.rows))
        rows = [list(compress(row, is_filled)) for row in self.rows]
        return Table(self.title, list(compress(self.header, is_filled)), rows)


def cell_text(value: object) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, float):
        return f"{value:z.3f}"
    return f"{value:,}" if isinstance(value, int) else printable(str(value))


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot steer a terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def markdown_text(text: str) -> str:
    """The text with nothing left in it that Markdown or HTML would act on."""
    return re.sub(
        r"[&<>\[\]\\`*|$~]|(?<![^\W_])_|_(?![^\W_])", lambda match: f"&#{ord(match.group())};", printable(text)
    )


def csv_bytes(rows: Sequence[Mapping[str, object]]) -> bytes:
    lines = []
    for cells in (rows[0], *(row.values() for row in rows)):
        line = io.StringIO()
        csv.writer(line, lineterminator="\r\n").writerow(map(_inert, cells))  # So a cell with either is quoted.
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines).encode()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return None if value != value else value
