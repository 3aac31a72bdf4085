"""On a long text: halve the most telling stretch again and again, down to sentences and then to words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from spanex_metric.core.game import Game
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.search.trials import log_odds

_FIRST_STRETCHES = 8  # Where the text has no windows.
_SENTENCES_SHARE = 0.75  # Of the budget that those leave. The words within the best sentences get the rest.
_COST_OF_HALVING = 4


class _Stretches:
    """A stretch's gain is the target's log-odds with only its words of its text, less that without them.

    The other text stays. Of a first text in windows only the best does, so that a pass is all that a question costs.
    """

    def __init__(self, game: Game, target: int) -> None:
        self._game, self._target = game, target
        self.words = sorted(game.visible)
        self.second = bisect_left(self.words, game.layout.positions(1).start)  # The place where that text begins.
        self.gains: dict[range, float] = {}  # Of the stretches that make up the text now, by their places in `words`.
        self.context = range(self.second)  # What stays of the first text, beside a stretch of the second.

    def add(self, stretches: Sequence[range]) -> None:
        first, second = range(self.second), range(self.second, len(self.words))
        without, only = [], []
        for stretch in stretches:
            own, other = (first, second) if stretch.start < self.second else (second, self.context)
            without.append(self._at(other, range(own.start, stretch.start), range(stretch.stop, own.stop)))
            only.append(self._at(other, stretch))
        answers = self._game.without_and_only(~self._game.marked(without), self._game.marked(only))
        odds_without, odds_with = (log_odds(each[:, self._target]) for each in answers)
        self.gains.update(zip(stretches, (odds_with - odds_without).tolist(), strict=True))

    def refine(self, cuts: Sequence[int], budget: float) -> None:
        """Halves at these `cuts` alone, until the budget is spent."""

        def cuts_in(stretch: range) -> Sequence[int]:
            return cuts[bisect_right(cuts, stretch.start) : bisect_left(cuts, stretch.stop)]

        while self._game.passes + _COST_OF_HALVING <= budget and any(map(cuts_in, self.gains)):
            best = max(filter(cuts_in, self.gains), key=self.gains.__getitem__)
            middle = cuts_in(best)[len(cuts_in(best)) // 2]
            del self.gains[best]
            self.add([range(best.start, middle), range(middle, best.stop)])

    def best(self) -> range:
        return max(self.gains, key=self.gains.__getitem__)

    def by_word(self) -> np.ndarray:
        gains = np.zeros(len(self.words))
        for stretch, gain in self.gains.items():
            gains[stretch.start : stretch.stop] = gain
        return gains

    def _at(self, *places: range) -> list[int]:
        return [word for each in places for word in self.words[each.start : each.stop]]


def find(game: Game, target: int, budget: int) -> Found:
    """The best first: by its sentence, and then by its own stretch of that."""
    stretches = _Stretches(game, target)
    count, second = len(stretches.words), stretches.second

    def places(positions: Iterable[int]) -> list[int]:
        return sorted({0, second, count, *(bisect_left(stretches.words, position) for position in positions)})

    sentences = places(each.start for part in (0, 1) for each in game.layout.sentences(part))
    if len(game.reader.windows) > 1:  # A whole window costs no pass, with or without it.
        stretches.add([range(*ends) for ends in pairwise(places(game.reader.first_units())) if ends[0] < second])
        stretches.context = stretches.best()
        stretches.add([range(second, count)] if second < count else [])
    else:
        ends = sentences if len(sentences) > 3 else range(count + 1)
        parts = max(2, min(_FIRST_STRETCHES, budget // 8))
        firsts = sorted({second, *(ends[step * (len(ends) - 1) // parts] for step in range(parts + 1))})
        stretches.add([range(*ends) for ends in pairwise(firsts)])

    share = _SENTENCES_SHARE if len(sentences) <= count else 1
    stretches.refine(sentences, game.passes + share * (budget - game.passes))
    by_sentence = stretches.by_word()
    stretches.refine(range(count), budget)
    order = np.lexsort((-stretches.by_word(), -by_sentence))
    best = next(each for each in stretches.gains if order[0] in each)
    return Found.of_words(game, 1 / (1 + np.argsort(order)))._replace(in_pieces=len(best) > 1)
