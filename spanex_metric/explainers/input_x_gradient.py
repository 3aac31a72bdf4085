"""Each token's embedding times the gradient of the target's probability, through captum."""

from captum.attr import InputXGradient

from spanex_metric.core.classifier import Embedded
from spanex_metric.core.game import Game
from spanex_metric.core.target import target_class
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options


def find(game: Game, options: Options) -> Found:
    target = target_class(game, options.target)

    def scores_of(embedded: Embedded, weight: float) -> list[float]:
        scores = InputXGradient(embedded.probabilities).attribute(embedded.inputs.requires_grad_(), target=target)
        return list(scores[0].sum(dim=1).tolist())

    return Found.of_tokens(game, scores_of)
