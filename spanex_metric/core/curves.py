"""A curve says which words of an explanation are perturbed, point by point."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spanex_dataset.matching import bounds
from spanex_metric.core.explanation import Explanation
from spanex_metric.core.ranking import Point, Ranking

if TYPE_CHECKING:  # The command reads the table of controls before it has any use for NumPy.
    from spanex_metric.core.game import Game


@dataclass(frozen=True, slots=True)
class Curve:
    """What one score row measures. A control's row keeps the names of the explanation that it is paired with."""

    explanation: Explanation
    ranking: Ranking
    points: Sequence[Point]  # From the smallest.
    truncated: bool
    control: str | None = None
    view: str | None = None
    at: int | None = None
    short: bool = False
    draw: int = 0  # Its number among a control's draws.
    is_nearest: bool = False  # Chance found no like words in one of the texts.

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(point.size for point in self.points)

    @classmethod
    def whole(cls, explanation: Explanation, ranking: Ranking) -> Curve:
        return cls.top(explanation, ranking, [ranking.length])

    @classmethod
    def top(cls, explanation: Explanation, ranking: Ranking, ks: Sequence[int]) -> Curve:
        return cls(explanation, ranking, [ranking.top(k) for k in ks], ranking.is_cut(max(ks)))

    @classmethod
    def first_words(cls, explanation: Explanation, ranking: Ranking, counts: Sequence[int]) -> Curve:
        points = [ranking.first_words(count) for count in counts]
        return cls(explanation, ranking, points, ranking.is_cut(ranking.interactions_for(max(counts))))


def ranking_of(explanation: Explanation, game: Game) -> Ranking:
    """The explanation's words that the game's model sees."""
    interactions = [game.layout.sides(each) for each in explanation.interactions]
    if not explanation.ranked:  # Their order means nothing, so it must not reach the controls' draws.
        interactions.sort(key=bounds)
    return Ranking.of(interactions, game.visible, game.cut)
