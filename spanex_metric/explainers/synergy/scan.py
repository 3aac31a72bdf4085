"""The coarse step: try each piece of one text with each piece of the other. Two such pieces are a cell."""

import math
from collections.abc import Sequence
from itertools import product
from statistics import mean
from typing import NamedTuple

import numpy as np

from spanex_metric.core.synergy import Pair
from spanex_metric.explainers.synergy.prober import NOISE, Prober

SCAN_SHARE = 9 / 16  # Of the budget, for the three passes that a cell may take.
_PIECE_RATIO = 1.5  # Part 2 is the claim, so Part 1's pieces may be this much longer.

# The weights in a cell's strength.
IN_CONTEXT = 0.3
WITH_ONE_CLAIM = 0.45
SUPPORT = 0.55
BOTH_ALONE = 0.3


class Pieces(NamedTuple):
    ones: list[range]
    twos: list[range]


class Scan(NamedTuple):
    """The cells worth a closer look, strongest first. In a neural network most have some synergy: it `is_noisy`."""

    cells: list[Pair]
    is_noisy: bool

    def candidates(self, first: Pair | None) -> list[Pair]:
        """Amid noise, each word keeps its strongest partner only."""
        chosen = []
        taken: set[int] = set()
        for pair in [first, *self.cells] if first else self.cells:
            if not self.is_noisy or taken.isdisjoint([*pair.one, *pair.two]):
                chosen.append(pair)
                taken.update(*pair)
        return chosen


def pieces_of(parts: Pair, budget: int) -> Pieces:
    """Even pieces of about two words (three pieces at least), or longer ones if the budget has too few cells."""
    most_cells = int(budget * SCAN_SHARE / 3)
    ones, twos = (max(math.ceil(len(part) / 2), min(len(part), 3)) for part in parts)
    while ones * twos > most_cells:
        is_part_1_finer = len(parts.one) / ones <= _PIECE_RATIO * len(parts.two) / twos
        if twos <= 2 or (is_part_1_finer and ones > 2):  # A part keeps two pieces while the other has more.
            ones -= 1
        else:
            twos -= 1
    return Pieces(split(parts.one, ones), split(parts.two, twos))


def split(span: range, count: int) -> list[range]:
    return [span[len(span) * piece // count : len(span) * (piece + 1) // count] for piece in range(count)]


def scan(prober: Prober, pieces: Pieces, labels: Sequence[str] | None) -> Scan:
    cells = [Pair(one, two) for one, two in product(*pieces)]
    sizes = dict(zip(cells, prober.sizes(cells), strict=True))
    interacting = [cell for cell in cells if sizes[cell] > NOISE]
    if len(interacting) <= len(cells) / 2:
        return Scan(sorted(interacting, key=sizes.__getitem__, reverse=True), is_noisy=False)

    crosswise = _crosswise(prober, cells)
    telling = [labels.index("entailment")] if labels and "entailment" in labels else []
    if telling and crosswise:  # The reasons themselves show only alone.
        telling.append(prober.predicted())
    strengths = {}
    for cell, alone in zip(cells, _strengths_alone(prober, cells, pieces, telling), strict=True):
        strengths[cell] = alone + (0 if cell in crosswise else IN_CONTEXT * sizes[cell])
    average = mean(strengths.values())
    strong = [cell for cell in interacting if strengths[cell] > average - NOISE and cell not in crosswise]
    return Scan(sorted(strong, key=strengths.__getitem__, reverse=True), is_noisy=True)


def _crosswise(prober: Prober, cells: Sequence[Pair]) -> set[Pair]:
    """Two reasons for the prediction hide each other, and each half of one stands in for the other's far half."""
    found = set(filter(prober.stand_in_for_each_other, cells))
    return found if len(found) > 1 else set()


def _strengths_alone(prober: Prober, cells: Sequence[Pair], pieces: Pieces, telling: list[int]) -> np.ndarray:
    """In the whole input one contradiction can drown every other pair, so each piece of Part 2 is also judged alone.

    Related pieces then stand out on the `telling` classes, where those are known.
    """
    supports = _interactions(-prober.with_one_claim(cells), pieces)
    both_alone = prober.alone(cells)
    strengths = WITH_ONE_CLAIM * np.linalg.norm(supports, axis=1)
    if not telling:
        return strengths + BOTH_ALONE * np.linalg.norm(_interactions(both_alone, pieces), axis=1)
    return strengths + (SUPPORT * supports + BOTH_ALONE * both_alone)[:, telling].max(axis=1)


def _interactions(logits: np.ndarray, pieces: Pieces) -> np.ndarray:
    """What neither a cell's row nor its column accounts for."""
    grid = logits.reshape(len(pieces.ones), len(pieces.twos), -1)
    grid = grid - grid.mean(axis=0, keepdims=True)
    grid = grid - grid.mean(axis=1, keepdims=True)
    return grid.reshape(logits.shape)
