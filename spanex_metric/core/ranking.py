"""An explanation as a sequence of words, so that every point of a curve is a prefix of it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

Sides = Sequence[Sequence[int]]

ERASER_PERCENTS = (1, 5, 10, 20, 50)
LONG_RANKING, POINTS_OF_A_LONG_ONE = 100, 16


class Point(NamedTuple):
    """The first `size` words of a ranking. `k` is the number of interactions, or of words, that was asked for."""

    k: int
    size: int
    kept: tuple[int, ...] | None = None  # The words that are kept alone, if those are others.


@dataclass(frozen=True, slots=True)
class Ranking:
    """The words that the model sees, in order. The top k interactions cover the first `sizes[k]` of them."""

    words: tuple[int, ...]
    sizes: tuple[int, ...]
    # How many top interactions it takes to reach a word that truncation cut, if any does.
    first_cut: int | None = None
    # Sets of its words, of which any one would do as evidence.
    alternatives: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(cls, interactions: Iterable[Sides], visible: Set[int], cut: Set[int] = frozenset()) -> "Ranking":
        words: dict[int, None] = {}
        sizes, first_cut = [0], None
        for sides in interactions:
            for word in _alternating(sides):
                if word in visible:
                    words[word] = None
                if first_cut is None and word in cut:
                    first_cut = len(sizes)
            sizes.append(len(words))
        return cls(tuple(words), tuple(sizes), first_cut)

    @property
    def length(self) -> int:
        return len(self.sizes) - 1

    def top(self, k: int) -> Point:
        return Point(k, self.sizes[min(k, self.length)])

    def whole(self, k: int) -> list[Point]:
        """All is taken out, since any set that is left would do. Each set is kept alone."""
        return [Point(k, len(self.words), kept) for kept in self.alternatives] or [Point(k, len(self.words))]

    def first_words(self, count: int) -> Point:
        return Point(count, min(count, len(self.words)))

    def interactions_for(self, word_count: int) -> int:
        return min(bisect_left(self.sizes, word_count), self.length)

    def is_cut(self, k: int) -> bool:
        return self.first_cut is not None and self.first_cut <= k


def share_of(total: int, percent: int) -> int:
    """Rounded up, in whole numbers: 0.1 * 30 is above 3 as a float."""
    return -(-total * percent // 100)


def bounded_ks(length: int) -> Sequence[int]:
    """Every k; or, of a long ranking, the middles of equal stretches, whose mean is close to that of all."""
    if length <= LONG_RANKING:
        return range(1, length + 1)
    return [1 + (2 * step + 1) * length // (2 * POINTS_OF_A_LONG_ONE) for step in range(POINTS_OF_A_LONG_ONE)]


def eraser_sizes(words: int) -> list[int]:
    return [share_of(words, percent) for percent in ERASER_PERCENTS]


def _alternating(sides: Sides) -> Iterator[int]:
    """A word from each side in turn, so that a word budget can end inside a pair and still take from both."""
    for words in zip_longest(*sides):
        for word in words:
            if word is not None:
                yield word
