"""All that a result consists of."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa

from spanex_common.arguments import Json
from spanex_dataset.schema import Instance
from spanex_metric.results.rows import flat_frame, is_control, without_views
from spanex_metric.results.run import Run
from spanex_metric.results.summary import summarise


@dataclass(frozen=True, eq=False)
class ResultData:
    rows: pa.Table
    pairs: pa.Table  # The synergy test's rows, with the interactions that it skipped.
    instances: Mapping[str, Instance]  # By the key that the rows name.
    runs: tuple[Run, ...]

    @cached_property
    def summary(self) -> Json:
        return summarise(flat_frame(without_views(self.rows)), self.pairs, self.instances, self.runs)

    @property
    def has_synergy(self) -> bool:
        return any(run.settings.synergy for run in self.runs)

    @cached_property
    def explanation_rows(self) -> pd.DataFrame:
        """A flat frame of the explanations' own rows, without controls or views."""
        frame = flat_frame(without_views(self.rows))
        return frame[~is_control(frame)]
