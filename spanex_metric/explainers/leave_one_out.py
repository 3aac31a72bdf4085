"""Each word's own drop: how far the target's probability falls when that word alone is perturbed."""

from spanex_metric.core.game import Game
from spanex_metric.core.target import target_class
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options


def find(game: Game, options: Options) -> Found:
    after = game.without([[word] for word in sorted(game.visible)])
    target = target_class(game, options.target)
    return Found.of_words(game, game.intact()[target] - after[:, target])
