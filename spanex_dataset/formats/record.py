"""A row on its way from a file to an instance."""

from typing import Any, NamedTuple


class Record(NamedTuple):
    place: str  # For messages.
    row: Any  # From a file it is a JSON object, and from memory whatever the user gave.
    lines: tuple["Record", ...] = ()  # Interactions that have a place of their own, as in a table.
    position: int = 0  # Among the rows of its source.


class TextRow(dict[str, object]):
    """A row of a table, in which every value is text."""
