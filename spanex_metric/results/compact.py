"""A table that is held as Parquet. A large run has millions of rows, and each use needs only some of them."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

ROWS_AT_A_TIME = 2**15


class Compact:
    def __init__(self, schema: pa.Schema, parts: Iterable[pa.Table] = ()) -> None:
        self._schema, sink = schema, pa.BufferOutputStream()
        with pq.ParquetWriter(sink, schema, write_statistics=False) as writer:
            for part in parts:
                writer.write_table(part, ROWS_AT_A_TIME)
        self._content = sink.getvalue()
        release_memory()

    @classmethod
    def of(cls, table: pa.Table) -> "Compact":
        return cls(table.schema, [table])

    def read(self, where: pc.Expression | None = None, columns: Sequence[str] | None = None) -> pa.Table:
        """By default, all of it."""
        release_memory()
        names, parts = list(columns or self._schema.names), []
        for group in ds.ParquetFileFormat().make_fragment(self._content).split_by_row_group():
            if where is None or group.count_rows(where):  # Counting reads only the columns that `where` names.
                parts.append(group.to_table(self._schema, columns=names, filter=where))
        return pa.concat_tables([self._schema.empty_table().select(names), *parts])


def release_memory() -> None:
    """Arrow keeps what it has freed, where NumPy and Python cannot use it."""
    pa.default_memory_pool().release_unused()
