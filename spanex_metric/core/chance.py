"""Chance: an explanation's runs of words, moved to like words elsewhere in their own texts.

People mark content words, side by side, and seldom a full stop. Words that are merely as many would differ from theirs
for a model that heeds nothing but that.
"""

from __future__ import annotations

import math
import random
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

from spanex_dataset.segmentation import runs, sentences_of, words_of
from spanex_dataset.word_kinds import CONTENT, PUNCTUATION, kinds_of
from spanex_metric.core.explanation import Explanation
from spanex_metric.core.likeness import Likeness
from spanex_metric.core.ranking import Ranking

if TYPE_CHECKING:  # The command reads the table of controls before it has any use for NumPy.
    from spanex_metric.core.game import Game

MATCHED = "matched"
DEFAULT_DRAWS, MAX_DRAWS = 8, 1000

Shares = Sequence[float]  # For each run, how far round its possible places it goes, from 0 to 1.


class Chance(NamedTuple):
    rankings: list[Ranking]
    is_nearest: bool  # A text had no like words, so these are only the nearest.


def matched_rankings(game: Game, explanation: Explanation, ranking: Ranking, draws: int) -> Chance:
    """At most `draws` of them. The first does not depend on `draws`."""
    is_whole = explanation.is_whole
    steps = [ranking.words] if is_whole else [ranking.words[start:stop] for start, stop in pairwise(ranking.sizes)]
    texts = [_Text(game, part) for part in range(len(game.layout.parts))]
    movers = [text.mover_of(steps[0]) if is_whole else _InTurn(text.words, text.runs_of(steps)) for text in texts]

    choices = list(chain.from_iterable(mover.choices for mover in movers))
    draws = min(draws, math.lcm(*choices))  # So each of a few places is taken equally often.
    names = (explanation.explainer, explanation.annotator, explanation.type, explanation.level)
    rankings = []
    for shares in _spread(len(choices), draws, game.generator(MATCHED, *names)):
        drawn = []
        for text, mover in zip(texts, movers, strict=True):
            drawn.append([text.positions[place] for place in mover.places(shares)])
            shares = shares[len(mover.choices) :]
        if is_whole and explanation.type == "synonym":
            drawn[-1] = _counterpart(game, drawn, ranking) or drawn[-1]
        rankings.append(_as_one(drawn) if is_whole else _in_order_of(drawn, ranking, game))
    return Chance(rankings, any(mover.is_nearest for mover in movers))


def _spread(count: int, draws: int, generator: random.Random) -> list[Shares]:
    """A Latin hypercube: each run goes round its places in even steps, in an order of its own."""
    firsts = [generator.random() for _ in range(count)]
    by_draw: list[list[float]] = [[] for _ in range(draws)]
    for first in firsts:
        for shares, step in zip(by_draw, [0, *generator.sample(range(1, draws), draws - 1)], strict=True):
            shares.append((first + step / draws) % 1)
    return list(by_draw)


def _counterpart(game: Game, drawn: Sequence[list[int]], own: Ranking) -> list[int] | None:
    """The same words in the second text. Two halves of one match leave less amiss than the halves of two would."""
    if len(drawn) == 1 or len(drawn[0]) != len(drawn[1]):
        return None
    kinds, word = kinds_of(game.case.instance.texts), game.layout.word
    places = {word(position): position for position in game.layout.positions(1) if position in game.visible}
    same = [places.get(word(position), -1) for position in drawn[0]]
    if -1 in same or set(same) <= set(own.words):
        return None

    def shape(positions: list[int]) -> tuple[list[int], list[int]]:
        return sorted(map(len, runs(sorted(positions)))), sorted(kinds[position] for position in positions)

    return same if len(set(same)) == len(same) and shape(same) == shape(drawn[1]) else None


def _as_one(by_part: Sequence[list[int]]) -> Ranking:
    words = tuple(chain.from_iterable(by_part))
    return Ranking(words, (0, len(words)))


def _in_order_of(by_part: Sequence[list[int]], ranking: Ranking, game: Game) -> Ranking:
    in_turn = list(map(iter, by_part))
    return Ranking(tuple(next(in_turn[game.layout.part_of(word)]) for word in ranking.words), ranking.sizes)


class _Text:
    """The words of one part that the model sees. A place is a word's number among them."""

    def __init__(self, game: Game, part: int) -> None:
        everything = game.layout.positions(part)
        self.positions = [position for position in everything if position in game.visible]
        self._places = {position: place for place, position in enumerate(self.positions)}
        self._text, self._shift = game.layout.parts[part].text, everything.start
        self._letters, self.words = _likeness_of(game.case.instance.texts, tuple(self.positions))

    def runs_of(self, steps: Sequence[Sequence[int]]) -> list[range]:
        found = []
        for words in steps:
            found += runs(sorted(self._places[word] for word in words if word in self._places))
        return found

    def mover_of(self, words: Sequence[int]) -> _AtOnce | _Sentences:
        own = self.runs_of([words])
        return self._as_sentences(own) or _AtOnce(self.words, own)

    def _as_sentences(self, own: Sequence[range]) -> _Sentences | None:
        """If the runs are some of the text's sentences, with or without the punctuation at their ends."""
        if PUNCTUATION not in self.words.kinds[:-1] or not own:
            return None
        starts = {bisect_left(self.positions, self._shift + each.start) for each in sentences_of(self._text)}
        sentences = [range(*ends) for ends in pairwise(sorted({*starts, len(self.positions)}))]
        marked, chosen, has_their_ends = set(chain(*own)), [], True
        for number, sentence in enumerate(sentences):
            if not marked.isdisjoint(sentence):
                inner = self.words.without_outer_punctuation(sentence)
                if not (inner and marked.issuperset(inner)):
                    return None
                chosen.append(number)
                has_their_ends &= marked.issuperset(sentence)
        if len(chosen) == len(sentences):
            return None
        if not has_their_ends:
            sentences = list(map(self.words.without_outer_punctuation, sentences))
        sizes = [sum(self._letters[sentence.start : sentence.stop]) for sentence in sentences]
        return _Sentences(_AtOnce(Likeness([CONTENT] * len(sizes), sizes), runs(chosen)), sentences)


