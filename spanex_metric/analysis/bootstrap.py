"""Means with 95% bootstrap intervals that resample instances."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from spanex_dataset.schema import scheme_order

RESAMPLES = 2000
SMALLEST_GROUP = 10  # Instances; a smaller group is marked, and supports no finding.
SMALLEST_EFFECT = 0.0005  # Anything less would be shown as 0.000.
ESTIMATE_COLUMNS = ["mean", "low", "high", "n", "small"]

Estimate = tuple[float, float, float, int, bool]


def estimates(rows: pd.DataFrame, by: Sequence[str], scores: Sequence[str], seed: int) -> pd.DataFrame:
    """One line for each group and score. Instances are averaged first, and then annotators and models."""
    lines = []
    rows = rows[list(dict.fromkeys([*by, "instance", "model", "annotator", *scores]))]
    rows = rows.assign(instance=rows.instance.astype(str).str.replace("-.*", "", regex=True))  # Repeats count once.
    for key, group in sorted(rows.groupby(list(by)), key=lambda item: _order(item[0])):
        lines += [(*key, score, *estimate) for score, estimate in _intervals(group, scores, seed)]
    return pd.DataFrame(lines, columns=[*by, "score", *ESTIMATE_COLUMNS])


def side_of_zero(line: Any) -> str:
    """Says "more" or "less" where the interval is clear of zero and the group large enough; else nothing."""
    if line.small:
        return ""
    return "more" if line.low > SMALLEST_EFFECT else "less" if line.high < -SMALLEST_EFFECT else ""


def _order(key: Sequence[object]) -> list[tuple[int, str]]:
    return scheme_order([f"{name:012d}" if isinstance(name, int | np.integer) else name for name in key])


def _intervals(group: pd.DataFrame, scores: Sequence[str], seed: int) -> Iterator[tuple[str, Estimate]]:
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
    present = group[list(scores)].notna().groupby([group.annotator.to_numpy(), instances]).any()
    sample_sizes, by_annotator = present.groupby(level=1).any().sum(), present.groupby(level=0).sum()
    for score, total, count in zip(scores, totals, counted, strict=True):
        if n := int(sample_sizes[score]):
            own_sizes = by_annotator[score].to_numpy()[by_annotator[score].to_numpy() > 0]
            # Annotators weigh the same, so one with few instances makes the mean less sure than n suggests.
            effective = min(n, round(len(own_sizes) ** 2 / (1 / own_sizes).sum()))
            means = total[count > 0] / count[count > 0]
            yield score, (float(means[0]), *_interval(means[1:], effective), n, effective < SMALLEST_GROUP)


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
