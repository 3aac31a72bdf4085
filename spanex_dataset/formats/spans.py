"""A span as it is given, by offsets or as a quote, placed in its text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import islice

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.columns import second_text_advice
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.schema import Span
from spanex_dataset.segmentation import cuts_a_word

IN_UNITS = "in_utf16_units"  # Set on the spans of a tool that runs in a browser.
_EMOJI = "\U00010000-\U0010ffff"


def span_of(value: object, text: str | None, part: str, reading: Reading, stated: object = None) -> Span | None:
    """A span given as `{start, end}`, `[start, end]` or its text."""
    in_units = False
    if isinstance(value, Mapping):
        fields = values.fields_of(value, "a span")
        in_units = fields.pop(IN_UNITS, False)
        stated = fields.pop("text", stated)
        if "start" in fields or "end" in fields:
            value = [fields.pop("start", None), fields.pop("end", None)]
        elif fields and stated is None:
            raise BadSpanError(f"the {part} span {shown(value)} needs start and end, or text")
        else:
            value = stated
        reading.left_over(fields)
    if value is None:
        return None
    if text is None:
        raise ValueError(f"there is a {part} span, {shown(value)}, but no {part}. {second_text_advice(reading)}")
    if isinstance(value, str):
        return _quoted(value, text, part)
    offsets = list(islice(value, 3)) if values.is_ordered(value) else []
    if len(offsets) != 2:
        raise BadSpanError(f"the {part} span {shown(value)} must be {{start, end}}, [start, end] or its text")
    return _offsets(values.plain(offsets[0]), values.plain(offsets[1]), stated, text, part, reading, in_units)


def _offsets(
    first: object, last: object, stated: object, text: str, part: str, reading: Reading, in_units: bool
) -> Span:
    start, end = values.whole_number(first), values.whole_number(last)
    if start is not None and last is None and isinstance(stated, str):  # As SQuAD has it.
        end = start + len(stated)
    if start is None or end is None:
        raise BadSpanError(f"the {part} span {shown([first, last])} needs two whole numbers, start and end")
    if start > end:
        raise BadSpanError(f"the {part} span [{start}, {end}] is reversed. Put its start first")
    given = Span(start, end)
    span = fitting(given, stated, text, reading, in_units=in_units) or given
    if span.start < 0 or span.end > len(text):
        raise BadSpanError(
            f"the {part} span [{start}, {end}] is outside its text, which has {len(text)} characters. "
            "Offsets count characters from 0, end exclusive"
        )
    found = text[span.start : span.end]
    if stated is None:
        if not found:
            raise BadSpanError(f"the {part} span [{start}, {end}] is empty. The end is exclusive: add 1 to it")
        is_cut = cuts_a_word(text, span) or found.isspace() or (reading.has_tokens and found != found.strip())
        reading.count_offsets(f"[{start}, {end}] reads {shown(found)}" if is_cut else None)
    elif not _reads_as(found, stated):
        raise BadSpanError(
            f"the {part} span [{start}, {end}] reads {shown(found)}, but its stated text is "
            f"{shown(stated)}. Correct one of them; offsets count characters, end exclusive"
        )
    return span


def fitting(given: Span, stated: object, text: str, reading: Reading, *, in_units: bool = False) -> Span | None:
    """A browser counts an emoji twice, and a table may count a line break so. Only the words can show it."""
    units = _EMOJI if (in_units or stated is not None) and not text.isascii() else ""
    breaks = "\n" if reading.has_crlf else ""
    likeliest = units if in_units else ""
    for doubled in dict.fromkeys([likeliest, "", units, breaks, units + breaks]):
        matches = re.finditer(f"[{doubled}]", text) if doubled else ()
        places = [match.start() + earlier for earlier, match in enumerate(matches)]
        span = Span(*(offset - bisect_left(places, offset) for offset in given))
        found = text[span.start : span.end]
        if not 0 <= span.start <= span.end <= len(text):
            continue
        if _reads_as(found, stated) if stated is not None else found == found.strip() and not cuts_a_word(text, span):
            return span
    return None


def _reads_as(found: str, stated: object) -> bool:
    """Label Studio drops a line break from the text that it states, or spells it out."""
    return "".join(found.split()) in ("".join(each.split()) for each in (str(stated), str(stated).replace("\\n", "")))


def _quoted(quote: str, text: str, part: str) -> Span:
    """Its only occurrence as whole words."""
    whole = list(islice((span for span in _occurrences(quote, text) if not cuts_a_word(text, span)), 2))
    if len(whole) > 1:
        places = f"at {whole[0].start} and {whole[1].start}"
        raise BadSpanError(f"{shown(quote)} occurs more than once in the {part}, {places}. Give [start, end] instead")
    if not whole:
        where = "is only part of a word in" if any(_occurrences(quote, text)) else "is not in"
        raise BadSpanError(f"{shown(quote)} {where} the {part}, {shown(text)}. Copy whole words, or give [start, end]")
    return whole[0]


def _occurrences(quote: str, text: str) -> Iterator[Span]:
    start = text.find(quote) if quote.strip() else -1
    while start >= 0:
        yield Span(start, start + len(quote))
        start = text.find(quote, start + 1)
