"""A user's fields under our names."""

from collections.abc import Mapping

from spanex_dataset.formats import values
from spanex_dataset.formats.fields import (
    INTERACTION_FIELDS,
    KNOWN_FIELDS,
    PART_NAMES,
    SPAN_PATTERNS,
    TEXT_FIELDS,
    TREE_PATTERN,
    part_named,
)
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import option
from spanex_dataset.formats.unused import is_prose
from spanex_dataset.formats.values import Fields


class Renaming:
    """`columns` goes from our names to theirs. A text's name carries over to its spans, as in `passage_start`."""

    def __init__(self, columns: Mapping[str, str], reading: Reading) -> None:
        self._reading = reading
        self._ours: dict[str, str] = {}
        for ours, theirs in columns.items():
            for pattern in (*SPAN_PATTERNS, TREE_PATTERN) if ours in TEXT_FIELDS else ():
                self._ours[pattern.format(theirs)] = pattern.format(ours)
        self._ours |= {theirs: ours for ours, theirs in columns.items()}
        self._inner = {theirs: ours for theirs, ours in self._ours.items() if ours in TEXT_FIELDS | INTERACTION_FIELDS}

    def part_of(self, name: str) -> int | None:
        """Which text, 0 or 1, the user's field of that name is."""
        return part_named(self._ours.get(name, name))

    def row(self, fields: Fields) -> Fields:
        return self._renamed(fields, self._ours)

    def interactions(self, items: object) -> object:
        """What is not a list of objects is left for the parser to refuse."""
        if not (self._reading.options.columns or self._inner) or not values.is_ordered(items):
            return items
        return [self._interaction(item) if isinstance(item, Mapping) else item for item in items]

    def _interaction(self, item: object) -> Fields:
        fields = values.fields_of(item, "an interaction")
        self._reading.field_names |= dict.fromkeys(fields)
        renamed = self._renamed(fields, self._inner)
        return fields if "start" in fields and "text" in fields and "text" in self._inner else renamed

    def _renamed(self, fields: Fields, ours: Mapping[str, str]) -> Fields:
        if not ours:
            return fields
        renamed = Fields({ours[name]: value for name, value in fields.items() if name in ours})
        for name, value in fields.items():
            if name not in ours:
                renamed[f"{name} (replaced)" if name in renamed else name] = value
        return renamed


def no_text_advice(fields: Mapping[str, object]) -> str:
    """Suggests the row's first sentences. Of two, a much longer one is the passage."""
    sentences = [name for name, value in fields.items() if name not in KNOWN_FIELDS and is_prose(value)]
    if not sentences:
        return f"Name it {' or '.join(PART_NAMES[0])}, or give {option('columns', 'premise=FIELD')}"
    has_second = not fields.keys().isdisjoint(PART_NAMES[1])
    chosen = sentences[: 1 if has_second else 2]
    if len(str(fields[chosen[-1]])) > 2 * len(str(fields[chosen[0]])):
        chosen.reverse()
    columns = ",".join(f"{ours}={theirs}" for ours, theirs in zip(("premise", "hypothesis"), chosen, strict=False))
    return f"Say which it is, as in {option('columns', columns)}"
