"""Means with 95% bootstrap intervals that resample instances."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from spanex_dataset.schema import scheme_order
from spanex_metric.analysis.stats.cells import Cells, Units
from spanex_metric.results.units import SMALLEST_GROUP

RESAMPLES = 2000
SMALLEST_EFFECT = 0.0005  # Anything less would be shown as 0.000.

_BLOCK = 64  # Instances or resamples that are taken at a time, so that they stay in the processor's cache.


class Estimate(NamedTuple):
    """The last columns of every analysis table. Those before them name the group."""

    score: str
    mean: float
    low: float
    high: float
    n: int
    small: bool

    @property
    def side_of_zero(self) -> str:
        """Says "more" or "less" where the interval is clear of zero and the group large enough; else nothing."""
        if self.small:
            return ""
        if self.low > SMALLEST_EFFECT:
            return "more"
        return "less" if self.high < -SMALLEST_EFFECT else ""


def estimates(rows: pd.DataFrame, by: Sequence[str], scores: Sequence[str], seed: int) -> pd.DataFrame:
    """One line for each group and score. Instances are averaged first, and then annotators and models."""
    lines = []
    units, columns = Units.of(rows), [rows[score].to_numpy(float) for score in scores]
    for key, positions in sorted(groups_of(rows, by).items(), key=lambda item: _order(item[0])):
        cells = Cells(units.at(positions), np.column_stack([column[positions] for column in columns]))
        lines += [(*key, *estimate) for estimate in _group_estimates(cells, scores, seed)]
    return pd.DataFrame(lines, columns=[*by, *Estimate._fields])


def in_scheme_order(table: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The groups of several tables of `estimates`, in the order that one would have had."""
    keys = list(map(_order, table[list(by)].itertuples(index=False)))
    return table.iloc[sorted(range(len(keys)), key=keys.__getitem__)].reset_index(drop=True)


def groups_of(rows: pd.DataFrame, by: Sequence[str]) -> dict[tuple, np.ndarray]:
    """The positions of each group's rows, under its values in the columns `by`."""
    groups = rows.groupby(list(by)).indices
    return groups if len(by) > 1 else {(name,): positions for name, positions in groups.items()}


def estimate_from_sums(sums: pd.DataFrame, score: str, value_of: Callable[..., np.ndarray], seed: int) -> Estimate:
    """For a score that is no mean. `sums` has a line for each instance, and `value_of` takes each column's total."""
    values = value_of(*(sums.to_numpy(float).T @ _weights(len(sums), seed)))
    return Estimate(score, float(values[0]), *_interval(values[1:], len(sums)), len(sums), len(sums) < SMALLEST_GROUP)


def lines_of(table: pd.DataFrame, *names: str) -> Iterator[tuple[tuple[str, ...], Estimate]]:
    """Each line of an analysis table: its values in the columns `names`, and its estimate."""
    for line in table[[*names, *Estimate._fields]].itertuples(index=False, name=None):
        yield line[: len(names)], Estimate(*line[len(names) :])


def _order(key: Sequence[object]) -> list[tuple[int, str]]:
    return scheme_order([f"{name:012d}" if isinstance(name, int | np.integer) else name for name in key])


def _group_estimates(cells: Cells, scores: Sequence[str], seed: int) -> Iterator[Estimate]:
    totals, counted = _sums_over_strata(cells, _weights(cells.instance_count, seed))
    for score, total, count, (n, effective) in zip(scores, totals, counted, cells.sample_sizes(), strict=True):
        if n:
            means = total[count > 0] / count[count > 0]
            low, high = _interval(means[1:], effective)
            yield Estimate(score, float(means[0]), low, high, n, small=effective < SMALLEST_GROUP)


def _sums_over_strata(cells: Cells, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each score and resample, the sum of the strata's means, and how many strata have one."""
    lines = np.vstack([cells.means.T, cells.has_value.T])
    totals, counted = np.zeros((2, len(lines) // 2, 1 + RESAMPLES))
    for stratum in cells.strata():
        products = np.zeros((len(lines), 1 + RESAMPLES))
        for start in stratum[::_BLOCK]:
            block = slice(start, min(start + _BLOCK, stratum.stop))
            products += lines[:, block] @ weights[cells.instances[block]].astype(float)
        sums, sizes = np.split(products, 2)
        totals += sums / np.maximum(sizes, 1)
        counted += sizes > 0
    return totals, counted


def _interval(resampled: np.ndarray, n: int) -> tuple[float, float]:
    if n < 2:
        return np.nan, np.nan
    # Plain percentiles are too narrow for small n; these are widened as Student's t is.
    tail = special.ndtr(np.sqrt(n / (n - 1)) * special.stdtrit(n - 1, 0.025))
    places = np.array([tail, 1 - tail]) * (len(resampled) - 1)
    low, high = np.interp(
        places, np.arange(len(resampled)), np.sort(resampled)
    )  # As np.quantile, in a fifth of the time.
    return float(low), float(high)


@lru_cache(maxsize=4)
def _weights(n: int, seed: int) -> np.ndarray:
    """How often each instance is drawn: once each in the first column, and then in every resample."""
    generator, columns = np.random.default_rng([abs(seed), n]), [np.ones((1, n), np.uint8)]
    for start in range(0, RESAMPLES, _BLOCK):
        count = min(_BLOCK, RESAMPLES - start)
        drawn = generator.integers(n, size=(count, n)) + n * np.arange(count)[:, None]
        columns.append(np.bincount(drawn.ravel(), minlength=count * n).astype(np.uint8).reshape(count, n))
    return np.ascontiguousarray(np.vstack(columns).T)
