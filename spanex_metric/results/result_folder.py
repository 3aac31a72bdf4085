"""The format of a result folder. `summary.json` holds the other files' digests, so a mix of two runs shows."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from spanex_common.arguments import Json
from spanex_common.messages import first_line, located
from spanex_common.tables import csv_bytes
from spanex_common.writing import json_document, json_lines, parquet_bytes
from spanex_dataset.reading import check_format, file_records, parse_record, read_bytes
from spanex_dataset.schema import to_row
from spanex_metric.results.file_names import GROUPS, INSTANCES, PAIR_FILES, PAIRS, SCORES, SKIPPED_PAIRS, SUMMARY, VIEWS
from spanex_metric.results.pairs import PAIR_SCHEMA, measured_pairs, skipped_pairs
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import SCHEMA, main_rows, only_views
from spanex_metric.results.run import Run

FORMAT = 2


def score_files(data: ResultData) -> dict[str, bytes]:
    files = {
        VIEWS: parquet_bytes(only_views(data.rows)),
        SCORES: parquet_bytes(main_rows(data.rows)),
        INSTANCES: json_lines({"instance": key, **to_row(data.instances[key])} for key in sorted(data.instances)),
        GROUPS: csv_bytes(data.summary["groups"]),
    }
    if data.has_synergy:
        files[PAIRS] = parquet_bytes(measured_pairs(data.pairs))
        files[SKIPPED_PAIRS] = parquet_bytes(skipped_pairs(data.pairs))
    return files


def all_files(data: ResultData, scores: Mapping[str, bytes], report: Mapping[str, bytes]) -> dict[str, bytes]:
    """In the order to write them: the summary vouches for whole scores, and claims the report's files beforehand."""
    digests = {name: digest(content) for name, content in {**scores, **report}.items()}
    summary = {"spanex_results_format": FORMAT, **data.summary, "digests": digests, "report_files": list(report)}
    return {**scores, SUMMARY: json_document(summary), **report}


def read_results(folder: Path) -> ResultData:
    summary = stored_summary(folder)
    if summary is None:
        raise FileNotFoundError(
            f"{folder} has no {SUMMARY} from spanex. Give a folder that `spanex evaluate` finished."
        )
    check_whole(folder, summary)
    instances = {record.row["instance"]: parse_record(record) for record in file_records(folder / INSTANCES)}
    return ResultData(stored_rows(folder), stored_pairs(folder, summary), instances, stored_runs(folder, summary))


def stored_summary(folder: Path) -> Json | None:
    """None unless spanex wrote it."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if not (isinstance(summary, dict) and "spanex_results_format" in summary):
        return None
    with located(str(folder)):
        check_format(summary["spanex_results_format"], FORMAT)
    if not (isinstance(summary.get("digests"), dict) and isinstance(summary.get("report_files"), list)):
        raise ValueError(f"{folder / SUMMARY} has no list of its files. Undo the edit, or use another folder.")
    return summary


def check_whole(folder: Path, summary: Json) -> None:
    for name in (SCORES, VIEWS, INSTANCES, *_pair_files(summary)):
        if not has_digest(folder / name, summary["digests"].get(name)):
            raise ValueError(f"{folder / name} is not the file that {SUMMARY} describes. Run `spanex evaluate` again.")


def stored_runs(folder: Path, summary: Json) -> tuple[Run, ...]:
    try:
        return tuple(map(Run.from_json, summary["runs"]))
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{folder / SUMMARY} has a damaged record of its runs ({first_line(error)}). "
            "Undo the edit, or run `spanex evaluate` again."
        ) from None


def stored_rows(folder: Path) -> pa.Table:
    return _one_table(folder, (SCORES, VIEWS), SCHEMA)


def stored_pairs(folder: Path, summary: Json) -> pa.Table:
    return _one_table(folder, _pair_files(summary), PAIR_SCHEMA)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def has_digest(path: Path, expected: str | None) -> bool:
    content = read_bytes(path)
    if digest(content) == expected:
        return True
    return (
        path.suffix != ".parquet" and digest(content.replace(b"\r\n", b"\n")) == expected
    )  # git may change line ends.


def _pair_files(summary: Json) -> tuple[str, ...]:
    return PAIR_FILES if summary.get("synergy") is not None else ()


def _one_table(folder: Path, names: Sequence[str], schema: pa.Schema) -> pa.Table:
    tables = [_in_schema(pq.read_table(pa.BufferReader(read_bytes(folder / name))), schema) for name in names]
    return pa.concat_tables([schema.empty_table(), *tables])


def _in_schema(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = []
    for field in schema:
        if field.name in table.column_names:
            columns.append(table[field.name].cast(field.type))
        else:
            absent = False if pa.types.is_boolean(field.type) else None
            columns.append(pa.repeat(pa.scalar(absent, field.type), len(table)))
    return pa.table(columns, schema=schema)
