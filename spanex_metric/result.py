"""The one result type."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spanex_common.messages import check_choice
from spanex_dataset.schema import Instance
from spanex_metric.choices import Scale
from spanex_metric.core.scores import SCORE_COLUMNS
from spanex_metric.results.pooling import combined
from spanex_metric.results.result_folder import check_replaceable, read_results, write_results
from spanex_metric.results.rows import flat_frame, main_rows
from spanex_metric.results.summary import summarise

if TYPE_CHECKING:
    from spanex_metric.analysis.analysis import Analysis


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What `score`, `evaluate` and `load_results` return."""

    _rows: pa.Table
    _instances: Mapping[str, Instance]
    _runs: Sequence[Mapping[str, Any]]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The six mean scores, `n`, the settings, counts of what was skipped or cut, and means by `groups`."""
        return summarise(flat_frame(self._rows.filter(pc.is_null(self._rows["view"]))), self._instances, self._runs)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row for each model, instance and explanation, as in `scores.parquet`."""
        return main_rows(self._rows).to_pandas()

    @cached_property
    def analysis(self) -> "Analysis":
        """The paper's analyses and the comparison of explainers, with intervals."""
        from spanex_metric.analysis.analysis import Analysis

        return Analysis(flat_frame(self._rows), self._instances, self.summary)

    def save(self, out: str | os.PathLike[str], *, report: bool = True, scale: Scale = "per-word") -> None:
        """Write the result folder. `scale` picks the scores that the report shows first."""
        check_choice("scale", scale, get_args(Scale))
        check_replaceable(Path(out))
        files = {}
        if report:
            from spanex_metric.report.page import report_files  # Imports matplotlib, which is slow.

            files = report_files(self.analysis, scale)
        write_results(Path(out), self._rows, self._instances, self.summary, files)

    def __repr__(self) -> str:
        def described(means: Mapping[str, Any]) -> str:
            return ", ".join([*(f"{name}={means[name]:.3f}" for name in SCORE_COLUMNS[:3]), f"n={means['n']}"])

        explainers = self.summary["explainers"]
        if len(explainers) == 1:
            return f"Result({described(self.summary)})"
        return f"Result({'; '.join(f'{name}: {described(means)}' for name, means in explainers.items())})"


def load_results(*folders: str | os.PathLike[str]) -> Result:
    """Read one result folder, or pool several. Runs with different operators or protocols are refused."""
    if not folders:
        raise ValueError("No result folder is given. Name at least one.")
    stored = {os.fspath(folder): read_results(Path(folder)) for folder in folders}
    return Result(*(combined(stored) if len(stored) > 1 else stored.popitem()[1]))
