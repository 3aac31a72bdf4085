"""Each word's own drop: how far the target's probability falls when that word alone is perturbed."""

import numpy as np

from spanex_metric.core.game import Game
from spanex_metric.core.target import target_class
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options

_AT_A_TIME = 512  # Each row has a boolean for every word.


def find(game: Game, options: Options) -> Found:
    alone = [[word] for word in sorted(game.visible)]
    after = np.concatenate(
        [game.without(alone[start : start + _AT_A_TIME]) for start in range(0, len(alone) or 1, _AT_A_TIME)]
    )
    target = target_class(game, options.target)
    return Found.of_words(game, game.intact()[target] - after[:, target])
