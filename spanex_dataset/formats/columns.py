"""A user's fields under our names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from spanex_dataset.formats import values
from spanex_dataset.formats.fields import (
    INTERACTION_FIELDS,
    SPAN_PATTERNS,
    TEXT_FIELDS,
    TREE_PATTERN,
    part_named,
)
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import NONE
from spanex_dataset.formats.values import Fields


class Renaming:
    """`columns` goes from our names to theirs. A text's name carries over to its spans, as in `passage_start`."""

    def __init__(self, columns: Mapping[str, str], reading: Reading) -> None:
        self._reading = reading
        self._ours: dict[str, str] = {}
        self._unwanted = {ours for ours, theirs in columns.items() if theirs == NONE}
        columns = {ours: theirs for ours, theirs in columns.items() if theirs != NONE}
        for ours, theirs in columns.items():
            for pattern in (*SPAN_PATTERNS, TREE_PATTERN) if ours in TEXT_FIELDS else ():
                self._ours[pattern.format(theirs)] = pattern.format(ours)
        self._ours |= {theirs: ours for ours, theirs in columns.items()}
        self._inner = {theirs: ours for theirs, ours in self._ours.items() if ours in TEXT_FIELDS | INTERACTION_FIELDS}

    def part_of(self, name: str) -> int | None:
        """Which text, 0 or 1, the user's field of that name is."""
        return part_named(self._ours.get(name, name))

    def row(self, fields: Fields) -> Fields:
        for name in self._unwanted:
            fields.pop(name, None)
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


def with_inner_fields(fields: Fields, wanted: Iterable[str]) -> Fields:
    """A name such as `responses.spans` reaches into an object, or a list of them. Its other fields come up too."""
    for name in wanted:
        while name not in fields:
            outer = next((key for key in fields if name.startswith(f"{key}_") and _inner(fields[key])), None)
            if outer is None:
                break
            fields.update({f"{outer}_{key}": value for key, value in _inner(fields.pop(outer)).items()})
    return fields


def _inner(value: object) -> Mapping[str, object]:
    if isinstance(value, Mapping):
        return values.fields_of(value, "a field")
    lists = defaultdict(list)
    for item in value if isinstance(value, list) else ():
        for key, inner in _inner(item).items():
            lists[key].append(inner)
    return lists
