"""The coarse step: try each piece of one text with each piece of the other. Two such pieces are a cell."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from spanex_metric.core.synergy import Pair
from spanex_metric.explainers.synergy.prober import Prober

SCAN_SHARE = 0.375  # Of the budget, for the two passes that each cell takes.
CONTEXT_WEIGHT = 0.5
PREDICTION_WEIGHT = 0.25
_NOISE = 0.01


class Pieces(NamedTuple):
    ones: list[range]
    twos: list[range]


def pieces_of(parts: Pair, budget: int) -> Pieces:
    """Even pieces of about two words, or longer ones where the budget does not cover so many cells."""
    most_cells = int(budget * SCAN_SHARE / 2)
    ones, twos = (max(math.ceil(len(part) / 2), min(len(part), 3)) for part in parts)
    while ones * twos > most_cells:
        # Part 2 is the claim, so its pieces are kept shorter.
        are_ones_shorter = len(parts.one) / ones <= 1.5 * len(parts.two) / twos
        if ones > 1 and (twos <= 2 or (are_ones_shorter and ones > 2)):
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
    strengths = {}
    for cell, size, match in zip(cells, sizes, _matches_alone(prober, cells, pieces, labels), strict=True):
        if size > _NOISE:
            strengths[cell] = match + CONTEXT_WEIGHT * size + PREDICTION_WEIGHT * prober.for_the_prediction(cell)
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


def _matches_alone(prober: Prober, cells: Sequence[Pair], pieces: Pieces, labels: Sequence[str] | None) -> np.ndarray:
    """Each cell's interaction with all other words perturbed: what neither its row nor its column accounts for.

    In the whole input one contradiction can drown every other pair. Alone, related pieces stand out on entailment.
    """
    grid = prober.alone(cells).reshape(len(pieces.ones), len(pieces.twos), -1)
    grid = grid - grid.mean(axis=0, keepdims=True)
    grid = grid - grid.mean(axis=1, keepdims=True)
    by_class = grid.reshape(len(cells), -1)
    if labels and "entailment" in labels:
        return by_class[:, labels.index("entailment")]
    return np.linalg.norm(by_class, axis=1)
