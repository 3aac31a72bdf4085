"""Records from CSV and TSV text that has one interaction a line."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from spanex_dataset._messages import counted, located, log, shown
from spanex_dataset._names import column_name, label_name
from spanex_dataset._reading.interactions import PART_NAMES
from spanex_dataset._reading.rows import Record

MAX_TITLE_LINES = 20

_TEXT_COLUMNS = {name for names in PART_NAMES for name in names}
_SPAN_COLUMNS = {
    pattern.format(name)
    for name in _TEXT_COLUMNS
    for pattern in ("start_{}", "end_{}", "{}_start", "{}_end", "{}_text", "{}_span")
}
_INTERACTION_COLUMNS = _SPAN_COLUMNS | {"type", "level", "annotator", "score", "labels", "annotators"}
_LIST_COLUMNS = {"interactions", "relations", "word_scores", "labels", "annotators"}
_INSTANCE_COLUMNS = _TEXT_COLUMNS | {
    *("id", "original_id", "task", "label", "gold_label", "split", "split_source"),
    *("interactions", "relations", "word_scores"),
}

_Identity = tuple[tuple[str, ...], tuple[str, ...]]


def table_records(path: Path, text: str) -> Iterator[Record]:
    """One record for the lines that share their texts and ids."""
    if not text.strip():
        return
    if not re.search(r"(?<!\r)\n", text):  # Saved with CRLF throughout, so inside cells too, which moves offsets.
        text = text.replace("\r\n", "\n")
    instances: dict[_Identity, tuple[str, dict[str, Any], list[Record]]] = {}
    identity: _Identity = ((), ())
    for place, cells in _lines(path, text):
        identity = _identity(cells, identity)
        _, row, lines = instances.setdefault(identity, (place, {}, []))
        with located(place):
            _add_shared(row, _decoded_lists({name: cells[name] for name in cells if name in _INSTANCE_COLUMNS}))
            if cells.keys() & (_INTERACTION_COLUMNS - {"annotator", "level"}):
                own = {name: cell for name, cell in cells.items() if name not in _INSTANCE_COLUMNS}
                lines.append(Record(place, _decoded_lists(own)))
            elif "explainer" in cells and cells.keys() & _LIST_COLUMNS:
                row["explainer"] = cells["explainer"]
            elif "explainer" in cells:
                row.setdefault("explainers", []).append(cells["explainer"])
    for place, row, lines in instances.values():
        yield Record(place, row, tuple(lines))


def _identity(cells: dict[str, str], previous: _Identity) -> _Identity:
    """A line that repeats the texts above it may leave out their ids."""
    texts = tuple(cell.rstrip() for name, cell in cells.items() if name in _TEXT_COLUMNS)
    ids = tuple(cells[name].strip() for name in ("id", "original_id") if name in cells)
    return previous if texts == previous[0] and not ids else (texts, ids)


def _add_shared(row: dict[str, Any], cells: dict[str, Any]) -> None:
    for name, cell in cells.items():
        first = row.setdefault(name, cell)
        if first != cell and label_name(str(first)) != label_name(str(cell)):
            raise ValueError(
                f"{name} is {shown(cell)}, but {shown(first)} on an earlier line of the same instance. "
                "Correct one, or give the two different ids"
            )


def _lines(path: Path, text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each line's non-empty cells by column."""
    separator, title_lines = _find_header(path, text)
    (_, header), *body = _split(path, text, separator, title_lines)
    columns = [column_name(cell) for cell in header]
    if repeated := next((name for i, name in enumerate(columns) if name and name in columns[:i]), None):
        raise ValueError(f"{path}: the column {shown(repeated)} occurs twice. Rename or remove one.")
    for number, cells in body:
        if not any(cell.strip() for cell in cells) or cells == header:
            continue
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise ValueError(
                f"{path}, line {number}: {len(cells)} cells under {len(columns)} columns. "
                f"Put double quotes around a cell that holds {separator!r}."
            )
        yield f"{path}, line {number}", {name: cell for name, cell in zip(columns, cells, strict=False) if cell.strip()}


def _find_header(path: Path, text: str) -> tuple[str, int]:
    """The separator, and how many lines stand above the header."""
    lines = list(islice(io.StringIO(text, newline=""), MAX_TITLE_LINES + 1))
    known = _INSTANCE_COLUMNS | _INTERACTION_COLUMNS
    candidates = []
    for number, line in enumerate(lines):
        for separator in ",\t;|":
            names = {column_name(cell.strip().strip('"')) for cell in line.split(separator)}
            if names & set(PART_NAMES[0]):
                candidates.append((-len(names & known), number, separator))
    if not candidates:
        raise ValueError(
            f"{path} is not JSON or Parquet, and none of its first lines is a table header with a column named "
            f"{' or '.join(PART_NAMES[0])}. It starts {shown(text[:60])}."
        )
    _, number, separator = min(candidates)
    if titles := sum(bool(line.strip()) for line in lines[:number]):
        log.warning("%s: passed over %s above the header.", path, counted(titles, "line"))
    return separator, number


def _split(path: Path, text: str, separator: str, skip: int, quoting: Any = csv.QUOTE_MINIMAL) -> list[tuple[int, Any]]:
    lines = io.StringIO(text, newline="").readlines()[skip:]
    is_spaced = f"{separator} " in lines[0]  # A header written as "a, b" means that the cells are too.
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=is_spaced, strict=True)
    rows = []
    start = skip + 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = skip + reader.line_num + 1
    except csv.Error as error:
        if separator == "\t" and quoting != csv.QUOTE_NONE:  # Many TSV writers leave quotation marks as they are.
            return _split(path, text, separator, skip, csv.QUOTE_NONE)
        raise ValueError(
            f"{path}, line {start}: malformed table ({error}). Close each quoted cell, and double the quotes inside."
        ) from None
    return rows


def _decoded_lists(cells: dict[str, Any]) -> dict[str, Any]:
    for name, cell in cells.items():
        if name in ("labels", "annotators") and not cell.lstrip().startswith("["):
            cells[name] = [cell]
        elif name in _LIST_COLUMNS or (name == "evidence" and cell.startswith('[["')):
            try:
                cells[name] = json.loads(cell)
            except (ValueError, RecursionError):
                raise ValueError(f"{name} is {shown(cell)}. Write it as a JSON list") from None
    return cells
