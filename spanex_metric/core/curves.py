"""A curve says which words of an explanation are perturbed, point by point."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

from spanex_dataset.matching import bounds
from spanex_dataset.schema import PARTS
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
    counts_words: bool = False  # Its points' k does, and not interactions.

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(point.size for point in self.points)

    @classmethod
    def whole(cls, explanation: Explanation, ranking: Ranking) -> Curve:
        return cls(explanation, ranking, ranking.whole(ranking.length), ranking.is_cut(ranking.length))

    @classmethod
    def top(cls, explanation: Explanation, ranking: Ranking, ks: Sequence[int]) -> Curve:
        return cls(explanation, ranking, [ranking.top(k) for k in ks], ranking.is_cut(max(ks)))

    @classmethod
    def first_words(cls, explanation: Explanation, ranking: Ranking, counts: Sequence[int]) -> Curve:
        points = [ranking.first_words(count) for count in counts]
        return cls(
            explanation, ranking, points, ranking.is_cut(ranking.interactions_for(max(counts))), counts_words=True
        )

    def points_on(self, other: Ranking) -> Sequence[Point]:
        """The same points on a draw of chance, whose sentences may have other lengths."""
        if self.explanation.is_whole:
            return other.whole(self.points[0].k)
        if self.counts_words:
            return [other.first_words(point.k) for point in self.points]
        return [Point(point.k, other.sizes[min(point.k, self.ranking.length)]) for point in self.points]


def ranking_of(explanation: Explanation, game: Game) -> Ranking:
    """The explanation's words that the game's model sees."""
    interactions = [game.layout.sides(each) for each in explanation.interactions]
    if explanation.ranked:
        if game.case.instance.fixed in PARTS:  # What lies there takes no rank.
            interactions = list(filter(any, interactions))
        return Ranking.of(interactions, game.visible, game.cut)

    sets: dict[int, set[int]] = defaultdict(set)
    for each, sides in zip(explanation.interactions, interactions, strict=True):
        if each.evidence_set is not None:
            sets[each.evidence_set].update(game.visible.intersection(chain(*sides)))
    # Their order means nothing, so it must not reach the controls' draws.
    ranking = Ranking.of(sorted(interactions, key=bounds), game.visible, game.cut)
    in_no_set = set(ranking.words).difference(*sets.values())
    alternatives = sorted({tuple(sorted(words | in_no_set)) for words in sets.values() if words})
    return replace(ranking, alternatives=tuple(alternatives)) if len(alternatives) > 1 else ranking
