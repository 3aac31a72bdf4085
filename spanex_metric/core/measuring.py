"""The scores of curves: each game is asked about its own, and those of a whole chunk are then computed together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanex_metric.core.curves import Curve
from spanex_metric.core.game import Game
from spanex_metric.core.ranking import Point
from spanex_metric.core.scores import FLOOR, SCORES, Change
from spanex_metric.core.target import target_class


class Asked(NamedTuple):
    """One instance's curves, with the class probabilities at all their points in turn."""

    curves: Sequence[Curve]
    intact: np.ndarray
    without: np.ndarray
    only: np.ndarray
    target: int
    visible: int  # Words.
    are_independent: bool


class Measured(NamedTuple):
    """For all curves in turn."""

    means: dict[str, np.ndarray]  # By column. A per-word score is NaN where no word is perturbed.
    ends: np.ndarray  # Where each curve's points start in the series, and where the last one's end.
    series: dict[str, np.ndarray]  # Each point's k, words and main scores.


def ask_about(game: Game, curves: Sequence[Curve], target: str | None) -> Asked:
    """All the questions go out at once, so that they take one round. Equal points share theirs."""
    taken_out: dict[bytes, int] = {}
    kept: dict[bytes, int] = {}
    lines, width = [], len(game.layout)
    for curve in curves:
        marked, done = bytearray(width), 0
        for point in curve.points:
            for word in curve.ranking.words[done : point.size]:
                marked[word] = True
            done, row = point.size, bytes(marked)
            alone = row if point.kept is None else game.marked([point.kept]).tobytes()
            lines.append((taken_out.setdefault(row, len(taken_out)), kept.setdefault(alone, len(kept))))
    rows = (np.frombuffer(b"".join(each), bool).reshape(len(each), width) for each in (taken_out, kept))
    answers = game.without_and_only(*rows)
    without, only = (each.take(own, axis=0) for each, own in zip(answers, zip(*lines, strict=True), strict=True))
    explained = target_class(game, target)
    return Asked(curves, game.intact(), without, only, explained, len(game.visible), game.are_independent)


def measure(asked: Sequence[Asked]) -> Measured:
    points: list[Point] = []
    ends = [0]
    for each in asked:
        for curve in each.curves:
            points += curve.points
            ends.append(len(points))
    ks, sizes, alone = np.array([(k, size, size if kept is None else len(kept)) for k, size, kept in points]).T
    owners = np.repeat(range(len(asked)), [len(each.without) for each in asked])
    _, intacts, withouts, onlys, targets, visibles, are_independent = zip(*asked, strict=True)
    intact, target, others = np.array(intacts)[owners], np.array(targets)[owners], np.array(visibles)[owners] - alone
    without, only = (_change(intact, np.concatenate(each), target, are_independent[0]) for each in (withouts, onlys))

    measured = Measured({}, np.array(ends), {"k": ks, "words": sizes})
    for score in SCORES:
        change, perturbed = (without, sizes) if score.perturbs_explanation else (only, others)
        values = score.measure(change).astype(float)
        measured.means[score.name] = _means(values, np.ones(len(values), bool), ends)
        if score.abbreviation:
            measured.series[score.name] = values
            measured.means[score.per_word] = _means(values / np.maximum(perturbed, 1), perturbed > 0, ends)
    return measured


def _change(intact: np.ndarray, after: np.ndarray, target: np.ndarray, are_independent: bool) -> Change:
    """The other classes are added up for the odds, as 1 - p would round to 0 for a model that is sure."""
    both, is_target = np.stack([intact, after]), np.arange(intact.shape[1]) == target[:, None]
    own = both[:, is_target]
    odds = np.stack([own, 1 - own if are_independent else np.where(is_target, 0, both).sum(axis=2)])
    for_it, against_it = np.log(np.where(odds.min(axis=(0, 1)) == 0, np.maximum(odds, FLOOR), odds))
    log_odds = for_it - against_it
    return Change(own[0], own[1], log_odds[0] - log_odds[1], intact.argmax(axis=1) != after.argmax(axis=1))


def _means(values: np.ndarray, counts: np.ndarray, ends: Sequence[int]) -> np.ndarray:
    """Over each curve's points that count."""
    sums, sizes = (np.add.reduceat(each, ends[:-1], dtype=float) for each in (values * counts, counts))
    return np.divide(sums, sizes, out=np.full(len(sums), np.nan), where=sizes > 0)
