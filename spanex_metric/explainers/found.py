"""What a method finds on one instance."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from spanex_dataset.reading import ranked_words
from spanex_dataset.schema import Interaction
from spanex_metric.core.game import Game


class Found(NamedTuple):
    interactions: Sequence[Interaction]  # With scores, in any order.
    unfound_quotes: int = 0
    in_pieces: bool = False  # The budget was too small to score each word by itself.

    @classmethod
    def of_tokens(cls, game: Game, token_words: Sequence[Collection[int]], scores: Sequence[float]) -> "Found":
        """A word gets the sum of its tokens' scores. A token that straddles words is shared among them."""
        sums = np.zeros(len(game.layout))
        for words, score in zip(token_words, scores, strict=True):
            for word in words:
                sums[word] += score / len(words)
        return cls.of_words(game, sums[sorted(game.visible)])

    @classmethod
    def of_words(cls, game: Game, scores: Sequence[float] | np.ndarray) -> "Found":
        """From a score for each visible word, in order. Those that truncation hid have no effect, and get 0."""
        of_all = np.zeros(len(game.layout))
        of_all[sorted(game.visible)] = scores
        return cls(ranked_words(of_all.tolist(), game.case.instance))
