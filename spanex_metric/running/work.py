"""What is done to each instance, and the doing of it on one chunk."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier, Progress
from spanex_metric.core.game import Game, Games
from spanex_metric.core.settings import Settings
from spanex_metric.models.model import Model

CHUNK_INSTANCES = 32

_ROWS_CHECKED_IN_FP32 = 8  # In each chunk.


@dataclass(frozen=True)
class Work:
    """Saved chunks are known by this repr, so `recipe` must hold all that decides the rows besides the settings."""

    participle: str  # As in "32 instances had been scored already".
    rows_of: Callable[[Model, Game], Sequence[Mapping[str, object]]] = field(repr=False)
    schema: pa.Schema  # It has the case's key as `instance`. Any `seconds` are filled in, as the chunk's mean.
    settings: Settings
    recipe: object
    # About how many forward passes an instance takes. It may ask the game, which answers at random and at no cost.
    passes: Callable[[Model, Game], int] = field(repr=False)
    checks_precision: bool = False
    chunk_instances: int = CHUNK_INSTANCES
    can_resume: bool = True  # Not where the recipe leaves something out, such as the code of a user's function.
    title: str | None = None  # Beside the model's name, where a run has several kinds of work.


class PrecisionChange(NamedTuple):
    """What reduced precision did to one input."""

    moved_by: float
    flipped: bool


class Done(NamedTuple):
    rows: pa.Table
    engine: str
    precision_changes: list[PrecisionChange]


def do_chunk(
    cases: Sequence[Case], work: Work, model: Model, classifier: Classifier, progress: Progress, expected_rows: int
) -> Done:
    games = Games(classifier, work.settings.seed, progress, expected_rows, model.labels)
    rows: list[Mapping[str, object]] = []
    start = time.perf_counter()
    found = games.play(cases, partial(work.rows_of, model))
    seconds = (time.perf_counter() - start) / len(cases)
    for own in found:
        rows += [{**row, "seconds": seconds} for row in own]
    is_checked = (
        work.checks_precision and work.settings.precision != "fp32" and not model.own_precision(work.settings.precision)
    )
    changes = _precision_changes(games) if is_checked else []
    return Done(pa.Table.from_pylist(rows, work.schema), classifier.engine, changes)


def merged(chunks: Sequence[Done]) -> Done:
    rows = pa.concat_tables(chunk.rows for chunk in chunks).sort_by("instance")
    changes, engines = [], set()
    for chunk in chunks:
        changes += chunk.precision_changes
        engines.update(chunk.engine.split("; "))
    return Done(rows, "; ".join(sorted(engines)), changes)


def _precision_changes(games: Games) -> list[PrecisionChange]:
    sample = sorted(set(np.linspace(0, len(games.rows) - 1, _ROWS_CHECKED_IN_FP32).astype(int).tolist()))
    in_fp32 = games.classifier.probabilities([games.rows[number] for number in sample], fp32=True)
    changes = []
    for exact, rough in zip(in_fp32, games.answers(sample), strict=True):
        predicted = exact.argmax()
        changes.append(
            PrecisionChange(float(abs(exact[predicted] - rough[predicted])), bool(rough.argmax() != predicted))
        )
    return changes
