"""The search's questions to a game, counted against its budget."""

import math
from collections.abc import Sequence

import numpy as np

from spanex_metric.core.game import Game
from spanex_metric.core.synergy import Pair, logits_of, synergies, taken_out_for

NOISE = 0.01  # In logits. Less synergy than this counts as none.
CLEAR_EFFECT = 2.0


class Prober:
    """Its values are in logits. Ask `can_afford` first; a question that is asked again costs nothing."""

    def __init__(self, game: Game, budget: int) -> None:
        self._game, self._budget = game, budget
        self._taken_out: set[tuple[int, ...]] = set()
        self._kept_alone: set[tuple[int, ...]] = set()

    def can_afford(self, pairs: Sequence[Pair] = (), spans: Sequence[range] = ()) -> bool:
        """The synergy of these pairs, and the effects of these spans."""
        new = set(map(tuple, spans)).union(*map(taken_out_for, pairs)) - self._taken_out
        return len(self._taken_out) + len(self._kept_alone) + len(new) <= self._budget

    def predicted(self) -> int:
        return int(self._game.intact().argmax())

    def synergies(self, pairs: Sequence[Pair]) -> np.ndarray:
        """A line for each pair and a column for each class."""
        self._taken_out.update(*map(taken_out_for, pairs))
        return synergies(self._game, pairs).by_class

    def synergy(self, pair: Pair) -> np.ndarray:
        return self.synergies([pair])[0]

    def sizes(self, pairs: Sequence[Pair]) -> np.ndarray:
        """How much synergy each pair has, towards whichever classes."""
        return np.linalg.norm(self.synergies(pairs), axis=1)

    def shares(self, others: Sequence[Pair], pair: Pair) -> np.ndarray:
        """How much of the pair's synergy each of the others has, towards the same classes."""
        whole = self.synergy(pair)
        return self.synergies(others) @ whole / (whole @ whole)

    def effects(self, spans: Sequence[range]) -> np.ndarray:
        """How far the predicted class falls without each span."""
        logits = self._logits(self._intact_and_without(spans))
        predicted = logits[:, logits[0].argmax()]
        return predicted[0] - predicted[1:]

    def falls(self, spans: Sequence[range]) -> np.ndarray:
        """As `effects`, but in probability, where only what unsettles the prediction counts."""
        predicted = self._intact_and_without(spans)[:, self.predicted()]
        return predicted[0] - predicted[1:]

    def for_the_prediction(self, pair: Pair) -> float:
        """High where the prediction needs the spans, and needs them together: the geometric mean of the two."""
        return math.sqrt(max(0, self._on_the_prediction(pair)) * max(0, self.effects(pair).sum()))

    def stand_in_for_each_other(self, pair: Pair) -> bool:
        """Whether the prediction falls clearly without both spans, and clearly further than their effects add up to."""
        synergy = self._on_the_prediction(pair)
        joint_effect = self.effects(pair).sum() - synergy
        return min(joint_effect, -synergy) > CLEAR_EFFECT

    def alone(self, pairs: Sequence[Pair]) -> np.ndarray:
        """The logits with only each pair's words."""
        return self._only([(*one, *two) for one, two in pairs])

    def with_one_claim(self, pairs: Sequence[Pair]) -> np.ndarray:
        """The logits with each pair's span in Part 2 as that whole part, and with Part 1 less the pair's span."""
        part_1 = self._game.layout.positions(0)
        return self._only([(*part_1[: one.start], *part_1[one.stop :], *two) for one, two in pairs])

    def _on_the_prediction(self, pair: Pair) -> float:
        return float(self.synergy(pair)[self.predicted()])

    def _intact_and_without(self, spans: Sequence[range]) -> np.ndarray:
        word_sets = [(), *map(tuple, spans)]
        self._taken_out.update(word_sets)
        return self._game.without(word_sets)

    def _only(self, word_sets: Sequence[tuple[int, ...]]) -> np.ndarray:
        self._kept_alone.update(word_sets)
        return self._logits(self._game.only(word_sets))

    def _logits(self, probabilities: np.ndarray) -> np.ndarray:
        (logits,), _ = logits_of(self._game, probabilities[None])
        return np.asarray(logits)
