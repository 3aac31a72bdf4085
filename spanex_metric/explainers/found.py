"""What a method finds on one instance."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from spanex_dataset.reading import check_count, score_of
from spanex_dataset.schema import Interaction
from spanex_metric.core.classifier import Embedded
from spanex_metric.core.game import Game


class Found(NamedTuple):
    interactions: Sequence[Interaction]  # With scores, in any order.
    unfound_quotes: int = 0
    in_pieces: bool = False  # The budget was too small to score each word by itself.

    @classmethod
    def of_tokens(cls, game: Game, scores_of: Callable[[Embedded, float], Sequence[float]]) -> "Found":
        """A word gets the sum of its tokens' scores. A token that straddles words is shared among them.

        `scores_of` takes a window, and its weight in the answer.
        """
        sums = np.zeros(len(game.layout))
        for embedded, weight in game.embedded():
            for words, score in zip(embedded.token_words, scores_of(embedded, weight), strict=True):
                for word in words:
                    sums[word] += weight * score / len(words)
        return cls.of_words(game, sums[sorted(game.visible)])

    @classmethod
    def of_words(cls, game: Game, scores: Sequence[float] | np.ndarray) -> "Found":
        """From a score for each visible word, in order. Those that truncation hid have no effect, and get 0."""
        of_all = np.zeros(len(game.layout))
        of_all[sorted(game.visible)] = scores
        return cls.of_all(game, of_all.tolist())

    @classmethod
    def of_all(cls, game: Game, scores: Sequence[float]) -> "Found":
        check_count(len(scores))
        return cls([game.layout.one_sided(range(word, word + 1), score_of(score)) for word, score in enumerate(scores)])
