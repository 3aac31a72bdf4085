"""On a long text: halve the most telling stretch again and again, down to sentences and then to words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from spanex_metric.core.game import Game
from spanex_metric.explainers.search.trials import log_odds

_FIRST_STRETCHES = 8  # Where the text has no windows.
_SENTENCES_SHARE = 0.75  # Of the budget. The words within the best sentences get the rest.
_AT_A_TIME = 2


class _Stretches:
    """A stretch's gain is the target's log-odds with only its words, less that without them."""

    def __init__(self, game: Game, target: int) -> None:
        self._game, self._target = game, target
        self.words = sorted(game.visible)
        self.gains: dict[range, float] = {}  # Of the stretches that make up the text now, by their places in `words`.

    def add(self, stretches: Sequence[range]) -> None:
        marked = self._game.marked(self.words[each.start : each.stop] for each in stretches)
        without, only = (each[:, self._target] for each in self._game.without_and_only(marked))
        self.gains.update(zip(stretches, (log_odds(only) - log_odds(without)).tolist(), strict=True))

    def refine(self, cuts: Sequence[int], budget: float) -> None:
        """Halves at these `cuts` alone, until the budget is spent."""

        def cuts_in(stretch: range) -> Sequence[int]:
            return cuts[bisect_right(cuts, stretch.start) : bisect_left(cuts, stretch.stop)]

        while True:
            affordable = min(_AT_A_TIME, int(budget - self._game.passes) // self._cost_of_halving)
            chosen = sorted(filter(cuts_in, self.gains), key=self.gains.__getitem__, reverse=True)[: max(0, affordable)]
            if not chosen:
                return
            halves = []
            for stretch in chosen:
                inner = cuts_in(stretch)
                halves += [range(stretch.start, inner[len(inner) // 2]), range(inner[len(inner) // 2], stretch.stop)]
                del self.gains[stretch]
            self.add(halves)

    def by_word(self) -> np.ndarray:
        gains = np.zeros(len(self.words))
        for stretch, gain in self.gains.items():
            gains[stretch.start : stretch.stop] = gain
        return gains

    @property
    def _cost_of_halving(self) -> int:
        """At most. A stretch of the second text is in every window."""
        has_a_second = self.words[-1] >= len(self._game.layout.parts[0])
        return 4 * len(self._game.reader.windows) if has_a_second else 4


def order_of_words(game: Game, target: int, budget: int) -> list[int]:
    """The best first: by its sentence, and then by its own stretch of that."""
    stretches = _Stretches(game, target)

    def places(positions: Sequence[int]) -> list[int]:
        return sorted({0, *(bisect_left(stretches.words, position) for position in positions), len(stretches.words)})

    count, second = len(stretches.words), game.layout.positions(1).start
    sentences = places([each.start for part in (0, 1) for each in game.layout.sentences(part)])
    if len(game.reader.windows) > 1:  # A whole window costs no pass, with or without it.
        firsts = places([*game.reader.first_units(), second])
    else:
        ends = sentences if len(sentences) > 2 else range(count + 1)
        parts = max(2, min(_FIRST_STRETCHES, budget // 8))
        firsts = sorted({ends[step * (len(ends) - 1) // parts] for step in range(parts + 1)})
    stretches.add([range(*ends) for ends in pairwise(firsts)])

    stretches.refine(sentences, budget * (_SENTENCES_SHARE if len(sentences) <= count else 1))
    by_sentence = stretches.by_word()
    stretches.refine(range(count), budget)
    return [stretches.words[place] for place in np.lexsort((-stretches.by_word(), -by_sentence))]
