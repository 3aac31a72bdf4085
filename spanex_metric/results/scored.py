"""What the models gave under one operator."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa

from spanex_metric.results.compact import Compact, release_memory
from spanex_metric.results.pairs import pair_lines
from spanex_metric.results.rows import mean_frame


@dataclass(frozen=True, eq=False)
class Scored:
    rows: Compact
    pairs: Compact  # The synergy test's rows, with the interactions that it skipped.

    @classmethod
    def of(cls, rows: pa.Table, pairs: pa.Table) -> "Scored":
        return cls(Compact.of(rows), Compact.of(pairs))

    @cached_property
    def frame(self) -> pd.DataFrame:
        frame = mean_frame(self.rows)
        release_memory()
        return frame

    @cached_property
    def pair_lines(self) -> pd.DataFrame:
        lines = pair_lines(self.pairs)
        release_memory()
        return lines
