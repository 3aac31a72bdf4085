"""Differences between rows on the same instance."""

from collections.abc import Sequence

import pandas as pd

from spanex_metric.core.scores import SCORE_COLUMNS
from spanex_metric.results.rows import is_control

SETTING = ["model", "instance", "task", "label", "annotator", "type", "level", "view", "at"]


def minus(rows: pd.DataFrame, others: pd.DataFrame, on: Sequence[str]) -> pd.DataFrame:
    """`rows` less the `others` that agree with them `on` these columns; `versus` names the other's explainer."""
    others = others.groupby([*on, "explainer"], as_index=False)[list(SCORE_COLUMNS)].mean()
    paired = rows.merge(others.rename(columns={"explainer": "versus"}), on=list(on), suffixes=("", "_other"))
    return paired.assign(**{score: paired[score] - paired[f"{score}_other"] for score in SCORE_COLUMNS})


def minus_baselines(rows: pd.DataFrame) -> pd.DataFrame:
    """Each explanation less each of its own baselines."""
    own = rows[~is_control(rows)]
    return minus(own.assign(baseline_of=own.explainer), rows[is_control(rows)], [*SETTING, "baseline_of"])
