"""Inputs with other words in the place of some spans."""

from collections.abc import Sequence
from typing import NamedTuple

from spanex_dataset.schema import Instance, PromptFields, Span
from spanex_metric.core.layout import Layout


class Slots(NamedTuple):
    """An instance's texts, and spans in them that do not overlap."""

    texts: tuple[str, ...]
    parts: tuple[int, ...]
    spans: tuple[Span, ...]
    prompt_fields: PromptFields = ()

    @classmethod
    def of(cls, layout: Layout, runs: Sequence[range]) -> "Slots":
        parts = tuple(layout.part_of(run.start) for run in runs)
        return cls(
            tuple(words.text for words in layout.parts), parts, tuple(map(layout.span, runs)), layout.prompt_fields
        )

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.texts[part][start:end] for part, (start, end) in zip(self.parts, self.spans, strict=True))

    def instance(self, texts: Sequence[str]) -> Instance:
        return Instance(texts[0], texts[1] if len(texts) > 1 else None, prompt_fields=self.prompt_fields)


class Swap(NamedTuple):
    slots: Slots
    words: tuple[str, ...]  # For each slot.

    def made(self, starts: Sequence[int] = (0,)) -> list[Instance]:
        """One for each window, which begins at one of these `starts` in the first text as it was."""
        texts, starts = list(self.slots.texts), list(starts)
        for part, (start, end), words in sorted(
            zip(self.slots.parts, self.slots.spans, self.words, strict=True), reverse=True
        ):
            texts[part] = texts[part][:start] + words + texts[part][end:]
            if part == 0:
                starts = [each if each <= start else max(each, end) + len(words) - (end - start) for each in starts]
        if len(starts) == 1:
            return [self.slots.instance(texts)]
        pieces = (texts[0][start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True))
        return [self.slots.instance([piece, *texts[1:]]) for piece in pieces if piece]


class Crossing(NamedTuple):
    """What a pair is crossed with."""

    block: str
    donor: tuple[str, ...]
    host: Slots | None  # Where, if not in its own place.
