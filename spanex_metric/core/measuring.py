"""The scores of curves, as questions put to a game."""

from collections.abc import Sequence
from typing import NamedTuple

from spanex_metric.core.curves import Curve
from spanex_metric.core.game import Game, only, without
from spanex_metric.core.scores import SCORES, Outcome, Score
from spanex_metric.core.target import target_class


class Measured(NamedTuple):
    curve: Curve
    means: dict[str, float | None]  # By column. A per-word score is None where no word is perturbed.
    series: dict[str, list[float]]  # Each main score, point by point.


def measure(game: Game, curves: Sequence[Curve], target: str) -> list[Measured]:
    """All the questions go out at once, so that they take one round."""
    questions = []
    for curve in curves:
        for point in curve.points:
            words = curve.ranking.words[: point.size]
            questions += [without(words), only(words)]
    answers = iter(game.ask(questions).tolist())
    intact = game.intact().tolist()
    explained = target_class(game, target)

    measured = []
    for curve in curves:
        outcomes = [
            Outcome(intact, next(answers), next(answers), explained, game.are_independent) for _ in curve.points
        ]
        measured.append(_measured(curve, outcomes, len(game.visible)))
    return measured


def _measured(curve: Curve, outcomes: Sequence[Outcome], visible: int) -> Measured:
    measured = Measured(curve, {}, {})
    for score in SCORES:
        values = [score.measure(outcome) for outcome in outcomes]
        measured.means[score.name] = _mean(values)
        if score.is_main:
            measured.series[score.name] = values
            measured.means[score.per_word] = _mean(_per_word(score, values, curve, visible))
    return measured


def _per_word(score: Score, values: Sequence[float], curve: Curve, visible: int) -> list[float]:
    shares = []
    for value, point in zip(values, curve.points, strict=True):
        perturbed = point.size if score.perturbs_explanation else visible - point.size
        if perturbed:
            shares.append(value / perturbed)
    return shares


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
