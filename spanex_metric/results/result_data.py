"""All that a result consists of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from spanex_common.arguments import Json
from spanex_dataset.schema import Instance
from spanex_metric.core.settings import Settings
from spanex_metric.results.explained import EXPLAINED_SCHEMA
from spanex_metric.results.rows import is_control, mean_frame, without_views
from spanex_metric.results.run import Run
from spanex_metric.results.summary import summarise


class Scored(NamedTuple):
    """What the models gave under one operator."""

    rows: pa.Table
    pairs: pa.Table  # The synergy test's rows, with the interactions that it skipped.


@dataclass(frozen=True, eq=False)
class ResultData:
    scored: Scored
    instances: Mapping[str, Instance]  # By the key that the rows name.
    runs: tuple[Run, ...]
    cross_check: Scored | None = None  # Under the other operator.
    explained: pa.Table = field(default_factory=EXPLAINED_SCHEMA.empty_table)

    @cached_property
    def summary(self) -> Json:
        return summarise(self.main_frame, self.scored.pairs, self.explained, self.instances, self.runs)

    @property
    def settings(self) -> list[Settings]:
        return [run.settings for run in self.runs]

    @property
    def has_synergy(self) -> bool:
        return any(settings.synergy for settings in self.settings)

    @cached_property
    def main_frame(self) -> pd.DataFrame:
        """The explanations and their controls, without views."""
        return mean_frame(without_views(self.scored.rows))

    @property
    def explanation_rows(self) -> pd.DataFrame:
        return self.main_frame[~is_control(self.main_frame)]
