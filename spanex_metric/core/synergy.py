"""Synergy: what two spans do to each class together, beyond what each does by itself."""

from collections.abc import Sequence, Set
from itertools import repeat
from typing import NamedTuple

import numpy as np

from spanex_dataset.schema import MARKED_TYPES, RELEVANT_TYPES
from spanex_dataset.segmentation import runs
from spanex_metric.core.game import Game
from spanex_metric.core.scores import FLOOR
from spanex_metric.core.swaps import Crossing, Slots, Swap


class Pair(NamedTuple):
    """A run of words in Part 1, and a run in Part 2; or two in one part."""

    one: range
    two: range

    def partner_of(self, part: int) -> range:
        """The span in the other part."""
        return self.one if part else self.two

    def with_span(self, part: int, span: range) -> "Pair":
        return Pair(self.one, span) if part else Pair(span, self.two)


class Synergies(NamedTuple):
    by_class: np.ndarray  # A line for each pair.
    floored: np.ndarray  # The model gave a probability of 0, so the size is the floor's and not the model's.
    supported: np.ndarray  # Of two classes, the one that loses by the largest of the three changes.


class Crossed(NamedTuple):
    """Each has a line for each pair, and a column for each class."""

    crossed: np.ndarray
    # The part of it in which each span ranks the two partners its own way. No rising bend of a sum has any.
    crossover: np.ndarray


def synergies(game: Game, pairs: Sequence[Pair], asides: Sequence[Set[int]] = ()) -> Synergies:
    """All the questions go out at once, so that they take one round. A pair's `aside` is out in all of its four."""
    taken_out = []
    for pair, aside in zip(pairs, asides or repeat(frozenset[int]()), strict=False):
        taken_out += [(*words, *aside) for words in taken_out_for(pair)]
    answers = game.without(taken_out)
    logits, floored = logits_of(game, answers.reshape(len(pairs), 4, answers.shape[1]))
    intact, without_one, without_two, without_both = logits.transpose(1, 0, 2)
    changes = intact[:, None, -1] - logits[:, 1:, -1]
    supported = (changes.max(axis=1) > -changes.min(axis=1)).astype(int)
    return Synergies((intact - without_one) - (without_two - without_both), floored, supported)


def crossed_pairs(game: Game, pairs: Sequence[tuple[Pair, Crossing, Set[int]]]) -> Crossed:
    """With (a, b) a pair and (c, d) its donor: z(a, b) + z(c, d) - z(a, d) - z(c, b), in real words and no mask."""
    swaps = []
    for pair, crossing, aside in pairs:
        gone = [] if crossing.host else [run for words in game.layout.by_part(aside) for run in runs(words)]
        own = Slots.of(game.layout, [*pair, *gone])
        (a, b, *_), (c, d) = own.words, crossing.donor
        for words in ((a, b), (c, d), (a, d), (c, b)):
            swaps.append(Swap(crossing.host or own, (*words, *[""] * len(gone))))
    answers = game.swapped(swaps)
    logits, _ = logits_of(game, answers.reshape(len(pairs), 4, answers.shape[1]))
    ab, cd, ad, cb = logits.transpose(1, 0, 2)
    return Crossed((ab - ad) + (cd - cb), _in_common(ab - ad, cd - cb) + _in_common(ab - cb, cd - ad))


def _in_common(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The smaller of two, where they have one sign."""
    return np.median([one, other, np.zeros_like(one)], axis=0)


def taken_out_for(pair: Pair) -> list[tuple[int, ...]]:
    return [(), tuple(pair.one), tuple(pair.two), (*pair.one, *pair.two)]


def logits_of(game: Game, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of lines: their log-probabilities less each line's mean, and whether each group was floored.

    Independent classes each have their own log-odds, with nothing to centre. Only a zero calls for the floor. On tiny
    probabilities it would give synergy to large logits that merely add up.
    """
    sides = np.stack([probabilities, 1 - probabilities]) if game.are_independent else probabilities[None]
    floored = np.asarray((sides < np.finfo(float).tiny).any(axis=(0, 2, 3)))
    logs = np.log(np.where(floored[:, None, None], np.maximum(sides, FLOOR), sides))
    return logs[0] - (logs[1] if game.are_independent else logs[0].mean(axis=2, keepdims=True)), floored


def class_of_type(kind: str | None) -> str | None:
    """The class that a type of pair stands for."""
    for label, kinds in RELEVANT_TYPES.items():
        if kind in kinds and kind in MARKED_TYPES:
            return label
    return None
