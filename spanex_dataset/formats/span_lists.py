"""A column of spans in any of its usual forms: objects, offset pairs, characters' numbers, or masks over the words."""

import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Real

from spanex_dataset.formats import values
from spanex_dataset.formats.fever import text_in
from spanex_dataset.formats.fields import KNOWN_FIELDS, LIST_FIELDS, PART_NAMES
from spanex_dataset.formats.frames import transposed
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.formats.values import Fields, Record
from spanex_dataset.segmentation import runs

_COLUMNS = {LIST_FIELDS[0]: 0} | {f"{name}_text": part for part in (0, 1) for name in PART_NAMES[part]}
_OFFSET = re.compile(r"(?:char_?|offset_?|answer_|span_)?(start|begin|end)(?:_?(?:offset|index|idx|char|pos))?")


def read_numbers(records: Sequence[Record], reading: Reading) -> None:
    """Turn masks and characters' numbers into spans. One list may fit several forms, so its whole column decides."""
    for name, part in _COLUMNS.items():
        cells = [(record, _number_lists(record.row[name])) for record in records if name in record.row]
        form = _form([numbers for _, lists in cells for numbers in lists])
        for record, lists in cells:
            if form and lists:
                given, record.row[name] = record.row[name], []
                with reading.at(record.place), reading.one_span():
                    record.row[name] = _in_form(given, form, text_in(record.row, part))


def spans_in(value: object, what: str) -> list[object]:
    """Each with `start` and `end`, and any `type`. A list within the list is one annotator's. All else stays."""
    if isinstance(value, Mapping):
        is_wrapper = len(value) == 1 and KNOWN_FIELDS.isdisjoint(value)
        rows = next(iter(value.values())) if is_wrapper else transposed(value)
        value = value if rows is None else rows
    items = list(map(values.plain, values.list_of(value, what)))
    spans: list[object] = []
    for number, item in enumerate([items] if len(items) == 2 and _are_numbers(items) else items):
        if isinstance(item, Mapping):
            spans.append(_with_our_offsets(values.fields_of(item, "an interaction")))
        elif not isinstance(item, list | tuple):
            spans.append(item)
        elif len(item) in (2, 3) and is_offset_pair(item[:2]):
            spans.append(Fields(zip(("start", "end", "type"), item, strict=False)))
        else:
            own = (values.fields_of(each, "a span") for each in spans_in(item, what))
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


def _are_numbers(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(each, int | float) for each in value)


def _number_lists(value: object) -> list[list]:
    items = values.plain(value)
    if not isinstance(items, list | tuple):
        return []
    return [list(items)] if _are_numbers(items) else [numbers for item in items for numbers in _number_lists(item)]


def _form(lists: Sequence[list]) -> Callable[[list, str], list[Fields]] | None:
    """None for offsets, which may have a class id after them."""
    if all({*each} <= {0, 1} for each in lists) and any(each != [0, 1] for each in lists):
        return _of_mask
    are_typed = all(len(each) == 3 for each in lists) and any(len(runs(each)) > 1 for each in lists)
    return None if are_typed or all(len(each) == 2 for each in lists) else _of_characters


def _in_form(value: object, form: Callable[[list, str], list[Fields]], text: str) -> list:
    items = values.list_of(value, "the spans")
    if _are_numbers(items):
        return form(items, text)
    return [_in_form(item, form, text) if _number_lists(item) else item for item in items]


def _of_mask(mask: list, text: str) -> list[Fields]:
    if len(mask) != len(text.split()):
        raise BadSpanError(f"a mask has {len(mask)} values for {len(text.split())} words. Give one for each")
    return of_words([place for place, is_marked in enumerate(mask) if is_marked], text)


def _of_characters(numbers: list, text: str) -> list[Fields]:
    if None in map(values.whole_number, numbers):
        raise ValueError("these numbers are no offsets. Scores for each word go under word_scores")
    return [Fields(start=run.start, end=run.stop) for run in runs(sorted(set(map(int, numbers))))]
