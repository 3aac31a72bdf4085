"""An instance's words, numbered through both parts."""

from dataclasses import dataclass

from spanex_dataset.schema import Instance, Interaction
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

    def sides(self, interaction: Interaction) -> list[range]:
        """The words that the interaction covers in each part, as the protocol has it."""
        if self.protocol == "authors":
            local = [words.inside(s) for words, s in zip(self.parts, interaction.spans_with_partner, strict=False)]
        else:
            local = [words.overlapping(s) for words, s in zip(self.parts, interaction.spans, strict=False)]
        return [self.positions(part)[run.start : run.stop] for part, run in enumerate(local)]

    def interaction(self, one: range, two: range, score: float) -> Interaction:
        """The scored pair of a run of words in Part 1 and a run in Part 2."""
        shift = len(self.parts[0])
        return Interaction(
            self.parts[0].span(one), self.parts[1].span(range(two.start - shift, two.stop - shift)), score=score
        )
