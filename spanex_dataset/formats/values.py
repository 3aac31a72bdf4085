"""Single values of a row, checked: texts, numbers, names and spans."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import SupportsFloat, TypeGuard, cast

from spanex_common.arguments import is_list_like
from spanex_common.messages import shown
from spanex_dataset.names import column_name
from spanex_dataset.schema import Annotator, Span

MAX_TEXT_CHARACTERS = 100_000
MAX_UNBROKEN_CHARACTERS = 2_000  # spaCy's tokenizer is quadratic in the length of a run without spaces.

_WHOLE_NUMBER = re.compile(r"\s*([+-]?[0-9]{1,18})(\.0*)?\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def plain(value: object) -> object:
    """NumPy's and torch's values as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def fields_of(row: object, what: str) -> dict[str, object]:
    """The row's non-null values under keys without case."""
    if not isinstance(row, Mapping):
        raise ValueError(f"{what} must be an object with named fields, not {shown(row)}")
    return {column_name(str(key)): plain(value) for key, value in row.items() if value is not None}


def first_of(fields: Mapping[str, object], names: Sequence[str]) -> object:
    for name in names:
        if name in fields:
            return fields[name]
    return None


def list_of(value: object, what: str) -> list[object]:
    value = plain(value)
    if not _is_ordered(value):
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
    if len(value) > MAX_UNBROKEN_CHARACTERS and max(map(len, value.split()), default=0) > MAX_UNBROKEN_CHARACTERS:
        raise ValueError(f"{what} has over {MAX_UNBROKEN_CHARACTERS:,} characters in a row without a space. Add one")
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
    if isinstance(value, str):
        match = _WHOLE_NUMBER.fullmatch(value)
        return int(match.group(1)) if match else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return int(value) if abs(value) < 1e18 and value == int(value) else None


def class_of(value: object, what: str, names: Sequence[str]) -> str | None:
    """The name that a class id stands for, or the name given."""
    number = None if isinstance(value, str) else whole_number(value)
    if number is None:
        return name_of(value, what)
    if not 0 <= number < len(names):
        known = ", ".join(f"{index} {name}" for index, name in enumerate(names))
        raise ValueError(f"{what} {number} is not a class id ({known}). Write the name instead")
    return names[number]


def annotator_of(value: object) -> Annotator | None:
    number = whole_number(value)
    return name_of(value, "annotator") if number is None else number


def score_of(value: object) -> float:
    try:
        score = float(cast(SupportsFloat, value))  # Or it raises.
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"the score {shown(value)} is not a number. Write it like 0.25") from None
    if not math.isfinite(score):
        raise ValueError(f"the score is {shown(value)}. Give every interaction a finite score, or none of them")
    return score


def span_of(value: object, text: str | None, part: str, stated: object = None) -> Span | None:
    """A span given as `{start, end}`, `[start, end]` or its text."""
    if isinstance(value, Mapping):
        fields = fields_of(value, "a span")
        stated = fields.get("text", stated)
        if "start" in fields or "end" in fields:
            value = [fields.get("start"), fields.get("end")]
        elif fields and stated is None:
            raise ValueError(f"the {part} span {shown(value)} needs start and end, or text")
        else:
            value = stated
    if value is None:
        return None
    if text is None:
        raise ValueError(f"there is a {part} span, {shown(value)}, but no {part}. Add the text or drop the span")
    if isinstance(value, str):
        return _found(value, text, part)
    offsets = list(islice(value, 3)) if _is_ordered(value) else []
    if len(offsets) != 2:
        raise ValueError(f"the {part} span {shown(value)} must be {{start, end}}, [start, end] or its text")
    return offsets_of(plain(offsets[0]), plain(offsets[1]), stated, text, part)


def offsets_of(first: object, last: object, stated: object, text: str, part: str) -> Span:
    start, end = whole_number(first), whole_number(last)
    if start is None or end is None:
        raise ValueError(f"the {part} span {shown([first, last])} needs two whole numbers, start and end")
    if start > end:
        raise ValueError(f"the {part} span [{start}, {end}] is reversed. Put its start first")
    if start < 0 or end > len(text):
        raise ValueError(
            f"the {part} span [{start}, {end}] is outside its text, which has {len(text)} characters. "
            "Offsets count characters from 0, end exclusive"
        )
    if stated is None:
        if start == end:
            raise ValueError(f"the {part} span [{start}, {end}] is empty. The end is exclusive: add 1 to it")
    elif str(stated).split() != text[start:end].split():
        raise ValueError(
            f"the {part} span [{start}, {end}] reads {shown(text[start:end])}, but its stated text is "
            f"{shown(stated)}. Correct one of them; offsets count characters, end exclusive"
        )
    return Span(start, end)


def _is_ordered(value: object) -> TypeGuard[Iterable[object]]:
    """Order decides ties, and which word a score is for."""
    return is_list_like(value) and not isinstance(value, set | frozenset)


def _found(wanted: str, text: str, part: str) -> Span:
    start = text.find(wanted) if wanted.strip() else -1
    if start < 0:
        raise ValueError(f"{shown(wanted)} is not in the {part}, {shown(text)}. Copy it exactly, or give [start, end]")
    again = text.find(wanted, start + 1)
    if again >= 0:
        raise ValueError(
            f"{shown(wanted)} occurs more than once in the {part}, at {start} and {again}. Give [start, end] instead"
        )
    return Span(start, start + len(wanted))
