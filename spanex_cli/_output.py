"""Printing. Users' text is never read as markup."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from spanex_common.tables import Table, printable


def say(*lines: str | Table) -> None:
    for line in lines:
        if isinstance(line, Table):
            _show(line)
        else:
            print(printable(line))


def examples(*commands: str) -> str:
    """The end of a command's help, in which only a blank line breaks a line."""
    return "\n\n".join(f"Example: spanex {command}" for command in commands)


def say_counts(prefix: str, counts: Mapping[str, int]) -> None:
    for what, count in counts.items():
        say(f"{prefix}: {count:,} × {what}")


def _show(table: Table) -> None:
    grid = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
    for position, name in enumerate(table.header):
        is_number = any(isinstance(row[position], int | float) for row in table.rows)
        grid.add_column(Text(name), justify="right" if is_number else "left")
    for row in table.cells():
        grid.add_row(*map(Text, row))
    say(table.title)
    Console(width=1000).print(grid)  # Wider than any table, so that no number is cut short.
    print()
