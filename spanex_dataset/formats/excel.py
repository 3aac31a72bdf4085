"""Records from an Excel workbook."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_common.messages import first_line, shown
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.tables import (
    MAX_TITLE_LINES,
    Line,
    header_fit,
    no_header_advice,
    note_titles,
    table_records,
)
from spanex_dataset.formats.values import Record

if TYPE_CHECKING:
    from openpyxl import Workbook

MAX_CELLS = 20_000_000  # The empty ones too, since a tiny file can hold a cell that is very far from the first.

_EMPTY_ROW = ["", ""]
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_FORMULA_WITHOUT_VALUE = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


class _FaultError(ValueError):
    """One that is ours to word, unlike the many that openpyxl raises."""


def excel_records(path: Path, content: bytes, max_bytes: int, reading: Reading) -> Iterator[Record]:
    """The rows of the sheet whose header names the most fields."""
    try:
        sheets = _filled_sheets(path, content, _checked_archive(path, content, max_bytes))
    except _FaultError:
        raise
    except Exception as error:  # Of zipfile, zlib, the XML parser and openpyxl, which has no type of its own.
        raise ValueError(f"{path} is a broken workbook ({first_line(error)}). Save it again, or as CSV.") from None

    if not sheets:
        return iter(())
    best_fit, title, above = 0, "", 0
    for name, lines in sheets.items():
        for position, (_, cells) in enumerate(lines[: MAX_TITLE_LINES + 1]):
            fit = header_fit(cells, reading)
            if fit > best_fit:
                best_fit, title, above = fit, name, position
    if not best_fit:
        first_rows = [cells for _, cells in islice(chain(*sheets.values()), MAX_TITLE_LINES + 1)]
        raise ValueError(f"{path}: {no_header_advice(first_rows, reading)}")

    place, (header_number, header) = f"{path}, sheet {shown(title)}", sheets[title][above]
    note_titles(place, above, reading)
    if len(sheets) > 1:
        others = ", ".join(shown(other) for other in sheets if other != title)
        reading.remark(f"{place} is read, and not {others}. Save another sheet as a file of its own.")
    filled = dict(sheets[title])
    body = [(number, filled.get(number, _EMPTY_ROW)) for number in range(header_number + 1, max(filled) + 1)]
    return table_records(f"{place}, row", header, body)


def _checked_archive(path: Path, content: bytes, max_bytes: int) -> zipfile.ZipFile:
    """Also for what openpyxl, reading row by row, would silently give as an empty cell."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "xl/workbook.xml" not in archive.namelist():
        raise _FaultError(f"{path} is a zip archive, and no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
    if sum(entry.file_size for entry in archive.infolist()) > max_bytes:  # zipfile reads no more than is declared.
        raise _FaultError(f"{path} unpacks to more than {max_bytes:,} bytes, which is the limit. Split it.")
    for name in archive.namelist():
        formula = name.startswith("xl/worksheets/") and _FORMULA_WITHOUT_VALUE.search(archive.read(name))
        if formula:
            raise _FaultError(
                f"{path}, cell {formula[1].decode()}: a formula has no saved value. Open and save the workbook in "
                "Excel; or, if it is text that starts with =, save the table as CSV."
            )
    return archive


def _filled_sheets(path: Path, content: bytes, archive: zipfile.ZipFile) -> dict[str, list[Line]]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which hold no data.
        workbook: Workbook = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets: dict[str, list[Line]] = {}
        cell_count = 0
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # Some writers state them wrongly, and rows would be lost.
            for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                cell_count += max(len(row), 10)
                if cell_count > MAX_CELLS:
                    raise _FaultError(f"{path} spreads over more than the limit of {MAX_CELLS:,} cells. Split it.")
                if row.count(None) < len(row):
                    sheets.setdefault(sheet.title, []).append((number, list(map(_text, row))))
            _fill_merged(sheets.get(sheet.title, []), archive.read(sheet._worksheet_path))
    return sheets


def _fill_merged(lines: list[Line], xml: bytes) -> None:
    """A merged cell's value holds for all its rows. openpyxl knows of merges only if it loads a whole sheet."""
    from openpyxl.utils import column_index_from_string

    numbers = [number for number, _ in lines]
    for letters, top, bottom in _MERGED.findall(xml):
        column = column_index_from_string(letters.decode()) - 1
        rows = [cells for _, cells in lines[bisect_left(numbers, int(top)) : bisect_right(numbers, int(bottom))]]
        for cells in rows:
            cells += [""] * (column + 1 - len(cells))
            cells[column] = rows[0][column]


def _text(value: object) -> str:
    """As a CSV file would hold it. Excel writes a carriage return as _x000D_."""
    return "" if value is None else str(value).replace("_x000D_", "\r")
