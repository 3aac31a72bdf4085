"""From each stored version of a result folder to the next. A column that a version lacks is read as empty."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from spanex_common.arguments import Json
from spanex_metric.core.drops import DROP_ALONE, LARGEST_DROP
from spanex_metric.results.run import RANDOM_WORDS

FORMAT = 6


class Upgrade(NamedTuple):
    of_a_run: Json  # What its runs were made with, where they do not say.
    of_scores: Callable[[pa.Table], pa.Table] = lambda rows: rows


def _with_the_prediction_as_target(rows: pa.Table) -> pa.Table:
    return rows.append_column("target", rows["predicted"]).append_column("target_probability", rows["probability"])


def _with_comprehensiveness_as_the_drop(rows: pa.Table) -> pa.Table:
    return rows.append_column(LARGEST_DROP, rows["aopc_comp"]).append_column(DROP_ALONE, rows["aopc_suff"])


_FROM_VERSION = {
    1: Upgrade({"synergy": False}),
    2: Upgrade(
        {"draws": 1, "predates_draws": True, "target": "predicted", "where": {}}, _with_the_prediction_as_target
    ),
    3: Upgrade({"read_options": {}, "notes": [], "bad_spans": []}),
    4: Upgrade({"mask_with": None, "explainer_sources": {}}),
    5: Upgrade({"controls": RANDOM_WORDS, "long": "truncate", "fixed": "none"}, _with_comprehensiveness_as_the_drop),
}


def upgraded_run(run: Json, version: int) -> Json:
    for step in range(version, FORMAT):
        run = _FROM_VERSION[step].of_a_run | run
    return run


def upgraded_scores(rows: pa.Table, version: int) -> pa.Table:
    for step in range(version, FORMAT):
        rows = _FROM_VERSION[step].of_scores(rows)
    return rows
