"""All that a result consists of."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from spanex_common.arguments import Json
from spanex_dataset.schema import Instance
from spanex_metric.results.rows import flat_frame, without_views
from spanex_metric.results.run import Run
from spanex_metric.results.summary import summarise


@dataclass(frozen=True, eq=False)
class ResultData:
    rows: pa.Table
    instances: Mapping[str, Instance]  # By the key that the rows name.
    runs: tuple[Run, ...]

    @cached_property
    def summary(self) -> Json:
        return summarise(flat_frame(without_views(self.rows)), self.instances, self.runs)
