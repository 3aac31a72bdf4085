"""Integrated gradients (Sundararajan et al. 2017) of the target's probability, through captum."""

from captum.attr import IntegratedGradients

from spanex_metric.core.classifier import Embedded
from spanex_metric.core.game import Game
from spanex_metric.core.target import target_class
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options

_STEPS = 50  # captum's default.
_BATCH_TOKENS = 1024  # The backward pass keeps every layer's activations.


def find(game: Game, options: Options) -> Found:
    target = target_class(game, options.target)
    passes_left = options.budget - game.passes

    def scores_of(embedded: Embedded, weight: float) -> list[float]:
        scores = IntegratedGradients(embedded.probabilities).attribute(
            embedded.inputs,
            embedded.baseline,
            target=target,
            n_steps=max(2, min(_STEPS, int(weight * passes_left))),
            internal_batch_size=max(1, _BATCH_TOKENS // len(embedded.token_words)),
        )
        return list(scores[0].sum(dim=1).tolist())

    return Found.of_tokens(game, scores_of)
