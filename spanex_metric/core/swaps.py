"""Inputs with other words in the place of some spans."""

from typing import NamedTuple

from spanex_dataset.schema import Instance, Span


class Slots(NamedTuple):
    """An instance's texts, and a span in each."""

    texts: tuple[str, ...]
    spans: tuple[Span, ...]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(text[start:end] for text, (start, end) in zip(self.texts, self.spans, strict=True))


class Swap(NamedTuple):
    slots: Slots
    words: tuple[str, ...]  # For each slot.

    def made(self) -> Instance:
        texts = []
        for text, (start, end), words in zip(*self.slots, self.words, strict=True):
            texts.append(text[:start] + words + text[end:])
        premise, hypothesis = texts
        return Instance(premise, hypothesis)


class Crossing(NamedTuple):
    """What a pair is crossed with."""

    block: str
    donor: tuple[str, ...]
    host: Slots | None  # Where, if not in its own place.
