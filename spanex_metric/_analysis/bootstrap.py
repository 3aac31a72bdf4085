"""Means with 95% bootstrap intervals that resample instances."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import special

from spanex_dataset._schema import scheme_order

RESAMPLES = 2000
SMALLEST_GROUP = 10  # Instances; a smaller group is marked, and supports no finding.
ROUNDING = 1e-5  # Batching alone can move a probability by less than this.
ESTIMATE_COLUMNS = ["mean", "low", "high", "n", "small"]


def estimates(rows: pd.DataFrame, by: Sequence[str], scores: Sequence[str], seed: int) -> pd.DataFrame:
    """One line for each group and score. Instances are averaged first, and then annotators and models."""
    lines = []
    groups = rows[list(dict.fromkeys([*by, "instance", "model", "annotator", *scores]))].groupby(list(by))
    for key, group in sorted(groups, key=lambda item: _order(item[0])):
        for score, (mean, low, high, n) in zip(scores, _intervals(group, scores, seed), strict=True):
            if n:
                lines.append((*key, score, mean, low, high, n, n < SMALLEST_GROUP))
    return pd.DataFrame(lines, columns=[*by, "score", *ESTIMATE_COLUMNS])


def is_above_zero(lines: pd.DataFrame) -> pd.Series:
    return (lines.low > ROUNDING) & (lines.n >= SMALLEST_GROUP)


def is_below_zero(lines: pd.DataFrame) -> pd.Series:
    return (lines.high < -ROUNDING) & (lines.n >= SMALLEST_GROUP)


def _order(key: Sequence[object]) -> list[tuple[int, str]]:
    return scheme_order([f"{name:012d}" if isinstance(name, int | np.integer) else name for name in key])


def _intervals(group: pd.DataFrame, scores: Sequence[str], seed: int) -> list[tuple[float, float, float, int]]:
    instances, names = pd.factorize(group.instance, sort=True)
    strata = group.groupby(["model", "annotator"]).ngroup().to_numpy()
    cells = group[list(scores)].groupby([strata, instances]).mean()
    weights = _weights(len(names), seed)

    totals, counted = np.zeros((2, len(scores), 1 + RESAMPLES))
    for _, stratum in cells.groupby(level=0):
        values = stratum.to_numpy().T
        own = weights[stratum.index.get_level_values(1)]
        sizes = ~np.isnan(values) @ own
        totals += np.nan_to_num(values) @ own / np.maximum(sizes, 1)
        counted += sizes > 0
    sample_sizes = cells.notna().groupby(level=1).any().sum()
    return [
        _interval(total[count > 0] / count[count > 0], int(n))
        for total, count, n in zip(totals, counted, sample_sizes, strict=True)
    ]


def _interval(means: np.ndarray, n: int) -> tuple[float, float, float, int]:
    """`means` holds the sample's own mean and then the resamples'."""
    if n < 2:
        return float(means[0]) if n else np.nan, np.nan, np.nan, n
    # Plain percentiles are too narrow for small n; these are widened as Student's t is.
    tail = special.ndtr(np.sqrt(n / (n - 1)) * special.stdtrit(n - 1, 0.025))
    low, high = np.quantile(means[1:], [tail, 1 - tail])
    return float(means[0]), float(low), float(high), n


@lru_cache(maxsize=4)
def _weights(n: int, seed: int) -> np.ndarray:
    """How often each instance is drawn: once each in the first column, and then in every resample."""
    generator = np.random.default_rng([abs(seed), n])
    draws = (np.bincount(generator.integers(n, size=n), minlength=n) for _ in range(RESAMPLES))
    return np.column_stack([np.ones(n), *draws])
