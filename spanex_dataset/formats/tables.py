"""Records from CSV and TSV text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from spanex_common.messages import counted, log, shown
from spanex_dataset.formats.interactions import PART_NAMES
from spanex_dataset.formats.lines import KNOWN_COLUMNS, joined
from spanex_dataset.formats.rows import Record
from spanex_dataset.names import column_name

MAX_TITLE_LINES = 20


def table_records(path: Path, text: str) -> Iterator[Record]:
    return joined(_lines(path, text) if text.strip() else ())


def _lines(path: Path, text: str) -> Iterator[Record]:
    # A file saved with CRLF throughout has it inside cells too, where it would move the offsets.
    is_crlf = "\r\n" in text and not re.search(r"(?<!\r)\n", text)
    text = text.replace("\r\n", "\n") if is_crlf else text
    separator, title_lines = _find_header(path, text)
    (_, header), *body = _split(path, text, separator, title_lines)
    if is_crlf and any("\n" in "".join(cells) for _, cells in body):
        log.warning("%s: offsets are taken to count a line break in a cell as one character.", path)
    columns = _columns(path, header)
    for number, cells in body:
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise ValueError(
                f"{path}, line {number}: {len(cells)} cells under {len(columns)} columns. "
                f"Put double quotes around a cell that holds {separator!r}."
            )
        if cells != header and any(cell.strip() for cell in cells):
            yield Record(f"{path}, line {number}", dict(zip(columns, cells, strict=False)))


def _columns(path: Path, header: list[str]) -> list[str]:
    columns = [column_name(cell) for cell in header]
    seen = set()
    for name in filter(None, columns):
        if name in seen:
            raise ValueError(f"{path}: the column {shown(name)} occurs twice. Rename or remove one.")
        if name not in KNOWN_COLUMNS and {"start", "end"} & set(name.split("_")):
            log.warning("%s: the column %s is not used; spans go in premise_start and the like.", path, shown(name))
        seen.add(name)
    return columns


def _find_header(path: Path, text: str) -> tuple[str, int]:
    """The separator, and how many lines stand above the header."""
    lines = list(islice(io.StringIO(text, newline=""), MAX_TITLE_LINES + 1))
    candidates = []
    for number, line in enumerate(lines):
        for separator in ",\t;|":
            names = {column_name(cell.strip().strip('"')) for cell in line.split(separator)}
            if names & set(PART_NAMES[0]):
                candidates.append((-len(names & KNOWN_COLUMNS), number, separator))
    if not candidates:
        raise ValueError(
            f"{path} is not JSON or Parquet, and none of its first lines is a table header with a column named "
            f"{' or '.join(PART_NAMES[0])}. It starts {shown(text[:60])}."
        )
    _, number, separator = min(candidates)
    titles = sum(bool(line.strip()) for line in lines[:number])
    if titles:
        log.warning("%s: passed over %s above the header.", path, counted(titles, "line"))
    return separator, number


def _split(path: Path, text: str, separator: str, skip: int, *, quoted: bool = True) -> list[tuple[int, list[str]]]:
    """Each row's first line and cells."""
    lines = io.StringIO(text, newline="").readlines()[skip:]
    is_spaced = f"{separator} " in lines[0]  # A header written as "a, b" means that the cells are too.
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=is_spaced,
        strict=True,
    )
    rows = []
    start = skip + 1
    try:
        for cells in reader:
            if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("a quotation mark swallowed whole rows")
            rows.append((start, cells))
            start = skip + reader.line_num + 1
    except csv.Error as error:
        if separator == "\t" and quoted:  # Many TSV writers leave quotation marks as they are.
            return _split(path, text, separator, skip, quoted=False)
        advice = "Use JSON Lines" if "field limit" in str(error) else "Close each quoted cell, and double quotes inside"
        raise ValueError(f"{path}, line {start}: malformed table ({error}). {advice}.") from None
    return rows
