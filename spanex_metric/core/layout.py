"""An instance's words, numbered through both parts."""

from collections.abc import Iterable
from dataclasses import dataclass

from spanex_dataset.schema import Instance, Interaction, Span
from spanex_dataset.segmentation import Words, words_of


@dataclass(frozen=True, slots=True)
class Layout:
    parts: tuple[Words, ...]
    protocol: str

    @classmethod
    def of(cls, instance: Instance, protocol: str = "text") -> "Layout":
        return cls(tuple(map(words_of, instance.texts)), protocol)

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def positions(self, part: int) -> range:
        first = len(self.parts[0]) if part else 0
        return range(first, first + len(self.parts[part]))

    def part_of(self, position: int) -> int:
        return int(position >= len(self.parts[0]))

    def by_part(self, positions: Iterable[int]) -> list[list[int]]:
        """Those in Part 1 and those in Part 2, each in order."""
        parts: list[list[int]] = [[], []]
        for position in sorted(positions):
            parts[self.part_of(position)].append(position)
        return parts

    def sides(self, interaction: Interaction) -> list[range]:
        """The words that the interaction covers in each part, as the protocol has it."""
        sides = []
        for part, words in enumerate(self.parts):
            if self.protocol == "authors":
                run = words.inside(interaction.spans_with_partner[part])
            else:
                run = words.overlapping(interaction.spans[part])
            sides.append(self.positions(part)[run.start : run.stop])
        return sides

    def span(self, run: range) -> Span:
        """A run of words as offsets in its own part."""
        part = self.part_of(run.start)
        shift = self.positions(part).start
        return self.parts[part].span(range(run.start - shift, run.stop - shift))

    def interaction(self, one: range, two: range, score: float) -> Interaction:
        """The scored pair of a run of words in Part 1 and a run in Part 2."""
        return Interaction(self.span(one), self.span(two), score=score)
