"""Chance: an explanation's runs of words, moved to like words elsewhere in their own texts.

People mark content words, side by side, and seldom a full stop. Words that are merely as many would differ from theirs
for a model that heeds nothing but that.
"""

from __future__ import annotations

import math
import random
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

from spanex_dataset.segmentation import Words, runs
from spanex_dataset.word_kinds import CONTENT
from spanex_metric.core.explanation import Explanation
from spanex_metric.core.likeness import Likeness
from spanex_metric.core.movers import AtOnce, InTurn, Mover, Moves, Sentences, Shares
from spanex_metric.core.ranking import LONG_RANKING, Ranking

if TYPE_CHECKING:  # The command reads the table of controls before it has any use for NumPy.
    from spanex_metric.core.game import Game

MATCHED = "matched"
DEFAULT_DRAWS, MAX_DRAWS = 8, 1000
_DRAWS_OF_A_LONG_RANKING = 2  # Each is the mean of many points, which take many words.


class Chance(NamedTuple):
    rankings: list[Ranking]
    is_nearest: bool  # A text had no like words, so these are only the nearest.


def matched_rankings(game: Game, explanation: Explanation, ranking: Ranking, draws: int) -> Chance:
    """At most `draws` of them. The first does not depend on `draws`."""
    is_whole = explanation.is_whole
    steps = [ranking.words] if is_whole else [ranking.words[start:stop] for start, stop in pairwise(ranking.sizes)]
    texts = [_Text(game, part) for part in range(len(game.layout.parts))]
    movers = [text.mover_of(steps, AtOnce if is_whole else InTurn) for text in texts]

    choices = list(chain.from_iterable(mover.choices for mover in movers))
    draws = min(draws, math.lcm(*choices))  # So each of a few places is taken equally often.
    if not is_whole and ranking.length > LONG_RANKING:
        draws = min(draws, _DRAWS_OF_A_LONG_RANKING)
    names = (explanation.explainer, explanation.annotator, explanation.type, explanation.level)
    rankings = []
    for shares in _spread(len(choices), draws, game.generator(MATCHED, *names)):
        moves: list[Moves] = []
        for text, mover in zip(texts, movers, strict=True):
            moves.append(text.in_positions(mover.moves(shares)))
            shares = shares[len(mover.choices) :]
        if is_whole and explanation.type == "synonym" and len(moves) > 1:
            moves[1] = _counterpart(game, *moves) or moves[1]
        rankings.append(_moved(steps, ranking.alternatives, moves[0] | moves[-1]))
    return Chance(rankings, any(mover.is_nearest for mover in movers))


def _spread(count: int, draws: int, generator: random.Random) -> list[Shares]:
    """A Latin hypercube: each run goes round its places in even steps, in an order of its own."""
    firsts = [generator.random() for _ in range(count)]
    by_draw: list[list[float]] = [[] for _ in range(draws)]
    for first in firsts:
        for shares, step in zip(by_draw, [0, *generator.sample(range(1, draws), draws - 1)], strict=True):
            shares.append((first + step / draws) % 1)
    return list(by_draw)


def _counterpart(game: Game, first: Moves, second: Moves) -> Moves | None:
    """The same words in the second text. Two halves of one match leave less amiss than the halves of two would."""
    drawn, instead = (list(chain.from_iterable(moves.values())) for moves in (first, second))
    if not len(drawn) == len(instead) == len(second):
        return None
    kinds, word = game.layout.kinds(), game.layout.word
    places = {word(position): position for position in game.layout.positions(1) if position in game.visible}
    same = [places.get(word(position), -1) for position in drawn]
    if -1 in same or set(same) <= second.keys() or len(set(same)) < len(same):
        return None

    def shape(positions: list[int]) -> tuple[list[int], list[int]]:
        return sorted(map(len, runs(sorted(positions)))), sorted(kinds[position] for position in positions)

    return {own: (new,) for own, new in zip(second, same, strict=True)} if shape(same) == shape(instead) else None


def _moved(steps: Sequence[Sequence[int]], alternatives: Sequence[Sequence[int]], moves: Moves) -> Ranking:
    def in_place_of(own: Sequence[int]) -> tuple[int, ...]:
        return tuple(chain.from_iterable(moves.get(word, ()) for word in own))

    moved = list(map(in_place_of, steps))
    sizes = (0, *accumulate(map(len, moved)))
    return Ranking(tuple(chain(*moved)), sizes, alternatives=tuple(map(in_place_of, alternatives)))


class _Text:
    """The words of one part that the model sees. A place is a word's number among them."""

    def __init__(self, game: Game, part: int) -> None:
        self._layout, self._part = game.layout, part
        self._positions = [position for position in game.layout.positions(part) if position in game.visible]
        self._places = {position: place for place, position in enumerate(self._positions)}
        self._letters, self._words = _likeness_of(
            game.layout.parts[part], game.layout.kinds(), game.layout.positions(part).start, tuple(self._positions)
        )

    def in_positions(self, moves: Moves) -> Moves:
        return {self._positions[own]: [self._positions[place] for place in new] for own, new in moves.items()}

    def mover_of(self, steps: Sequence[Sequence[int]], kind: type[AtOnce | InTurn]) -> Mover:
        own = [sorted(self._places[word] for word in words if word in self._places) for words in steps]
        return self._as_sentences(own, kind) or kind(self._words, list(chain.from_iterable(map(runs, own))))

    def _as_sentences(self, steps: Sequence[Sequence[int]], kind: type[AtOnce | InTurn]) -> Sentences | None:
        """If each step is some of the text's sentences, with or without the punctuation at their ends."""
        starts = [bisect_left(self._positions, each.start) for each in self._layout.sentences(self._part)]
        if len(starts) < 2 or not any(steps):
            return None
        sentences = [range(*ends) for ends in pairwise(sorted({*starts, len(self._positions)}))]
        starts, has_their_ends = [each.start for each in sentences], True
        marked: dict[int, int] = {}
        own: list[range] = []
        for places in map(set, steps):
            numbers = sorted({bisect_right(starts, place) - 1 for place in places})
            for number in numbers:
                inner = self._words.without_outer_punctuation(sentences[number]) or sentences[number]
                if number in marked or not places.issuperset(inner):
                    return None
                marked[number] = inner.start
                has_their_ends &= places.issuperset(sentences[number])
            own += runs(numbers)
        if kind is AtOnce and len(marked) == len(sentences):
            return None
        if not has_their_ends:
            sentences = list(map(self._words.without_outer_punctuation, sentences))
        sizes = [sum(self._letters[sentence.start : sentence.stop]) for sentence in sentences]
        return Sentences(kind(Likeness([CONTENT] * len(sizes), sizes), own), sentences, marked)


@lru_cache(maxsize=16)
def _likeness_of(
    words: Words, kinds: tuple[int, ...], shift: int, positions: tuple[int, ...]
) -> tuple[list[int], Likeness]:
    letters = [words.ends[position - shift] - words.starts[position - shift] for position in positions]
    return letters, Likeness([kinds[position] for position in positions], letters)
