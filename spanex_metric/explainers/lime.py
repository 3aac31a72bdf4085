"""LIME (Ribeiro et al. 2016) through captum, with the samples, kernel and ridge that its authors use for text."""

from collections.abc import Iterator

import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnRidge
from captum.attr import Lime
from captum.attr._core.lime import get_exp_kernel_similarity_function

from spanex_metric.core.game import Game
from spanex_metric.explainers import public_game
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options

_KERNEL_WIDTH = 0.25


def find(game: Game, options: Options) -> Found:
    count = len(game.visible)
    generator = np.random.default_rng(game.generator("lime").getrandbits(64))

    def samples(*_: object, **__: object) -> Iterator[torch.Tensor]:
        """The intact text first. Each other loses from one word to all, with equal odds."""
        yield torch.ones(1, count, dtype=torch.long)
        while True:
            lost = generator.integers(1, count + 1)
            yield torch.tensor(generator.permutation(count)[None] >= lost).long()

    with public_game.playing(game, options.target, [[word] for word in sorted(game.visible)]) as value_of:
        lime = Lime(
            lambda keep: torch.tensor(value_of(keep)),
            SkLearnRidge(alpha=1),
            get_exp_kernel_similarity_function("cosine", _KERNEL_WIDTH),
            samples,
        )
        weights = lime.attribute(
            torch.ones(1, count),
            n_samples=options.budget,
            perturbations_per_eval=options.budget,
            return_input_shape=False,
        )
    return Found.of_words(game, weights[0].numpy())
