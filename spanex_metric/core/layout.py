"""An instance's words, or other units, numbered through both parts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from spanex_dataset.documents import sentences_of
from spanex_dataset.schema import PARTS, Instance, Interaction, PromptFields, Span
from spanex_dataset.segmentation import Words, english_words, is_unspaced, words_of
from spanex_dataset.word_kinds import CONTENT, kinds_of

UNITS = WORD, SENTENCE = "word", "sentence"


@dataclass(frozen=True, slots=True)
class Layout:
    """That of `units` stands in for words everywhere: with sentences as units, each "word" is a sentence."""

    parts: tuple[Words, ...]
    protocol: str
    _positions: tuple[range, range]
    _instance: Instance | None = None
    unit: str = WORD

    @classmethod
    def of(cls, instance: Instance, protocol: str = "text") -> "Layout":
        """All its words."""
        # The authors' evaluator keeps a Chinese name in an English text whole.
        keeps_names = protocol == "authors" and not any(map(is_unspaced, instance.texts))
        parts = tuple(map(english_words if keeps_names else words_of, instance.texts))
        return cls(parts, protocol, _numbered(parts), instance)

    @property
    def prompt_fields(self) -> PromptFields:
        return self._instance.prompt_fields if self._instance else ()

    @property
    def fixed(self) -> str | None:
        return self._instance.fixed if self._instance else None

    def with_parts(self, *parts: Words) -> "Layout":
        return replace(self, parts=parts, _positions=_numbered(parts))

    def units(self, unit: str) -> "Layout":
        """What can be perturbed. A fixed part has none."""
        instance, parts = self._instance, list(self.parts)
        if instance is None or (unit == WORD and instance.fixed not in PARTS):
            return self
        for part, words in enumerate(self.parts):
            if instance.fixed == PARTS[part]:
                parts[part] = Words(words.text, (), ())
            elif unit == SENTENCE:
                spans = [span for span in sentences_of(instance, part) if span.start < span.end]
                parts[part] = Words(words.text, tuple(span.start for span in spans), tuple(span.end for span in spans))
        return replace(self.with_parts(*parts), unit=unit)

    def __len__(self) -> int:
        return self._positions[1].stop

    def positions(self, part: int) -> range:
        return self._positions[part]

    def part_of(self, position: int) -> int:
        return int(position >= self._positions[1].start)

    def word(self, position: int) -> str:
        part = self.part_of(position)
        words, place = self.parts[part], position - self._positions[part].start
        return words.text[words.starts[place] : words.ends[place]]

    def kinds(self) -> tuple[int, ...]:
        """Of each, whether it is punctuation, a function word or content."""
        if self.unit == SENTENCE:
            return (CONTENT,) * len(self)
        return kinds_of(self.parts)

    def sentences(self, part: int) -> list[range]:
        spans = sentences_of(self._instance, part) if self._instance and part < len(self.parts) else []
        return list(filter(None, (self.covering(part, span) for span in spans)))

    def covering(self, part: int, span: Span | None) -> range:
        run = self.parts[part].overlapping(span)
        return self._positions[part][run.start : run.stop]

    def by_part(self, positions: Iterable[int]) -> list[list[int]]:
        """Those in Part 1 and those in Part 2, each in order."""
        parts: list[list[int]] = [[], []]
        for position in sorted(positions):
            parts[self.part_of(position)].append(position)
        return parts

    def sides(self, interaction: Interaction) -> list[range]:
        """The words that it covers in each part, as the protocol has it; and last, those of any second span."""
        sides, is_authors = [], self.protocol == "authors"
        spans = interaction.spans_with_partner if is_authors else interaction.spans
        for words, positions, span in zip(self.parts, self._positions, spans, strict=False):
            run = words.inside(span) if is_authors else words.overlapping(span)
            sides.append(positions[run.start : run.stop])
        if interaction.second:
            sides.append(self.covering(int(interaction.premise is None), interaction.second))
        return sides

    def span(self, run: range) -> Span:
        """A run of words as offsets in its own part."""
        part = self.part_of(run.start)
        shift = self.positions(part).start
        return self.parts[part].span(range(run.start - shift, run.stop - shift))

    def one_sided(self, run: range, score: float) -> Interaction:
        span = self.span(run)
        return Interaction(None, span, score=score) if self.part_of(run.start) else Interaction(span, score=score)

    def interaction(self, one: range, two: range, score: float) -> Interaction:
        """The scored pair of two runs of words, of which the first comes first."""
        if self.part_of(one.start) == self.part_of(two.start):
            return replace(self.one_sided(one, score), second=self.span(two))
        return Interaction(self.span(one), self.span(two), score=score)


def _numbered(parts: tuple[Words, ...]) -> tuple[range, range]:
    return range(len(parts[0])), range(len(parts[0]), sum(map(len, parts)))
