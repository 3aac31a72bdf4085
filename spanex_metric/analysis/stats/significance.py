"""p-values for paired differences, and their correction for the number of comparisons."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from spanex_metric.analysis.stats.bootstrap import Estimate
from spanex_metric.analysis.stats.cells import Cells, Units

_ROUNDING = 1e-12  # Sums that should cancel leave less, and may all leave it on one side of zero.


class Significance(NamedTuple):
    error: float  # The standard error of the mean.
    p: float
    effective_size: int


def significance(rows: pd.DataFrame, score: str) -> Significance:
    """A two-sided t-test of the mean that the tables give, in which all rows of an instance count as one."""
    rows = rows.dropna(subset=score)
    if rows.empty:
        return Significance(math.nan, 1.0, 0)
    values = rows[score].to_numpy(float)
    cells = Cells(Units.of(rows), values[:, None])
    ((_, n),) = cells.sample_sizes()
    if n < 2:
        return Significance(math.nan, 1.0, n)
    weights = cells.row_weights()
    mean = float(weights @ values)
    residuals = np.bincount(cells.instance_of_row, weights * (values - mean))
    error = math.sqrt(n / (n - 1) * (residuals**2).sum())
    p = 2 * special.stdtr(n - 1, -_in_errors(mean, error))

    chance_error = _error_of_chance(rows, weights)
    chance_p = 2 * special.ndtr(-_in_errors(mean, chance_error))
    return Significance(max(error, chance_error), float(max(p, chance_p)), n)


def mean_of_blocks(rows: pd.DataFrame, score: str) -> tuple[Estimate, Significance]:
    """Each `block` weighs the same. The interval is Student's, as there may be too few blocks to resample."""
    means = rows.groupby("block")[score].mean()
    mean, error, n = float(means.mean()), float(means.sem()), len(means)
    reach = float(special.stdtrit(n - 1, 0.975)) * error
    p = float(2 * special.stdtr(n - 1, -_in_errors(mean, error)))
    return Estimate(score, mean, mean - reach, mean + reach, n, small=False), Significance(error, p, n)


def holm(p_values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """The p-values after Holm's correction, in which each test has a share of the error rate by its weight."""
    corrected = [1.0] * len(p_values)
    remaining, highest = sum(weights), 0.0
    for test in np.argsort(np.divide(p_values, weights), kind="stable"):
        highest = max(highest, p_values[test] * remaining / weights[test])
        corrected[test] = min(1.0, highest)
        remaining -= weights[test]
    return corrected


def _error_of_chance(rows: pd.DataFrame, weights: np.ndarray) -> float:
    """How far the mean would move if the explanations were draws of chance themselves.

    Where a model hangs on a rare word, a few random explanations may all miss it. They then trail chance by a steady
    amount, which fools a t-test. Rows with the same score may well be the same words, so they move together.
    """
    if "spread" not in rows:
        return 0.0
    moves = (weights * rows.spread).groupby([rows.instance, rows.own_comp]).sum()
    return math.sqrt((moves**2).sum())


def _in_errors(mean: float, error: float) -> float:
    if abs(mean) < _ROUNDING:
        return 0.0
    return abs(mean) / error if error else math.inf
