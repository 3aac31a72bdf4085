"""A span as it is given, by offsets or as a quote, placed in its text."""

from collections.abc import Iterator, Mapping
from itertools import islice

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.schema import Span
from spanex_dataset.segmentation import cuts_a_word, words_of


def span_of(value: object, text: str | None, part: str, reading: Reading, stated: object = None) -> Span | None:
    """A span given as `{start, end}`, `[start, end]` or its text."""
    if isinstance(value, Mapping):
        fields = values.fields_of(value, "a span")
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
        raise ValueError(f"there is a {part} span, {shown(value)}, but no {part}. {reading.second_text_advice()}")
    if isinstance(value, str):
        return _quoted(value, text, part, reading)
    offsets = list(islice(value, 3)) if values.is_ordered(value) else []
    if len(offsets) != 2:
        raise BadSpanError(f"the {part} span {shown(value)} must be {{start, end}}, [start, end] or its text")
    return offsets_of(values.plain(offsets[0]), values.plain(offsets[1]), stated, text, part)


def offsets_of(first: object, last: object, stated: object, text: str, part: str) -> Span:
    start, end = values.whole_number(first), values.whole_number(last)
    if start is None or end is None:
        raise BadSpanError(f"the {part} span {shown([first, last])} needs two whole numbers, start and end")
    if start > end:
        raise BadSpanError(f"the {part} span [{start}, {end}] is reversed. Put its start first")
    if start < 0 or end > len(text):
        raise BadSpanError(
            f"the {part} span [{start}, {end}] is outside its text, which has {len(text)} characters. "
            "Offsets count characters from 0, end exclusive"
        )
    if stated is None:
        if start == end:
            raise BadSpanError(f"the {part} span [{start}, {end}] is empty. The end is exclusive: add 1 to it")
    elif not reads_as(text[start:end], stated):
        raise BadSpanError(
            f"the {part} span [{start}, {end}] reads {shown(text[start:end])}, but its stated text is "
            f"{shown(stated)}. Correct one of them; offsets count characters, end exclusive"
        )
    return Span(start, end)


def reads_as(found: str, stated: object) -> bool:
    return str(stated).split() == found.split()


def _quoted(quote: str, text: str, part: str, reading: Reading) -> Span:
    """Its only occurrence; or, of several, the only one that is whole words."""
    found = list(islice(_occurrences(quote, text), 2))
    if not found:
        raise BadSpanError(f"{shown(quote)} is not in the {part}, {shown(text)}. Copy it exactly, or give [start, end]")
    whole = (span for span in _occurrences(quote, text) if not cuts_a_word(text, span))
    best = list(islice(whole, 2))
    if len(best or found) > 1:
        one, other = best or found
        raise BadSpanError(
            f"{shown(quote)} occurs more than once in the {part}, at {one.start} and {other.start}. "
            "Give [start, end] instead"
        )
    if not best:
        words = words_of(text)
        start, end = words.span(words.overlapping(found[0]))
        reading.remark(
            f"the quote {shown(quote)} is only part of a word, so all of {shown(text[start:end])} is scored.",
            "a quote inside a word",
        )
    return (best or found)[0]


def _occurrences(quote: str, text: str) -> Iterator[Span]:
    start = text.find(quote) if quote.strip() else -1
    while start >= 0:
        yield Span(start, start + len(quote))
        start = text.find(quote, start + 1)
