"""Synergy: what two spans do to each class together, beyond what each does by itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanex_dataset.schema import MARKED_TYPES, RELEVANT_TYPES
from spanex_metric.core.game import Game, Question, without
from spanex_metric.core.scores import FLOOR


class Pair(NamedTuple):
    """A run of words in Part 1, and a run in Part 2."""

    one: range
    two: range

    def partner_of(self, part: int) -> range:
        """The span in the other part."""
        return self.one if part else self.two

    def with_span(self, part: int, span: range) -> "Pair":
        return Pair(self.one, span) if part else Pair(span, self.two)


class Synergy(NamedTuple):
    by_class: np.ndarray
    floored: bool  # The model gave a probability of 0, so the size is the floor's and not the model's.


def synergies(game: Game, pairs: Sequence[Pair]) -> list[Synergy]:
    """All the questions go out at once, so that they take one round."""
    questions = []
    for pair in pairs:
        questions += questions_for(pair)
    answers = game.ask(questions)
    return [_synergy(game, answers[start : start + 4]) for start in range(0, len(answers), 4)]


def questions_for(pair: Pair) -> list[Question]:
    return [without(()), without(pair.one), without(pair.two), without([*pair.one, *pair.two])]


def logits_of(game: Game, probabilities: np.ndarray) -> np.ndarray:
    """Independent classes each have their own log-odds, with nothing to centre."""
    if not game.are_independent:
        return centred_logs(probabilities)
    sides = np.stack([probabilities, 1 - probabilities])
    for_it, against_it = np.log(np.maximum(sides, FLOOR) if _has_a_zero(sides) else sides)
    return np.asarray(for_it - against_it)


def centred_logs(probabilities: np.ndarray) -> np.ndarray:
    """Each line's log-probabilities less their mean, which are the model's logits less theirs.

    Only a zero calls for the floor. On tiny probabilities it would give synergy to large logits that merely add up.
    """
    logs = np.log(np.maximum(probabilities, FLOOR) if _has_a_zero(probabilities) else probabilities)
    return logs - logs.mean(axis=1, keepdims=True)


def class_of_type(kind: str | None) -> str | None:
    """The class that a type of pair stands for."""
    for label, kinds in RELEVANT_TYPES.items():
        if kind in kinds and kind in MARKED_TYPES:
            return label
    return None


def _synergy(game: Game, answers: np.ndarray) -> Synergy:
    intact, without_one, without_two, without_both = logits_of(game, answers)
    floored = _has_a_zero(answers) or (game.are_independent and _has_a_zero(1 - answers))
    return Synergy((intact - without_one) - (without_two - without_both), floored)


def _has_a_zero(probabilities: np.ndarray) -> bool:
    return bool((probabilities < np.finfo(float).tiny).any())
