"""Shapley values through shapiq's KernelSHAP. They are exact where the budget covers every set of words."""

import warnings
from collections.abc import Callable

import numpy as np
from shapiq import KernelSHAP

from spanex_metric.core.game import Game
from spanex_metric.explainers import public_game
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options

_PASSES_FOR_EACH_PLAYER = 3  # With two, the regression would have no more equations than unknowns.


class _Undetermined(Exception):
    """The sets that were drawn do not tell all players apart. shapiq would solve for arbitrary values."""


def find(game: Game, options: Options) -> Found:
    words = sorted(game.visible)
    pieces = np.array_split(words, min(len(words), options.budget // _PASSES_FOR_EACH_PLAYER))
    with public_game.playing(game, options.target, [piece.tolist() for piece in pieces]) as value_of:
        values = _values(value_of, len(pieces), options.budget, game.generator("shapley").getrandbits(32))
    lengths = list(map(len, pieces))
    return Found.of_words(game, np.repeat(values / lengths, lengths))._replace(in_pieces=len(pieces) < len(words))


def _values(value_of: Callable[[np.ndarray], np.ndarray], players: int, budget: int, seed: int) -> np.ndarray:
    if players == 1:
        return np.diff(value_of(np.array([[False], [True]])))

    def checked(keep: np.ndarray) -> np.ndarray:
        if np.linalg.matrix_rank(keep) < players:
            raise _Undetermined
        return value_of(keep)

    # Not within a `with`: other games take their turns meanwhile.
    warnings.filterwarnings("ignore", "Sampling might be inefficient", module="shapiq")
    while True:
        estimator = KernelSHAP(players, pairing_trick=True, random_state=seed)
        try:
            return np.asarray(estimator.approximate(min(budget, 2**players), checked).get_n_order_values(1))
        except _Undetermined:
            seed += 1