@lru_cache(maxsize=16)
def _likeness_of(texts: tuple[str, ...], positions: tuple[int, ...]) -> tuple[list[int], Likeness]:
    words, kinds = list(chain.from_iterable(words_of(text).strings() for text in texts)), kinds_of(texts)
    letters = [len(words[position]) for position in positions]
    return letters, Likeness([kinds[position] for position in positions], letters)


class _AtOnce:
    """Moves each run of an unranked explanation once, to a place where it touches no other."""

    def __init__(self, text: Likeness, own: Sequence[range]) -> None:
        self._staying: list[int] = []
        self._runs, self._tiers = list(own), [[text.like(run), text.same_make_up(run)] for run in own]
        self.choices, self.is_nearest = self._choices(), False
        if max(self.choices, default=1) == 0:  # The control must not be the explanation itself.
            self._runs = list(filter(None, map(text.without_outer_punctuation, own)))
            self._staying = sorted(set(chain(*own)).difference(*self._runs))
            self._tiers = list(map(text.by_nearness, self._runs))
            self.choices = self._choices()
            self.is_nearest = any(self.choices)
        self.choices = [max(1, count) for count in self.choices]

    def places(self, shares: Shares) -> list[int]:
        placed = list(self._runs)
        for number, share in enumerate(shares[: len(placed)]):
            starts = self._free_starts(number, placed)
            if starts:
                start = starts[int(share * len(starts))]
                placed[number] = range(start, start + len(placed[number]))
        return [*chain(*placed), *self._staying]

    def _choices(self) -> list[int]:
        return [len(self._free_starts(number, self._runs)) for number in range(len(self._runs))]

    def _free_starts(self, number: int, placed: Sequence[range]) -> list[int]:
        own = placed[number]
        barred = {own.start}
        for other in (*placed[:number], *placed[number + 1 :]):
            barred.update(range(other.start - len(own), other.stop + 1))
        for place in self._staying:
            barred.update(range(place - len(own) + 1, place + 1))
        for tier in self._tiers[number]:
            starts = [start for start in tier if start not in barred]
            if starts:
                return starts
        return []


class _Sentences:
    """Whole sentences are set against whole sentences, so the number of words is only about the same."""

    def __init__(self, mover: _AtOnce, sentences: Sequence[range]) -> None:
        self._mover, self._sentences = mover, sentences
        self.choices, self.is_nearest = mover.choices, mover.is_nearest

    def places(self, shares: Shares) -> list[int]:
        return list(chain.from_iterable(self._sentences[number] for number in self._mover.places(shares)))


class _InTurn:
    """Gives each run of a ranking a place among the words that the better ones have left."""

    def __init__(self, text: Likeness, own: Sequence[range]) -> None:
        self._text, self._runs = text, own
        self.choices = [max(1, len(self._starts(run)) - 1) for run in own]
        self.is_nearest = bool(own) and len(text.like(own[0])) == 1 < len(self._starts(own[0]))

    def places(self, shares: Shares) -> list[int]:
        taken = bytearray(len(self._text))
        places: list[int] = []
        for run, share in zip(self._runs, shares, strict=False):
            start = self._free_start(run, share, taken)
            for piece in [run] if start is not None else (range(place, place + 1) for place in run):
                first = self._free_word(piece, share, taken) if start is None else start
                taken[first : first + len(piece)] = b"\1" * len(piece)
                places += range(first, first + len(piece))
        return places

    def _starts(self, run: range) -> list[int]:
        """With its own among them."""
        like = self._text.like(run)
        if len(like) > 1:
            return like
        _, _, *nearest = self._text.by_nearness(run)
        return sorted([run.start, *nearest[0]]) if nearest else like

    def _free_start(self, run: range, share: float, taken: bytearray) -> int | None:
        """Its own comes last."""
        starts = self._starts(run)
        own, others = bisect_left(starts, run.start), len(starts) - 1
        for step in range(others):
            start = starts[(own + 1 + (int(share * others) + step) % others) % len(starts)]
            if taken.find(1, start, start + len(run)) < 0:
                return start
        return run.start if taken.find(1, run.start, run.stop) < 0 else None

    def _free_word(self, word: range, share: float, taken: bytearray) -> int:
        start = self._free_start(word, share, taken)
        if start is not None:
            return start
        return next((place for place in self._text.same_make_up(word) if not taken[place]), taken.find(0))
