"""An instance's words, numbered through both parts."""

from collections.abc import Iterable
from dataclasses import dataclass

from spanex_dataset.schema import Instance, Interaction, Span
from spanex_dataset.segmentation import Words, english_words, is_unspaced, words_of


@dataclass(frozen=True, slots=True)
class Layout:
    parts: tuple[Words, ...]
    protocol: str
    _positions: tuple[range, range]

    @classmethod
    def of(cls, instance: Instance, protocol: str = "text") -> "Layout":
        # The authors' evaluator keeps a Chinese name in an English text whole.
        keeps_names = protocol == "authors" and not any(map(is_unspaced, instance.texts))
        parts = tuple(map(english_words if keeps_names else words_of, instance.texts))
        first = len(parts[0])
        return cls(parts, protocol, (range(first), range(first, sum(map(len, parts)))))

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

    def by_part(self, positions: Iterable[int]) -> list[list[int]]:
        """Those in Part 1 and those in Part 2, each in order."""
        parts: list[list[int]] = [[], []]
        for position in sorted(positions):
            parts[self.part_of(position)].append(position)
        return parts

    def sides(self, interaction: Interaction) -> list[range]:
        """The words that the interaction covers in each part, as the protocol has it."""
        sides, is_authors = [], self.protocol == "authors"
        spans = interaction.spans_with_partner if is_authors else interaction.spans
        for words, positions, span in zip(self.parts, self._positions, spans, strict=False):
            run = words.inside(span) if is_authors else words.overlapping(span)
            sides.append(positions[run.start : run.stop])
        return sides

    def span(self, run: range) -> Span:
        """A run of words as offsets in its own part."""
        part = self.part_of(run.start)
        shift = self.positions(part).start
        return self.parts[part].span(range(run.start - shift, run.stop - shift))

    def interaction(self, one: range, two: range, score: float) -> Interaction:
        """The scored pair of a run of words in Part 1 and a run in Part 2."""
        return Interaction(self.span(one), self.span(two), score=score)
