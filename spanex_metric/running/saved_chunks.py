"""Finished chunks on disk, each named by a digest of all that decides its scores."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from spanex_common.writing import write_file
from spanex_metric.results.rows import SCHEMA, parquet_bytes
from spanex_metric.running.scoring import Scored


@dataclass(frozen=True)
class SavedChunks:
    out: Path

    def path(self, *identity: object) -> Path:
        return self.out / ".chunks" / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}.parquet"

    def clear(self) -> None:
        shutil.rmtree(self.out / ".chunks", ignore_errors=True)


def load_chunk(path: Path) -> Scored | None:
    try:
        table = pq.read_table(path, page_checksum_verification=True)
        engine, errors = json.loads(table.schema.metadata[b"spanex"])
        return Scored(table.cast(SCHEMA), engine, errors)
    except (OSError, pa.ArrowException):  # Absent, or damaged from outside: either way it is scored again.
        return None


def save_chunk(path: Path, scored: Scored) -> None:
    metadata = {"spanex": json.dumps([scored.engine, scored.precision_errors])}
    write_file(path, parquet_bytes(scored.rows.replace_schema_metadata(metadata)))
