"""Size-matched chance: random rankings with as many words in each part as a given one has, at every length.

Each interaction's new words become a run of the words still free. Runs wrap around, or the middle of a text would be
drawn more often than its ends.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING, NamedTuple

from spanex_metric.core.explanation import Explanation
from spanex_metric.core.ranking import Ranking

if TYPE_CHECKING:  # The command reads the table of controls before it has any use for NumPy.
    from spanex_metric.core.game import Game

MATCHED = "matched"
DEFAULT_DRAWS, MAX_DRAWS = 8, 1000

Starts = Sequence[int]  # Where each run starts, among the words that are free for it.
WordSets = tuple[frozenset[int], ...]


class _WordRun(NamedTuple):
    part: int
    length: int
    free: int


def matched_rankings(
    game: Game, explanation: Explanation, ranking: Ranking, sizes: Collection[int], draws: int
) -> list[Ranking]:
    """At most `draws` of them, which will be cut at these `sizes`. The first does not depend on `draws`."""
    names = (explanation.explainer, explanation.annotator, explanation.type, explanation.level)
    generator = game.generator(MATCHED, *names)
    placer = _Placer(game, ranking)
    first = _random_starts(placer.runs, generator)
    every = _every_outcome(placer, first, sorted(sizes), draws)
    return every or [placer.ranking_at(starts) for starts in _spread(placer.runs, first, draws, generator)]


class _Placer:
    """Puts a ranking's runs of words elsewhere."""

    def __init__(self, game: Game, ranking: Ranking) -> None:
        self._visible, self._sizes = game.layout.by_part(game.visible), ranking.sizes
        self._parts = [game.layout.part_of(word) for word in ranking.words]
        self.runs: list[_WordRun] = []
        free = list(map(len, self._visible))
        for start, stop in pairwise(ranking.sizes):
            for part, length in sorted(Counter(self._parts[start:stop]).items()):
                self.runs.append(_WordRun(part, length, free[part]))
                free[part] -= length

    def ranking_at(self, starts: Starts) -> Ranking:
        free = list(self._visible)
        drawn: list[list[int]] = [[], []]
        for run, start in zip(self.runs, starts, strict=True):
            words, end = free[run.part], start + run.length
            wrapped = max(0, end - run.free)
            drawn[run.part] += words[start:end] + words[:wrapped]
            free[run.part] = words[wrapped:start] + words[end:]
        in_turn = list(map(iter, drawn))
        return Ranking(tuple(next(in_turn[part]) for part in self._parts), self._sizes)


def _random_starts(runs: Sequence[_WordRun], generator: random.Random) -> Starts:
    """Each start is counted from where the part's last run ended. Stored results rest on these very draws."""
    starts, last_end = [], [0, 0]
    for run in runs:
        start = (last_end[run.part] + generator.randrange(run.free)) % run.free
        last_end[run.part] = start if start + run.length < run.free else 0
        starts.append(start)
    return starts


def _spread(runs: Sequence[_WordRun], first: Starts, draws: int, generator: random.Random) -> Iterator[Starts]:
    """A Latin hypercube: each run goes round its text in even steps, in an order of its own."""
    orders = [[0, *generator.sample(range(1, draws), draws - 1)] for _ in runs]
    for draw in range(draws):
        starts = []
        for run, start, order in zip(runs, first, orders, strict=True):
            starts.append((start + order[draw] * run.free // draws) % run.free)
        yield starts


def _every_outcome(placer: _Placer, first: Starts, sizes: Sequence[int], draws: int) -> list[Ranking]:
    """Rankings whose plain mean is exactly that of all placements; none if that takes more than `draws`."""
    if math.prod(run.free for run in placer.runs) > MAX_DRAWS:
        return []

    def word_sets(ranking: Ranking) -> WordSets:
        return tuple(frozenset(ranking.words[:size]) for size in sizes)

    first_ranking = placer.ranking_at(first)
    examples = {word_sets(first_ranking): first_ranking}
    counts: Counter[WordSets] = Counter()
    for starts in product(*(range(run.free) for run in placer.runs)):
        ranking = placer.ranking_at(starts)
        outcome = word_sets(ranking)
        examples.setdefault(outcome, ranking)
        counts[outcome] += 1
        if len(examples) > draws:
            return []

    rankings, common = [], math.gcd(*counts.values())
    for outcome, ranking in examples.items():
        rankings += [ranking] * (counts[outcome] // common)
    return rankings if len(rankings) <= draws else []
