"""All that a result consists of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import pyarrow as pa

from spanex_common.arguments import Json
from spanex_dataset.schema import Instance
from spanex_metric.core.settings import Settings
from spanex_metric.results.explained import EXPLAINED_SCHEMA
from spanex_metric.results.rows import is_control, without_views
from spanex_metric.results.run import Run
from spanex_metric.results.scored import Scored
from spanex_metric.results.summary import summarise


@dataclass(frozen=True, eq=False)
class ResultData:
    scored: Scored
    instances: Mapping[str, Instance]  # By the key that the rows name.
    runs: tuple[Run, ...]
    cross_check: Scored | None = None  # Under the other operator.
    explained: pa.Table = field(default_factory=EXPLAINED_SCHEMA.empty_table)

    @cached_property
    def summary(self) -> Json:
        return summarise(self.main_frame, self.scored, self.explained, self.instances, self.runs)

    @property
    def settings(self) -> list[Settings]:
        return [run.settings for run in self.runs]

    @property
    def models(self) -> list[str]:
        return [model["name"] for model in self.summary["models"]]

    @property
    def has_synergy(self) -> bool:
        return any(settings.synergy for settings in self.settings)

    @cached_property
    def main_frame(self) -> pd.DataFrame:
        """The explanations and their controls, without views."""
        return without_views(self.scored.frame)

    @property
    def explanation_rows(self) -> pd.DataFrame:
        return self.main_frame[~is_control(self.main_frame)]
