"""A result folder. `summary.json` is written last and holds the other files' digests, so a mix of two runs shows."""

import csv
import hashlib
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from spanex_common.messages import located
from spanex_common.writing import check_writable, json_document, json_lines, parquet_bytes, write_files
from spanex_dataset.reading import check_format, file_records, parse_record, read_bytes
from spanex_dataset.schema import Instance, to_row
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import SCHEMA, main_rows
from spanex_metric.results.run import Run

FORMAT = 1
SUMMARY = "summary.json"

_SCORES, _VIEWS, _INSTANCES = "scores.parquet", "views.parquet", "instances.jsonl"


def check_replaceable(folder: Path) -> None:
    check_writable(folder)
    # Without a summary, only a save that was cut short leaves the views, which are written first.
    is_ours = _stored_summary(folder) is not None or ((folder / _VIEWS).exists() and not (folder / SUMMARY).exists())
    names = (SUMMARY, _SCORES, _INSTANCES, "summary.csv", "report.html")
    if not is_ours and (name := next((name for name in names if (folder / name).exists()), None)):
        raise FileExistsError(f"{folder / name} exists, and spanex did not write it. Choose another --out.")


def write_results(
    folder: Path,
    rows: pa.Table,
    instances: Mapping[str, Instance],
    summary: Mapping[str, Any],
    report: Mapping[str, bytes],
) -> None:
    check_replaceable(folder)
    earlier = (_stored_summary(folder) or {}).get("report_files", [])
    core = {
        _VIEWS: parquet_bytes(rows.filter(pc.is_valid(rows["view"]))),
        _SCORES: parquet_bytes(main_rows(rows)),
        _INSTANCES: json_lines({"instance": key, **to_row(instances[key])} for key in sorted(instances)),
    }
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in core.items()}
    stored = {"spanex_results_format": FORMAT, **summary, "digests": digests, "report_files": list(report)}
    write_files(folder, {**core, "summary.csv": csv_bytes(summary["groups"]), **report, SUMMARY: json_document(stored)})
    for name in set(earlier).difference(report):  # They would pass for this run's.
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)


def read_results(folder: Path) -> ResultData:
    summary = _stored_summary(folder)
    if summary is None:
        raise FileNotFoundError(
            f"{folder} has no {SUMMARY} from spanex. Give a folder that `spanex evaluate` finished."
        )
    with located(str(folder)):
        check_format(summary["spanex_results_format"], FORMAT)
    contents = {name: read_bytes(folder / name) for name in (_SCORES, _VIEWS, _INSTANCES)}
    for name, content in contents.items():
        as_written = content.replace(b"\r\n", b"\n") if name == _INSTANCES else content  # git may change line ends.
        if hashlib.sha256(as_written).hexdigest() != summary.get("digests", {}).get(name):
            raise ValueError(f"{folder / name} is not the file that {SUMMARY} describes. Run `spanex evaluate` again.")
    tables = [pq.read_table(pa.BufferReader(contents[name])) for name in (_SCORES, _VIEWS)]
    instances = {record.row["instance"]: parse_record(record) for record in file_records(folder / _INSTANCES)}
    return ResultData(pa.concat_tables(map(_in_schema, tables)), instances, tuple(map(Run.from_json, summary["runs"])))


def csv_bytes(rows: Sequence[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    lines: Iterable[Iterable[Any]] = [rows[0].keys(), *(row.values() for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_inert, line) for line in lines)
    return text.getvalue().encode()


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return None if value != value else value


def _stored_summary(folder: Path) -> dict[str, Any] | None:
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return summary if isinstance(summary, dict) and "spanex_results_format" in summary else None


def _in_schema(table: pa.Table) -> pa.Table:
    def column(field: pa.Field) -> Any:
        if field.name in table.column_names:
            return table[field.name].cast(field.type)
        return pa.repeat(pa.scalar(False if pa.types.is_boolean(field.type) else None, field.type), len(table))

    return pa.table([column(field) for field in SCHEMA], schema=SCHEMA)
