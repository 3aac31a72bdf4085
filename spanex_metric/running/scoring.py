"""The scorer: from a chunk of cases to one score row for each curve."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier, Progress
from spanex_metric.core.game import Games
from spanex_metric.core.plan import Plan
from spanex_metric.models.model import Model
from spanex_metric.results.rows import SCHEMA, score_rows

_ROWS_CHECKED_IN_FP32 = 8  # In each chunk.


class Scored(NamedTuple):
    rows: pa.Table
    engine: str
    # For each sampled input, how far reduced precision moved p, and whether it changed the prediction.
    precision_errors: list[tuple[float, bool]]


def score_chunk(cases: Sequence[Case], model: Model, classifier: Classifier, plan: Plan, progress: Progress) -> Scored:
    games = Games(classifier, plan.settings.seed, progress)
    rows = list(chain.from_iterable(games.play(cases, partial(score_rows, plan, model))))
    errors = [] if plan.settings.precision == "fp32" else _precision_errors(games)
    return Scored(pa.Table.from_pylist(rows, SCHEMA), classifier.engine, errors)


def _precision_errors(games: Games) -> list[tuple[float, bool]]:
    sample = sorted(set(np.linspace(0, len(games.rows) - 1, _ROWS_CHECKED_IN_FP32).astype(int).tolist()))
    exact = games.classifier.probabilities([games.rows[index] for index in sample], fp32=True)
    return [
        (float(abs(full.max() - rough[full.argmax()])), bool(full.argmax() != rough.argmax()))
        for full, rough in zip(exact, games.answers(sample), strict=True)
    ]
