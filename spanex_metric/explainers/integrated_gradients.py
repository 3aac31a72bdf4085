"""Integrated gradients (Sundararajan et al. 2017) of the target's probability, through captum."""

from captum.attr import IntegratedGradients

from spanex_metric.core.game import Game
from spanex_metric.core.target import target_class
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options

_STEPS = 50  # captum's default.
_BATCH_TOKENS = 1024  # The backward pass keeps every layer's activations.


def find(game: Game, options: Options) -> Found:
    target, embedded = target_class(game, options.target), game.embedded()
    scores = IntegratedGradients(embedded.probabilities).attribute(
        embedded.inputs,
        embedded.baseline,
        target=target,
        n_steps=min(_STEPS, options.budget - game.passes),
        internal_batch_size=max(1, _BATCH_TOKENS // len(embedded.token_words)),
    )
    return Found.of_tokens(game, embedded.token_words, scores[0].sum(dim=1).tolist())
