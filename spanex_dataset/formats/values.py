"""A row, and its single values, checked: texts, numbers and names."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, SupportsFloat, TypeGuard, cast

from spanex_common.arguments import is_list_like
from spanex_common.messages import shown
from spanex_dataset.names import column_name
from spanex_dataset.schema import Annotator

MAX_TEXT_CHARACTERS = 100_000

_WHOLE_NUMBER = re.compile(r"\s*([+-]?[0-9]{1,18})(\.0*)?\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Record(NamedTuple):
    """A row on its way from a file to an instance."""

    place: str  # For messages.
    row: Any  # From a file it is a JSON object, and from memory whatever the user gave.
    lines: tuple["Record", ...] = ()  # Interactions that have a place of their own, as in a table.
    position: int = 0  # Among the rows of its source.


class TextRow(dict[str, object]):
    """A row of a table, in which every value is text."""


class Fields(dict[str, Any]):
    """A row's non-null values under keys without case."""


def plain(value: object) -> object:
    """NumPy's, torch's and pandas' values as Python's."""
    if type(value).__name__ == "NAType":
        return None
    return value.tolist() if hasattr(value, "tolist") else value


def fields_of(row: object, what: str) -> Fields:
    """A copy, from which a parser takes what it uses."""
    if isinstance(row, Fields):
        return Fields(row)
    if not isinstance(row, (dict, Mapping)):  # A dict is much quicker to tell.
        raise ValueError(f"{what} must be an object with named fields, not {shown(row)}")
    fields = Fields()
    for key, value in row.items():
        value = plain(value)
        if value is not None:
            name = column_name(str(key))
            if name in fields:  # Such as Label beside label. The later is read, and the earlier is left over.
                fields[f"{name} (in another spelling)"] = fields[name]
            fields[name] = value
    return fields


def take(fields: Fields, names: Sequence[str]) -> object:
    """Remove the first of `names` that is there, and any other that says the same."""
    found = None
    for name in names:
        if name in fields and (found is None or fields[name] == found):
            found = fields.pop(name)
    return found


def first_of(fields: Mapping[str, object], names: Sequence[str]) -> object:
    return next((fields[name] for name in names if name in fields), None)


def list_of(value: object, what: str) -> list[object]:
    value = plain(value)
    if not is_ordered(value):
        raise ValueError(f"{what} must be a list, not {shown(value)}")
    return list(value)


def is_missing(value: object) -> bool:
    """Null, an empty cell, or the NaN that pandas puts in one."""
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def text_of(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{what} must be text, not {shown(value)}")
    if len(value) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"{what} has {len(value):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}. Shorten it")
    broken = _SURROGATE.search(value)
    if broken:
        raise ValueError(f"{what} holds half a character, {shown(broken.group())}. Save the text again as UTF-8")
    return value


def name_of(value: object, what: str) -> str | None:
    if is_missing(value):
        return None
    if isinstance(value, str):
        return unicodedata.normalize("NFC", text_of(value, what).strip())
    if isinstance(value, int | float):
        number = whole_number(value)
        return str(value if number is None else number)
    raise ValueError(f"{what} must be a name or a number, not {shown(value)}")


def whole_number(value: object) -> int | None:
    """The integer that `value` spells, if it spells one."""
    if value is None or (type(value) is int and abs(value) < 1e18):
        return value
    if isinstance(value, str):
        match = _WHOLE_NUMBER.fullmatch(value)
        return int(match.group(1)) if match else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return int(value) if abs(value) < 1e18 and value == int(value) else None


def plain_number(value: object) -> int | None:
    """Unless it is padded: 007 is a name, and another than 7."""
    return None if isinstance(value, str) and re.match(r"\s*0[0-9]", value) else whole_number(value)


def annotator_of(value: object) -> Annotator | None:
    number = plain_number(value)
    return name_of(value, "annotator") if number is None else number


def score_of(value: object) -> float:
    try:
        score = float(cast(SupportsFloat, value))  # Or it raises.
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"the score {shown(value)} is not a number. Write it like 0.25") from None
    if not math.isfinite(score):
        raise ValueError(f"the score is {shown(value)}. Give every interaction a finite score, or none of them")
    return score


def is_ordered(value: object) -> TypeGuard[Iterable[object]]:
    """Order decides ties, and which word a score is for."""
    return isinstance(value, list) or (is_list_like(value) and not isinstance(value, set | frozenset))
