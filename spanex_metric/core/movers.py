"""Ways to move an explanation's runs of words to like ones in the same text."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain
from typing import Protocol

from spanex_metric.core.likeness import Likeness

Shares = Sequence[float]  # For each run, how far round its possible places it goes, from 0 to 1.
Moves = dict[int, Sequence[int]]  # From each place of the explanation's own to those that stand in for it.


class Mover(Protocol):
    choices: list[int]  # How many places each run has.
    is_nearest: bool

    def moves(self, shares: Shares) -> Moves: ...


class AtOnce:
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

    def moves(self, shares: Shares) -> Moves:
        placed = list(self._runs)
        for number, share in enumerate(shares[: len(placed)]):
            starts = self._free_starts(number, placed)
            if starts:
                start = starts[int(share * len(starts))]
                placed[number] = range(start, start + len(placed[number]))
        return {
            own: (new,)
            for own, new in zip(chain(*self._runs, self._staying), chain(*placed, self._staying), strict=True)
        }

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


class Sentences:
    """Whole sentences are set against whole sentences, so the number of words is only about the same."""

    def __init__(self, mover: Mover, sentences: Sequence[range], marked: dict[int, int]) -> None:
        """`marked` has a marked place in each of the explanation's sentences."""
        self._mover, self._sentences, self._marked = mover, sentences, marked
        self.choices, self.is_nearest = mover.choices, mover.is_nearest

    def moves(self, shares: Shares) -> Moves:
        return {self._marked[own]: self._sentences[new] for own, (new,) in self._mover.moves(shares).items()}


class InTurn:
    """Gives each run of a ranking a place among the words that the better ones have left."""

    def __init__(self, text: Likeness, own: Sequence[range]) -> None:
        self._text, self._runs = text, own
        self.choices = [max(1, len(self._starts(run)) - 1) for run in own]
        self.is_nearest = bool(own) and len(text.like(own[0])) == 1 < len(self._starts(own[0]))

    def moves(self, shares: Shares) -> Moves:
        taken = bytearray(len(self._text))
        places: list[int] = []
        for run, share in zip(self._runs, shares, strict=False):
            start = self._free_start(run, share, taken)
            for piece in [run] if start is not None else (range(place, place + 1) for place in run):
                first = self._free_word(piece, share, taken) if start is None else start
                taken[first : first + len(piece)] = b"\1" * len(piece)
                places += range(first, first + len(piece))
        return {own: (new,) for own, new in zip(chain(*self._runs), places, strict=True)}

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
