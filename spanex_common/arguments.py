"""The loose forms that arguments and results take."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

PathLike = str | os.PathLike[str]

# What `json` reads and writes. Its values have no one type.
Json = dict[str, Any]

Item = TypeVar("Item")


def is_list_like(value: object) -> bool:
    """A list, a generator or the like. Text, mappings and tables can be iterated too, but each is one value."""
    return (
        isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not hasattr(value, "columns")
    )


def one_or_several(given: Item | Iterable[Item]) -> list[Item]:
    """A list that can be read more than once. A set is sorted, so that every process and run sees one order."""
    if not (isinstance(given, Iterable) and is_list_like(given)):
        return [cast(Item, given)]
    return sorted(given, key=str) if isinstance(given, set | frozenset) else list(given)
