"""Normalised AOPC (Edin et al. 2025): a score between the lowest and highest that any order of the words reaches."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spanex_common.messages import shown
from spanex_metric.core.cases import Case
from spanex_metric.core.curves import Curve
from spanex_metric.core.game import Game, WordSets
from spanex_metric.core.layout import Layout
from spanex_metric.core.orders import WordSet, best_mean, members
from spanex_metric.core.settings import EXACT, Bounds

MAX_EXACT_WORDS = 16
MAX_BEAM_WORK = 100_000  # The width times the square of the words.

_ROUNDING = 1e-6  # Bounds that are closer count as equal.


class Bounded(NamedTuple):
    score: str
    upper: str
    lower: str
    normalised: str
    ask: Callable[[Game, WordSets], np.ndarray]


BOUNDED = (
    Bounded("aopc_comp", "comp_upper", "comp_lower", "naopc_comp", Game.without),
    Bounded("aopc_suff", "suff_upper", "suff_lower", "naopc_suff", Game.only),
)
NORMALISED_COLUMNS = tuple(each.normalised for each in BOUNDED)
BOUND_COLUMNS = ("comp_upper", "comp_lower", "suff_upper", "suff_lower", *NORMALISED_COLUMNS)


def check_lengths(cases: Iterable[Case], bounds: Bounds, unit: str) -> None:
    if bounds is None:
        return
    longest = max(cases, key=lambda case: len(Layout.of(case.instance).units(unit)))
    words = len(Layout.of(longest.instance).units(unit))
    if words <= MAX_EXACT_WORDS or (bounds != EXACT and bounds * words**2 <= MAX_BEAM_WORK):
        return
    name = shown(longest.instance.id or longest.instance.premise, 40)
    start = f"Instance {longest.position + 1} ({name}) has {words:,} {unit}s"
    widest = MAX_BEAM_WORK // words**2
    fix = (
        f"Use a beam, as with --bounds {min(5, widest)}." if widest else "That is too long for any beam: leave it out."
    )
    if bounds == EXACT:
        raise ValueError(f"{start}, and exact bounds take up to {MAX_EXACT_WORDS}. {fix}")
    raise ValueError(f"{start}, too many for a beam of {bounds}. {fix}")


def reach_of(game: Game, curves: Sequence[Curve], target: int, bounds: Bounds) -> np.ndarray:
    """By curve and bounded score, the lowest and highest that the search finds. They depend on the sizes alone."""
    beam, words, ranges = bounds if isinstance(bounds, int) else None, sorted(game.visible), []
    for bounded in BOUNDED:
        drops, by_sizes = _Drops(game, bounded, target), {}
        for sizes in dict.fromkeys(curve.sizes for curve in curves if curve.view is None):
            by_sizes[sizes] = -best_mean(drops.rises, words, sizes, beam), best_mean(drops, words, sizes, beam)
        ranges.append([(np.nan, np.nan) if curve.view else by_sizes[curve.sizes] for curve in curves])
    return np.array(ranges).transpose(1, 0, 2)


def bound_columns(means: Mapping[str, np.ndarray], reach: np.ndarray) -> dict[str, np.ndarray]:
    """A beam may miss a curve's own order, so that always counts."""
    columns: dict[str, np.ndarray] = {}
    for bounded, (lowest, highest) in zip(BOUNDED, reach.transpose(1, 2, 0), strict=True):
        score = means[bounded.score]
        lower, upper = np.minimum(lowest, score), np.maximum(highest, score)
        normalised = (score - lower) / np.where(upper - lower > _ROUNDING, upper - lower, np.nan)
        columns |= {bounded.upper: upper, bounded.lower: lower, bounded.normalised: normalised}
    return columns


class _Drops:
    """The target's drop for each set of words. Searches for other sizes meet many of the same sets."""

    def __init__(self, game: Game, bounded: Bounded, target: int) -> None:
        self._game, self._bounded, self._target = game, bounded, target
        self._known: dict[WordSet, float] = {}

    def __call__(self, sets: Sequence[WordSet]) -> list[float]:
        new = [each for each in sets if each not in self._known]
        if new:
            answers = self._bounded.ask(self._game, [members(each, self._game.visible) for each in new])
            drops = self._game.intact()[self._target] - answers[:, self._target]
            self._known.update(zip(new, drops.tolist(), strict=True))
        return [self._known[each] for each in sets]

    def rises(self, sets: Sequence[WordSet]) -> list[float]:
        return [-drop for drop in self(sets)]
