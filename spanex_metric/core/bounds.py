"""Normalised AOPC (Edin et al. 2025): a score between the lowest and highest that any order of the words reaches."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_metric.core.cases import Case
from spanex_metric.core.game import Game, Question, only, without
from spanex_metric.core.layout import Layout
from spanex_metric.core.measuring import Measured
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
    question: Callable[[Iterable[int]], Question]


BOUNDED = (
    Bounded("aopc_comp", "comp_upper", "comp_lower", "naopc_comp", without),
    Bounded("aopc_suff", "suff_upper", "suff_lower", "naopc_suff", only),
)
NORMALISED_COLUMNS = tuple(each.normalised for each in BOUNDED)
BOUND_COLUMNS = ("comp_upper", "comp_lower", "suff_upper", "suff_lower", *NORMALISED_COLUMNS)


def check_lengths(cases: Iterable[Case], bounds: Bounds) -> None:
    if bounds is None:
        return
    longest = max(cases, key=lambda case: len(Layout.of(case.instance)))
    words = len(Layout.of(longest.instance))
    if words <= MAX_EXACT_WORDS or (bounds != EXACT and bounds * words**2 <= MAX_BEAM_WORK):
        return
    name = shown(longest.instance.id or longest.instance.premise, 40)
    start = f"Instance {longest.position + 1} ({name}) has {words:,} words"
    widest = MAX_BEAM_WORK // words**2
    fix = (
        f"Use a beam, as with --bounds {min(5, widest)}." if widest else "That is too long for any beam: leave it out."
    )
    if bounds == EXACT:
        raise ValueError(f"{start}, and exact bounds take up to {MAX_EXACT_WORDS}. {fix}")
    raise ValueError(f"{start}, too many for a beam of {bounds}. {fix}")


class Search:
    """The bounds of one score on one instance. They depend on a curve's sizes alone, so curves share the work."""

    def __init__(self, game: Game, bounded: Bounded, target: int, bounds: Bounds) -> None:
        self._game, self._bounded, self._target = game, bounded, target
        self._beam = bounds if isinstance(bounds, int) else None
        self._words = sorted(game.visible)
        self._drop_of: dict[WordSet, float] = {}
        self._range_of: dict[tuple[int, ...], tuple[float, float]] = {}

    def columns(self, measured: Measured) -> dict[str, float | None]:
        """A beam may miss the curve's own order, so that always counts."""
        own = measured.series[self._bounded.score]
        score = sum(own) / len(own)
        lowest, highest = self._range(measured.curve.sizes)
        lower, upper = min(lowest, score), max(highest, score)
        normalised = (score - lower) / (upper - lower) if upper - lower > _ROUNDING else None
        return {self._bounded.upper: upper, self._bounded.lower: lower, self._bounded.normalised: normalised}

    def _range(self, sizes: tuple[int, ...]) -> tuple[float, float]:
        if sizes not in self._range_of:
            lowest = -best_mean(self._rises, self._words, sizes, self._beam)
            self._range_of[sizes] = lowest, best_mean(self._drops, self._words, sizes, self._beam)
        return self._range_of[sizes]

    def _drops(self, sets: Sequence[WordSet]) -> list[float]:
        new = [each for each in sets if each not in self._drop_of]
        if new:
            answers = self._game.ask([self._bounded.question(members(each, self._words)) for each in new])
            drops = self._game.intact()[self._target] - answers[:, self._target]
            self._drop_of.update(zip(new, drops.tolist(), strict=True))
        return [self._drop_of[each] for each in sets]

    def _rises(self, sets: Sequence[WordSet]) -> list[float]:
        return [-drop for drop in self._drops(sets)]
