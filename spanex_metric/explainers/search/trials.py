"""The sets of words that a search has tried, and what they suggest about each word."""

from collections.abc import Sequence

import numpy as np

from spanex_metric.core.game import Game
from spanex_metric.core.orders import WordSet, members

_NOISE = 0.5  # How far a set may be from the sum of its words, against the spread of one word's merit.
_OFFSET = 3.0  # The spread of the intercept, likewise.
_SQUASH = 0.001  # Keeps the log-odds of a sure model finite.


class Fit:
    """Bayesian linear regression of the sets' effects on the words that are `present` in them."""

    def __init__(self, present: np.ndarray, effects: np.ndarray) -> None:
        design = np.column_stack([present, np.full(len(present), _OFFSET)])
        left, strengths, self._axes = np.linalg.svd(design, full_matrices=False)
        variances = strengths**2 + _NOISE**2
        self.merits = ((effects @ left * strengths / variances) @ self._axes)[:-1]
        self._certainties = 1 - _NOISE / np.sqrt(variances)
        self._spread = np.sqrt(np.mean(self.merits**2))

    def drawn(self, random: np.random.Generator, boldness: float) -> np.ndarray:
        """Merits that the sets so far leave plausible."""
        prior = random.normal(size=self._axes.shape[1])
        doubt = prior - (self._axes @ prior * self._certainties) @ self._axes
        return self.merits + boldness * self._spread * doubt[:-1]


class Trials:
    """A set's *gain* is the target's probability with only its words, less that without them: two passes."""

    def __init__(self, game: Game, target: int, budget: int) -> None:
        self._game, self._target, self._budget = game, target, budget
        self.words = sorted(game.visible)
        self.random = np.random.default_rng(game.generator("search").getrandbits(64))
        self._kept: dict[WordSet, float] = {}
        self._removed: dict[WordSet, float] = {}
        self._present: list[np.ndarray] = []
        self.gains([0])

    def __contains__(self, chosen: WordSet) -> bool:
        return chosen in self._kept

    @property
    def sets_left(self) -> int:
        return (self._budget - self._game.passes) // 2

    def of_size(self, size: int) -> list[WordSet]:
        return [chosen for chosen in self._kept if chosen.bit_count() == size]

    def gains(self, sets: Sequence[WordSet]) -> list[float]:
        new = {chosen: members(chosen, self.words) for chosen in sets if chosen not in self}
        if new:
            marked = self._game.marked(new.values())
            removed, kept = self._game.without_and_only(marked)
            self._kept.update(zip(new, kept[:, self._target], strict=True))
            self._removed.update(zip(new, removed[:, self._target], strict=True))
            self._present.extend(marked[:, self.words])
        return [self._kept[chosen] - self._removed[chosen] for chosen in sets]

    def fit(self) -> Fit:
        """In log-odds, where the effects of words come closer to adding up."""
        kept, removed = (np.array(list(answers.values())) for answers in (self._kept, self._removed))
        return Fit(np.array(self._present), log_odds(kept) - log_odds(removed))

    def in_order_of(self, merits: np.ndarray) -> list[int]:
        return [self.words[place] for place in np.argsort(-merits, kind="stable")]


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    return np.log((probabilities + _SQUASH) / (1 - probabilities + _SQUASH))
