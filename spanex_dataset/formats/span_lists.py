"""A column of spans in any of its usual forms: objects, offset pairs, characters' numbers, or masks over the words."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real

from spanex_dataset.formats import values
from spanex_dataset.formats.fields import KNOWN_FIELDS
from spanex_dataset.formats.frames import transposed
from spanex_dataset.formats.notes import BadSpanError
from spanex_dataset.formats.values import Fields
from spanex_dataset.segmentation import runs

_OFFSET = re.compile(r"(?:char_?|offset_?|answer_|span_)?(start|begin|end)(?:_?(?:offset|index|idx|char|pos))?")


def spans_in(value: object, text: str, what: str) -> list[object]:
    """Each with `start` and `end`, and any `type`. A list within the list is one annotator's. All else stays."""
    if isinstance(value, Mapping):
        is_wrapper = len(value) == 1 and KNOWN_FIELDS.isdisjoint(value)
        rows = next(iter(value.values())) if is_wrapper else transposed(value)
        value = value if rows is None else rows
    items = list(map(values.plain, values.list_of(value, what)))
    if items and all(isinstance(item, int | float) for item in items):
        return list(_from_numbers(items, text))

    spans: list[object] = []
    for number, item in enumerate(items):
        if isinstance(item, Mapping):
            spans.append(_with_our_offsets(values.fields_of(item, "an interaction")))
        elif not isinstance(item, list | tuple):
            spans.append(item)
        elif len(item) == 3 and is_offset_pair(item[:2]) and (isinstance(item[2], str) or not text):
            spans.append(Fields(start=item[0], end=item[1], type=item[2]))
        elif is_offset_pair(item) and not _is_mask(item, text):
            spans.append(Fields(start=item[0], end=item[1]))
        else:
            own = (values.fields_of(each, "a span") for each in spans_in(item, text, what))
            spans += [Fields({"annotator": number, **each}) for each in own]
    return spans


def is_offset_pair(value: Sequence[object]) -> bool:
    return len(value) == 2 and all(isinstance(each, Real | None) or str(each).isdecimal() for each in value)


def _with_our_offsets(fields: Fields) -> Fields:
    """From names such as `start_offset` and `endIndex`."""
    for name in [name for name in fields if name not in KNOWN_FIELDS]:
        match = _OFFSET.fullmatch(name)
        if match:
            fields.setdefault(match[1].replace("begin", "start"), fields.pop(name))
    if "start" in fields and "label" in fields:
        fields.setdefault("type", fields.pop("label"))
    return fields


def of_words(numbers: Sequence[int], text: str) -> list[Fields]:
    """Words are what spaces part. Adjacent ones make one span."""
    words = [match.span() for match in re.finditer(r"\S+", text)]
    if numbers and numbers[-1] >= len(words):
        raise BadSpanError(f"word {numbers[-1]} is outside its text, which has {len(words)}. Words count from 0")
    return [Fields(start=words[run[0]][0], end=words[run[-1]][1]) for run in runs(list(numbers))]


def _is_mask(numbers: Sequence[object], text: str) -> bool:
    return all(number in (0, 1) for number in numbers) and (len(numbers) > 2 or len(numbers) == len(text.split()))


def _from_numbers(numbers: list, text: str) -> list[Fields]:
    if _is_mask(numbers, text):
        if len(numbers) != len(text.split()):
            raise BadSpanError(f"a mask has {len(numbers)} values for {len(text.split())} words. Give one for each")
        return of_words([place for place, is_marked in enumerate(numbers) if is_marked], text)
    if len(numbers) == 2 and numbers[1] != numbers[0] + 1:
        return [Fields(start=numbers[0], end=numbers[1])]
    if None in map(values.whole_number, numbers):
        raise ValueError("these numbers are no offsets. Scores for each word go under word_scores")
    return [Fields(start=run.start, end=run.stop) for run in runs(sorted(set(map(int, numbers))))]
