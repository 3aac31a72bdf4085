"""Which runs of a text are like a given one: as long, of the same make-up, and with about as many letters."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from spanex_dataset.word_kinds import CONTENT, PUNCTUATION

MakeUp = tuple[int, int]  # How many are punctuation, and how many content words.

_SPREAD_OF_SIZES = 1.4  # Times the root of a size: 3 letters for a word, and 15 for a sentence.


class Likeness:
    """Of one text's words, or its sentences. Each method gives the starts of other runs, in the text's order."""

    def __init__(self, kinds: Sequence[int], letters: Sequence[int]) -> None:
        self.kinds = kinds
        self._punctuation = [0, *accumulate(kind == PUNCTUATION for kind in kinds)]
        self._content = [0, *accumulate(kind == CONTENT for kind in kinds)]
        self._letters = [0, *accumulate(letters)]
        self._by_length: dict[int, dict[MakeUp, list[int]]] = {}
        self._by_size: dict[tuple[int, MakeUp, int], list[int]] = {}

    def __len__(self) -> int:
        return len(self.kinds)

    def like(self, run: range) -> list[int]:
        """With its own start among them, so that all runs of a group share one list."""
        key = len(run), self._make_up(run.start, len(run)), self._size(run.start, len(run))
        if key not in self._by_size:
            starts = self.same_make_up(run)
            sizes = [self._size(start, len(run)) for start in starts]
            least, most = _group_of(key[2], sorted(sizes))
            self._by_size[key] = [start for start, size in zip(starts, sizes, strict=True) if least <= size <= most]
        return self._by_size[key]

    def same_make_up(self, run: range) -> list[int]:
        return self._starts(len(run))[self._make_up(run.start, len(run))]

    def by_nearness(self, run: range) -> list[list[int]]:
        """Ever less like it. All have as much punctuation: a model may hang on a full stop, which has no like."""
        punctuation, content = self._make_up(run.start, len(run))
        by_distance: dict[int, list[int]] = defaultdict(list)
        for (their_punctuation, their_content), starts in self._starts(len(run)).items():
            if their_punctuation == punctuation and their_content != content:
                by_distance[abs(their_content - content)] += starts
        return [self.like(run), self.same_make_up(run), *(sorted(by_distance[each]) for each in sorted(by_distance))]

    def without_outer_punctuation(self, run: range) -> range:
        inner = [place for place in run if self.kinds[place] != PUNCTUATION]
        return range(inner[0], inner[-1] + 1) if inner else range(0)

    def _starts(self, length: int) -> dict[MakeUp, list[int]]:
        if length not in self._by_length:
            self._by_length[length] = defaultdict(list)
            for start in range(len(self) - length + 1):
                self._by_length[length][self._make_up(start, length)].append(start)
        return self._by_length[length]

    def _make_up(self, start: int, length: int) -> MakeUp:
        stop = start + length
        return self._punctuation[stop] - self._punctuation[start], self._content[stop] - self._content[start]

    def _size(self, start: int, length: int) -> int:
        return self._letters[start + length] - self._letters[start]


def _group_of(size: int, sizes: Sequence[int]) -> tuple[int, int]:
    """The ends of its group, when sorted sizes are split at their widest gaps into groups of two or more.

    Groups are fair where nearest neighbours would not be: the longest word is drawn as often as it is stood in for.
    """
    while sizes[-1] - sizes[0] > _SPREAD_OF_SIZES * math.sqrt(sizes[len(sizes) // 2]):
        cuts = [(sizes[cut] - sizes[cut - 1], min(cut, len(sizes) - cut), cut) for cut in range(2, len(sizes) - 1)]
        gap, _, cut = max(cuts, default=(0, 0, 0))
        if not gap:
            break
        sizes = sizes[:cut] if size < sizes[cut] else sizes[cut:]
    return sizes[0], sizes[-1]
