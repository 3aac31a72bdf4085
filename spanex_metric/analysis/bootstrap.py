"""Means with 95% bootstrap intervals that resample instances."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from spanex_dataset.schema import scheme_order

RESAMPLES = 2000
SMALLEST_GROUP = 10  # Instances; a smaller group is marked, and supports no finding.
SMALLEST_EFFECT = 0.0005  # Anything less would be shown as 0.000.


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


class SampleSize(NamedTuple):
    instances: int
    effective: int


def estimates(rows: pd.DataFrame, by: Sequence[str], scores: Sequence[str], seed: int) -> pd.DataFrame:
    """One line for each group and score. Instances are averaged first, and then annotators and models."""
    lines = []
    rows = rows[list(dict.fromkeys([*by, "instance", "model", "annotator", *scores]))]
    for key, group in sorted(rows.groupby(list(by)), key=lambda item: _order(item[0])):
        lines += [(*key, *estimate) for estimate in _group_estimates(group, scores, seed)]
    return pd.DataFrame(lines, columns=[*by, *Estimate._fields])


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


def _group_estimates(group: pd.DataFrame, scores: Sequence[str], seed: int) -> Iterator[Estimate]:
    instances, names = pd.factorize(group.instance, sort=True)
    strata = group.groupby(["model", "annotator"]).ngroup().to_numpy()
    cells = group[list(scores)].groupby([strata, instances]).mean()
    totals, counted = _sums_over_strata(cells, _weights(len(names), seed))

    sizes = sample_sizes(group, scores)
    for score, total, count in zip(scores, totals, counted, strict=True):
        n, effective = sizes[score]
        if n:
            means = total[count > 0] / count[count > 0]
            low, high = _interval(means[1:], effective)
            yield Estimate(score, float(means[0]), low, high, n, small=effective < SMALLEST_GROUP)


def _sums_over_strata(cells: pd.DataFrame, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each score and resample, the sum of the strata's means, and how many strata have one."""
    totals, counted = np.zeros((2, len(cells.columns), 1 + RESAMPLES))
    for _, stratum in cells.groupby(level=0):
        values = stratum.to_numpy().T
        own = weights[stratum.index.get_level_values(1)]
        sizes = ~np.isnan(values) @ own
        totals += np.nan_to_num(values) @ own / np.maximum(sizes, 1)
        counted += sizes > 0
    return totals, counted


def sample_sizes(rows: pd.DataFrame, scores: Sequence[str]) -> dict[str, SampleSize]:
    """Annotators weigh the same, so one with few instances makes the mean less sure than n suggests.

    So do models, which may share their instances: a mean over them is only as sure as that of the one with fewest.
    """
    present = rows[list(scores)].notna().groupby([rows.model, rows.annotator, rows.instance]).any()
    instances = present.groupby("instance").any().sum()
    counts = present.groupby(["model", "annotator"]).sum()
    by_model = (1 / counts.where(counts > 0)).groupby("model")
    effective = (by_model.count() ** 2 / by_model.sum()).min().fillna(0).round().clip(upper=instances)
    return {score: SampleSize(int(instances[score]), int(effective[score])) for score in scores}


def _interval(resampled: np.ndarray, n: int) -> tuple[float, float]:
    if n < 2:
        return np.nan, np.nan
    # Plain percentiles are too narrow for small n; these are widened as Student's t is.
    tail = special.ndtr(np.sqrt(n / (n - 1)) * special.stdtrit(n - 1, 0.025))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    return float(low), float(high)


@lru_cache(maxsize=4)
def _weights(n: int, seed: int) -> np.ndarray:
    """How often each instance is drawn: once each in the first column, and then in every resample."""
    generator = np.random.default_rng([abs(seed), n])
    draws = (np.bincount(generator.integers(n, size=n), minlength=n) for _ in range(RESAMPLES))
    return np.column_stack([np.ones(n), *draws])
