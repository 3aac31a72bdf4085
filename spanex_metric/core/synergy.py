"""Synergy: what two spans do to each class together, beyond what each does by itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanex_dataset.schema import MARKED_TYPES, RELEVANT_TYPES
from spanex_metric.core.game import Game, without

FLOOR = 1e-9


class Pair(NamedTuple):
    """A run of words in Part 1, and a run in Part 2."""

    one: range
    two: range


class Synergy(NamedTuple):
    by_class: np.ndarray
    floored: bool  # The model gave a probability of 0, so the size is the floor's and not the model's.


def synergies(game: Game, pairs: Sequence[Pair]) -> list[Synergy]:
    """All the questions go out at once, so that they take one round."""
    questions = []
    for one, two in pairs:
        questions += [without(()), without(one), without(two), without([*one, *two])]
    answers = game.ask(questions)
    return [synergy_of(answers[start : start + 4]) for start in range(0, len(answers), 4)]


def synergy_of(probabilities: np.ndarray) -> Synergy:
    """From four lines of class probabilities: with both spans, without one, without the other, and without either.

    Only zeros call for the floor. On tiny probabilities it would give synergy to large logits that merely add up.
    """
    floored = bool((probabilities < np.finfo(float).tiny).any())
    logs = np.log(np.maximum(probabilities, FLOOR) if floored else probabilities)
    with_both, without_one, without_other, without_either = logs - logs.mean(axis=1, keepdims=True)
    return Synergy((with_both - without_one) - (without_other - without_either), floored)


def class_of_type(kind: str | None) -> str | None:
    """The class that a type of pair stands for."""
    for label, kinds in RELEVANT_TYPES.items():
        if kind in kinds and kind in MARKED_TYPES:
            return label
    return None
