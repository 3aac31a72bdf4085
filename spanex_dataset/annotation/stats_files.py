"""The paper's Tables 1 to 4 as CSV and LaTeX."""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.latex import latex_table
from spanex_common.tables import csv_bytes
from spanex_common.writing import check_replaceable, replace_output, updating
from spanex_dataset.annotation.stats import stats_tables

_NAMES = ("1-instances", "2-interactions", "3-span-lengths", "4-agreement")


def write_stats(figures: Json, folder: Path, inputs: Iterable[Path]) -> None:
    """A LaTeX file's first line has a digest of its table and of the CSV, so that an edit to either is not replaced."""
    files: dict[str, bytes] = {}
    for name, table in zip(_NAMES, stats_tables(figures), strict=True):
        rows = [dict(zip(table.header, row, strict=True)) for row in table.rows]
        if rows:
            csv, latex = csv_bytes(rows), latex_table(table, name[2:], f"Data: {Path(figures['data']).name}.").encode()
            files |= {f"table-{name}.csv": csv, f"table-{name}.tex": _first_line(csv, latex) + latex}
    earlier = [f"table-{name}.{ending}" for name in _NAMES for ending in ("csv", "tex")]
    with updating(folder):
        for name in earlier:
            is_ours = partial(_is_ours, files.get(name))
            check_replaceable(folder / name, "a table as spanex stats wrote it", is_ours, inputs)
        replace_output(folder, files, earlier)


def _is_ours(new: bytes | None, path: Path) -> bool:
    csv, latex = path.with_suffix(".csv"), path.with_suffix(".tex")
    if not (csv.is_file() and latex.is_file()):
        return path.is_file() and path.read_bytes() == new
    first_line, _, table = latex.read_bytes().partition(b"\n")
    return first_line + b"\n" == _first_line(csv.read_bytes(), table)


def _first_line(csv: bytes, latex: bytes) -> bytes:
    return f"% spanex stats {hashlib.sha256(csv + latex).hexdigest()[:16]}\n".encode()
