"""A group's rows in the order in which they are averaged: by instance first, and then by annotator and model."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Units(NamedTuple):
    """For each row, numbers in place of names. A stratum is one model with one annotator."""

    models: np.ndarray
    strata: np.ndarray
    instances: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Units":
        models, annotators, instances = (
            pd.factorize(rows[name], sort=True)[0] for name in ("model", "annotator", "instance")
        )
        return cls(models, models * (annotators.max(initial=0) + 1) + annotators, instances)

    def at(self, positions: np.ndarray) -> "Units":
        return Units(*(numbers[positions] for numbers in self))


class SampleSize(NamedTuple):
    instances: int
    effective: int


class Cells:
    """A cell holds the rows of one instance in one stratum. `values` has a line for each row, and may have gaps."""

    def __init__(self, units: Units, values: np.ndarray) -> None:
        names, self.instance_of_row = np.unique(units.instances, return_inverse=True)
        self.instance_count = len(names)
        keys = units.strata * len(names) + self.instance_of_row
        _, first_rows, self._cell_of_row = np.unique(keys, return_index=True, return_inverse=True)
        self.instances = self.instance_of_row[first_rows]
        _, self._first_cells, self._stratum_of_cell = np.unique(
            units.strata[first_rows], return_index=True, return_inverse=True
        )
        _, self._model_of_stratum = np.unique(units.models[first_rows][self._first_cells], return_inverse=True)

        is_gap = np.isnan(values)
        counts = _sums(~is_gap, self._cell_of_row)
        self.has_value = counts > 0
        self.means = _sums(np.where(is_gap, 0, values), self._cell_of_row) / np.maximum(counts, 1)  # 0 in a gap.

    def strata(self) -> list[range]:
        """The cells of each."""
        return list(map(range, self._first_cells, [*self._first_cells[1:], len(self.instances)]))

    def row_weights(self) -> np.ndarray:
        """Each row's share in the mean, if there are no gaps."""
        cells_in_stratum = np.bincount(self._stratum_of_cell)[self._stratum_of_cell]
        return 1 / (len(self._first_cells) * cells_in_stratum * np.bincount(self._cell_of_row))[self._cell_of_row]

    def sample_sizes(self) -> list[SampleSize]:
        """Annotators weigh the same, so one with few instances makes the mean less sure than n suggests.

        So do models, which may share their instances: a mean over them is only as sure as that of the one with fewest.
        """
        instances = (_sums(self.has_value, self.instances) > 0).sum(axis=0)
        counts = _sums(self.has_value, self._stratum_of_cell)
        annotators = _sums(counts > 0, self._model_of_stratum)
        variances = _sums((counts > 0) / np.maximum(counts, 1), self._model_of_stratum)
        by_model = np.divide(annotators**2, variances, out=np.full(variances.shape, np.inf), where=annotators > 0)
        effective = np.minimum(by_model.min(axis=0).round(9).round(), instances)
        return list(map(SampleSize, instances.tolist(), effective.astype(int).tolist()))


def _sums(lines: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A line for each group, with the sums of its lines."""
    return np.column_stack([np.bincount(groups, column) for column in lines.T])
