"""The coarse step: try each piece of one text with each piece of the other. Two such pieces are a cell."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from spanex_metric.core.synergy import Pair
from spanex_metric.explainers.synergy.prober import NOISE, Prober

SCAN_SHARE = 0.375  # Of the budget, for the two passes that each cell takes.
CONTEXT_WEIGHT = 0.5
PREDICTION_WEIGHT = 0.25
_PIECE_RATIO = 1.5  # Part 2 is the claim, so Part 1's pieces may be this much longer.


class Pieces(NamedTuple):
    ones: list[range]
    twos: list[range]


def pieces_of(parts: Pair, budget: int) -> Pieces:
    """Even pieces of about two words (three pieces at least), or longer ones if the budget has too few cells."""
    most_cells = int(budget * SCAN_SHARE / 2)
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


def scan(prober: Prober, pieces: Pieces, labels: Sequence[str] | None) -> list[Pair]:
    """The cells that have any synergy, strongest first."""
    cells = [Pair(one, two) for one, two in product(*pieces)]
    sizes = np.linalg.norm(prober.synergies(cells), axis=1)
    alone = _interactions_alone(prober, cells, pieces)
    if labels and "entailment" in labels:
        matches = alone[:, labels.index("entailment")]
    else:
        matches = np.linalg.norm(alone, axis=1)
    crosswise = _crosswise(prober, cells)
    if crosswise:  # The reasons themselves show only alone.
        matches = np.maximum(matches, alone[:, prober.predicted()])

    strengths = {}
    for cell, size, match in zip(cells, sizes, matches, strict=True):
        if size > NOISE:
            in_context = CONTEXT_WEIGHT * size + PREDICTION_WEIGHT * prober.for_the_prediction(cell)
            strengths[cell] = -math.inf if cell in crosswise else match + in_context
    return sorted(strengths, key=strengths.__getitem__, reverse=True)


def partners(cells: Sequence[Pair], pieces: Pieces) -> list[Pair]:
    """In a neural network nearly all cells have some synergy, so each piece keeps its strongest partner only."""
    if len(cells) <= len(pieces.ones) * len(pieces.twos) / 2:
        return list(cells)
    chosen = []
    taken: set[int] = set()
    for cell in cells:
        if taken.isdisjoint([*cell.one, *cell.two]):
            chosen.append(cell)
            taken.update(*cell)
    return chosen


def _crosswise(prober: Prober, cells: Sequence[Pair]) -> set[Pair]:
    """Two reasons for the prediction hide each other, and each half of one stands in for the other's far half."""
    found = set(filter(prober.stand_in_for_each_other, cells))
    return found if len(found) > 1 else set()


def _interactions_alone(prober: Prober, cells: Sequence[Pair], pieces: Pieces) -> np.ndarray:
    """Each cell's interaction with all other words perturbed: what neither its row nor its column accounts for.

    In the whole input one contradiction can drown every other pair. Alone, related pieces stand out on entailment.
    """
    grid = prober.alone(cells).reshape(len(pieces.ones), len(pieces.twos), -1)
    grid = grid - grid.mean(axis=0, keepdims=True)
    grid = grid - grid.mean(axis=1, keepdims=True)
    return grid.reshape(len(cells), -1)
