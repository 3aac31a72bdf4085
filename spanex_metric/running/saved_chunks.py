"""Finished chunks on disk. A file is named for the job that saved it, and for all that decides its rows."""

import json
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from spanex_common.writing import parquet_bytes, write_file
from spanex_metric.running.work import Done, PrecisionChange


class SavedChunks:
    """A job may read another's chunks, which is how a run with one more model resumes. It removes only its own."""

    def __init__(self, folder: Path, job: str) -> None:
        self._folder, self._job = folder / ".chunks", job
        self._found = {path.stem.partition("-")[2]: path for path in self._folder.glob("*-*.parquet")}

    def load(self, chunk: str, schema: pa.Schema) -> Done | None:
        if chunk not in self._found:
            return None
        try:
            table = pq.read_table(self._found[chunk], page_checksum_verification=True)
        except (OSError, pa.ArrowException):  # Gone, or damaged from outside: either way it is done again.
            return None
        engine, changes = json.loads(table.schema.metadata[b"spanex"])
        return Done(table.cast(schema), engine, [PrecisionChange(*change) for change in changes])

    def save(self, chunk: str, done: Done) -> None:
        metadata = {"spanex": json.dumps([done.engine, done.precision_changes])}
        content = parquet_bytes(done.rows.replace_schema_metadata(metadata))
        write_file(self._folder / f"{self._job}-{chunk}.parquet", content)

    def clear(self) -> None:
        for path in self._folder.glob(f"*{self._job}-*"):  # Also one that a kill left half written.
            path.unlink(missing_ok=True)
        with suppress(OSError):  # It holds another job's chunks, or is gone already.
            self._folder.rmdir()
