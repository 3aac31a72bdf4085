"""What is done to each instance, the doing of it on one chunk, and a finished chunk as a file."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from spanex_common.writing import parquet_bytes, write_scratch
from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier, Progress
from spanex_metric.core.game import Game, Games
from spanex_metric.core.settings import Settings
from spanex_metric.models.model import Model

CHUNK_EFFORT = 2**18  # About 4,500 rows of a short pair: enough to fill batches, and little to lose to a kill.

_EFFORT_OF_A_ROW = 32  # Besides its words.
_FEWEST_ROWS = 32  # A paused game takes as much memory as so many.
_ROWS_CHECKED_IN_FP32 = 8  # In each chunk.


@dataclass(frozen=True)
class Work:
    """Saved chunks are known by this repr, so `recipe` must hold all that decides the rows besides the settings."""

    participle: str  # As in "32 instances had been scored already".
    settings: Settings
    recipe: object
    play: Callable[[Model, Game], object] = field(repr=False)
    # From what each game gave, and their mean seconds. Each table has the case's key as `instance`.
    tables: Callable[[Model, list[Any], float], list[pa.Table]] = field(repr=False)
    rows_for: Callable[[Case], int] = field(repr=False)  # Roughly.
    checks_precision: bool = False
    can_resume: bool = True  # Not where the recipe leaves something out, such as the code of a user's function.
    title: str | None = None  # Beside the model's name, where a run has several kinds of work.


class Chunk(NamedTuple):
    cases: list[Case]
    rows: int
    effort: int


class PrecisionChange(NamedTuple):
    """What reduced precision did to one input."""

    moved_by: float
    flipped: bool


class Done(NamedTuple):
    tables: list[pa.Table]
    engine: str
    precision_changes: list[PrecisionChange]

    def save(self, path: Path) -> None:
        content = pa.table({"tables": list(map(parquet_bytes, self.tables))})
        write_scratch(path, parquet_bytes(content.replace_schema_metadata({"spanex": json.dumps(self[1:])})))

    @classmethod
    def load(cls, path: Path) -> "Done | None":
        try:
            content = pq.read_table(path, page_checksum_verification=True)
        except (OSError, pa.ArrowException):  # Gone, or damaged from outside: either way it is done again.
            return None
        tables = []
        for stored in content["tables"].to_pylist():
            tables.append(pq.read_table(pa.BufferReader(stored)))
        engine, changes = json.loads(content.schema.metadata[b"spanex"])
        return cls(tables, engine, list(map(PrecisionChange._make, changes)))


def chunks_of(cases: Sequence[Case], work: Work) -> Iterator[Chunk]:
    own, rows, effort = [], 0, 0
    for number, case in enumerate(cases, 1):
        count = work.rows_for(case)
        own.append(case)
        rows, effort = rows + count, effort + max(count, _FEWEST_ROWS) * (case.rough_words + _EFFORT_OF_A_ROW)
        if effort >= CHUNK_EFFORT or number == len(cases):
            yield Chunk(own, rows, effort)
            own, rows, effort = [], 0, 0


def do_chunk(cases: Sequence[Case], work: Work, model: Model, classifier: Classifier, progress: Progress) -> Done:
    games, start = Games(classifier, work.settings.rules, model.labels, progress), time.perf_counter()
    found = games.play(cases, partial(work.play, model))
    tables = work.tables(model, found, (time.perf_counter() - start) / len(cases))
    precision = work.settings.precision
    is_checked = work.checks_precision and precision != "fp32" and not model.own_precision(precision)
    return Done(tables, classifier.engine, _precision_changes(games) if is_checked else [])


def merged(chunks: Sequence[Done]) -> Done:
    tables, changes, engines = [], [], set()
    for parts in zip(*(chunk.tables for chunk in chunks), strict=True):
        tables.append(pa.concat_tables(parts).sort_by("instance"))
    for chunk in chunks:
        changes += chunk.precision_changes
        engines.update(chunk.engine.split("; "))
    return Done(tables, "; ".join(sorted(engines)), changes)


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
