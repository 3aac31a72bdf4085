"""The format of a result folder. `summary.json` holds the other files' digests, so a mix of two runs shows."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from spanex_common.arguments import Json
from spanex_common.messages import first_line, located
from spanex_common.tables import csv_bytes
from spanex_common.writing import finish_interrupted, json_document, json_lines, parquet_bytes
from spanex_dataset.reading import check_format, file_records, parse_record, read_bytes
from spanex_dataset.schema import to_row
from spanex_metric.results.compact import ROWS_AT_A_TIME, Compact, release_memory
from spanex_metric.results.explained import explained_models, of_model
from spanex_metric.results.pairs import PAIR_SCHEMA, measured_pairs, skipped_pairs
from spanex_metric.results.result_data import ResultData, Scored
from spanex_metric.results.rows import (
    SCHEMA,
    further_draws,
    in_input_order,
    in_schema,
    in_working_order,
    view_rows,
    with_numbered_annotators,
    without_unused_columns,
)
from spanex_metric.results.run import Run
from spanex_metric.store.file_names import (
    CHECK_PAIRS,
    CHECK_SCORES,
    COSTS,
    DRAWS,
    GROUPS,
    INSTANCES,
    PAIR_FILES,
    PAIRS,
    SCORES,
    SKIPPED_PAIRS,
    SUMMARY,
    VIEWS,
    explanation_files,
    further_files,
)
from spanex_metric.store.records import run_from
from spanex_metric.store.upgrade import FORMAT, upgraded_run, upgraded_scores


def _score_tables(data: ResultData) -> dict[str, Callable[[], pa.Table]]:
    """Each is made when it is called, so that one at a time is in memory."""
    rows, pairs, check = data.scored.rows, data.scored.pairs, data.cross_check
    further = {
        PAIRS: lambda: measured_pairs(pairs),
        SKIPPED_PAIRS: lambda: skipped_pairs(pairs),
        DRAWS: lambda: with_numbered_annotators(further_draws(rows)),
    }
    if check:
        further[CHECK_SCORES] = lambda: with_numbered_annotators(without_unused_columns(check.rows.read()))
        further[CHECK_PAIRS] = lambda: with_numbered_annotators(check.pairs.read())
    tables = {VIEWS: lambda: view_rows(rows), SCORES: data.scores}
    return tables | {name: further[name] for name in further_files(run.settings for run in data.runs)}


def score_files(data: ResultData, summary: Json) -> dict[str, bytes]:
    files = {}
    for name, table in _score_tables(data).items():
        files[name] = parquet_bytes(table())
    release_memory()
    files[INSTANCES] = json_lines({"instance": key, **to_row(data.instances[key])} for key in sorted(data.instances))
    files[GROUPS] = csv_bytes(summary["groups"])
    release_memory()
    return files | _explained_files(in_input_order(data.explained))


def _explained_files(explained: pa.Table) -> dict[str, bytes]:
    """The table of costs has a row for each line of the other files, in turn."""
    files = {COSTS: parquet_bytes(explained.drop_columns("json"))} if len(explained) else {}
    for model, name in explanation_files(explained_models(explained)).items():
        files[name] = json_lines(map(json.loads, of_model(explained, model)["json"].to_pylist()))
    return files


def all_files(summary: Json, scores: Mapping[str, bytes], report: Mapping[str, str]) -> dict[str, bytes]:
    """The scores with their summary. `report` has the digest of each of its files."""
    digests = {name: digest(content) for name, content in scores.items()} | dict(report)
    stored = {"spanex_results_format": FORMAT, **summary, "digests": digests, "report_files": list(report)}
    return {**scores, SUMMARY: json_document(stored)}


def read_results(folder: Path) -> ResultData:
    summary = stored_summary(folder)
    if summary is None:
        raise FileNotFoundError(
            f"{folder} has no {SUMMARY} from spanex. Give a folder that `spanex evaluate` finished."
        )
    runs = stored_runs(folder, summary)
    further = further_files(run.settings for run in runs)
    for name in (SCORES, VIEWS, INSTANCES, *further):
        _check_digest(folder / name, summary["digests"].get(name))

    def parts(names: Sequence[str], schema: pa.Schema) -> Iterator[pa.Table]:
        for name in names:
            for part in _parts(folder / name) if name in (SCORES, VIEWS, *further) else ():
                is_scores = schema is SCHEMA
                yield in_schema(upgraded_scores(part, summary["spanex_results_format"]) if is_scores else part, schema)

    def compact(names: Sequence[str], schema: pa.Schema) -> Compact:
        return Compact(schema, parts(names, schema))

    def all_rows() -> Iterator[pa.Table]:
        yield in_working_order(pa.concat_tables(parts([SCORES], SCHEMA)))
        yield from parts((VIEWS, DRAWS), SCHEMA)

    scored = Scored(Compact(SCHEMA, all_rows()), compact(PAIR_FILES, PAIR_SCHEMA))
    cross_check = Scored(compact([CHECK_SCORES], SCHEMA), compact([CHECK_PAIRS], PAIR_SCHEMA))
    instances = {record.row["instance"]: parse_record(record) for record in file_records(folder / INSTANCES)}
    data = ResultData(scored, instances, runs, cross_check if CHECK_SCORES in further else None)
    return replace(data, explained=_read_explained(folder, summary["digests"])) if COSTS in summary["digests"] else data


def _read_explained(folder: Path, digests: Mapping[str, str]) -> pa.Table:
    _check_digest(folder / COSTS, digests[COSTS])
    costs, lines = pa.concat_tables(_parts(folder / COSTS)), []
    for name in explanation_files(explained_models(costs)).values():
        _check_digest(folder / name, digests.get(name))
        lines += [json.dumps(record.row) for record in file_records(folder / name)]
    return in_working_order(costs.append_column("json", pa.array(lines, pa.string())))


def _check_digest(path: Path, expected: str | None) -> None:
    if not has_digest(path, expected):
        raise ValueError(f"{path} is not the file that {SUMMARY} describes. Run `spanex evaluate` again.")


def stored_summary(folder: Path) -> Json | None:
    """None unless spanex wrote it."""
    finish_interrupted(folder)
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


def stored_runs(folder: Path, summary: Json) -> tuple[Run, ...]:
    try:
        return tuple(run_from(upgraded_run(run, summary["spanex_results_format"])) for run in summary["runs"])
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{folder / SUMMARY} has a damaged record of its runs ({first_line(error)}). "
            "Undo the edit, or run `spanex evaluate` again."
        ) from None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def has_digest(path: Path, expected: str | None) -> bool:
    with suppress(OSError), path.open("rb") as file:  # Piece by piece, as it may be large.
        if hashlib.file_digest(file, "sha256").hexdigest() == expected:
            return True
    content = read_bytes(path)  # This says why, if it cannot be read.
    return path.suffix != ".parquet" and digest(content.replace(b"\r\n", b"\n")) == expected  # git changes line ends.


def _parts(path: Path) -> Iterator[pa.Table]:
    for batch in pq.ParquetFile(pa.BufferReader(read_bytes(path))).iter_batches(ROWS_AT_A_TIME):
        yield pa.Table.from_batches([batch])
