"""The columns of a score row."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spanex_metric.core.settings import METRICS, SCORES

_POINT = pa.struct([("k", pa.int32()), ("words", pa.int32()), *((metric, pa.float64()) for metric in METRICS)])
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("model", "instance", "id", "task", "split", "label", "predicted")),
        ("probability", pa.float64()),
        *((name, pa.string()) for name in ("explainer", "baseline_of", "annotator", "type", "level")),
        *((name, pa.float64()) for name in SCORES),
        ("words", pa.int32()),
        *((name, pa.bool_()) for name in ("truncated", "input_truncated", "ranked")),
        ("k", pa.list_(pa.int32())),
        ("curve", pa.list_(_POINT)),
        ("view", pa.string()),
        ("at", pa.int32()),
        ("short", pa.bool_()),
    ]
)
VIEW_COLUMNS = ["view", "at", "short"]
NAME_COLUMNS = ["task", "label", "baseline_of", "annotator", "type", "level", "view"]


def main_rows(rows: pa.Table) -> pa.Table:
    """One row for each model, instance and explanation or baseline. Annotators are numbers unless one has a name."""
    table = rows.filter(pc.is_null(rows["view"])).drop_columns(VIEW_COLUMNS)
    try:
        return table.set_column(table.column_names.index("annotator"), "annotator", table["annotator"].cast(pa.int64()))
    except pa.ArrowInvalid:
        return table


def flat_frame(rows: pa.Table) -> pd.DataFrame:
    """The rows without their curves, and with "" for an absent name, which groups and joins like any other."""
    frame = rows.drop_columns(["k", "curve"]).to_pandas()
    return frame.fillna({**dict.fromkeys(NAME_COLUMNS, ""), "at": -1}).astype({"at": int})


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table.combine_chunks(), sink, write_page_checksum=True)
    return bytes(sink.getvalue().to_pybytes())
