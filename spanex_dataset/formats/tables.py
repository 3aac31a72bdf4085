"""Records from a table: CSV or TSV text, or the rows of a sheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from spanex_common.messages import counted, shown
from spanex_dataset.formats.columns import no_text_advice
from spanex_dataset.formats.fields import KNOWN_FIELDS, PART_NAMES
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.values import Record, TextRow
from spanex_dataset.names import column_name

MAX_TITLE_LINES = 20
_SEPARATORS = ",\t;|"
_MAY_HAVE_DECIMAL_COMMAS = re.compile(r"\[(-?[0-9]+,[0-9]+(,? ?|\]$))+")
_TSV_CELL = re.compile(r'(?:^|\t)(?:"((?:[^"]|"")*)"(?=\t|$)|([^\t\n]*))', re.MULTILINE)

Line = tuple[int, list[str]]  # The number of its first line, and its cells.


def text_records(path: Path, text: str, reading: Reading) -> Iterator[Record]:
    if not text.strip():
        return
    # A file saved with CRLF throughout has it inside cells too, where it would move the offsets.
    is_crlf = "\r\n" in text and not re.search(r"(?<!\r)\n", text)
    text = text.replace("\r\n", "\n") if is_crlf else text
    separator, title_lines = _find_header(path, text, reading)
    (_, header), *body = _split(path, text, separator, title_lines)
    reading.has_crlf |= is_crlf
    scores = reading.options.columns.get("word_scores", "word_scores")
    for number, cells in body:
        cell = dict(zip(map(column_name, header), cells, strict=False)).get(scores, "") if separator == ";" else ""
        if _MAY_HAVE_DECIMAL_COMMAS.fullmatch(cell):
            raise ValueError(
                f"{path}, line {number}: {shown(cell)} may have decimal commas. Write [0.9, 1], with spaces."
            )
        if any(cell.strip() for cell in cells[len(header) :]):
            raise ValueError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} columns. "
                f"Put double quotes around a cell that holds {separator!r}."
            )
    yield from table_records(f"{path}, line", header, body)


def table_records(place: str, header: Sequence[str], body: Iterable[Line]) -> Iterator[Record]:
    """Each record's place is `place` and its number."""
    columns = [column_name(cell) or f"unnamed_{number}" for number, cell in enumerate(header, 1)]
    for name, count in Counter(columns).items():
        if count > 1:
            raise ValueError(f"{place.rpartition(', ')[0]}: the column {shown(name)} occurs twice. Rename one.")
    # As pandas counts, so that `row` joins back: a row of empty cells has a position, and a blank line has none.
    counted_rows = ((number, cells) for number, cells in body if len(cells) > 1 or "".join(cells).strip())
    for position, (number, cells) in enumerate(counted_rows):
        if cells not in (header, ["```"]) and any(cell.strip() for cell in cells):  # That ends a block of Markdown.
            unnamed = (f"unnamed_{number}" for number in range(len(columns) + 1, len(cells) + 1))
            row = TextRow(zip([*columns, *unnamed], cells, strict=False))
            yield Record(f"{place} {number}", row, position=position)


def header_fit(cells: Iterable[str], reading: Reading) -> int:
    """How many names of fields a line holds; 0 unless the first text's is among them."""
    theirs = reading.options.columns
    names = {column_name(cell.strip().strip('"')) for cell in cells}
    names |= {own for own in theirs.values() if own.startswith(tuple(f"{name}_" for name in names))}  # As a.b is in a.
    has_text = names & {*PART_NAMES[0], *map(theirs.get, PART_NAMES[0])} or {"context", "hypothesis"} <= names
    return len(names & {*KNOWN_FIELDS, *theirs.values()}) if has_text else 0


def note_titles(place: object, count: int, reading: Reading) -> None:
    if count:
        reading.remark(f"{place}: passed over {counted(count, 'line')} above the header.")


def no_header_advice(rows: Sequence[Sequence[str]], reading: Reading) -> str:
    """Takes the first of the widest rows for the header. pandas leaves its first cell empty."""
    if all(re.search(r"\s(O|[BIES]-\S+)$", " ".join(row)) for row in rows if "".join(row).strip()):
        return "it has a token and its tag on each line. We read a whole text in each row, with its spans beside it."
    widths = [sum(bool(cell.strip()) for cell in row[1:]) for row in rows]
    header, first, *_ = [*rows[widths.index(max(widths)) :], []]
    cells = dict(zip(map(column_name, header), first, strict=False))
    advice = no_text_advice({name: cell for name, cell in cells.items() if not cell.startswith(("[", "{"))}, reading)
    return f"none of its first lines is a table header that names the text. It has {shown(header, 200)}. {advice}."


def _find_header(path: Path, text: str, reading: Reading) -> tuple[str, int]:
    """The separator, and how many lines stand above the header."""
    lines = list(islice(io.StringIO(text, newline=""), MAX_TITLE_LINES + 1))
    candidates = []
    for number, line in enumerate(lines):
        for separator in _SEPARATORS:
            candidates.append((-header_fit(line.split(separator), reading), number, separator))
    fit, number, separator = min(candidates)
    if not fit:
        raise ValueError(f"{path} is not JSON or Parquet, and {no_header_advice(_first_rows(lines), reading)}")
    note_titles(path, sum(bool(line.strip()) and not line.startswith("sep=") for line in lines[:number]), reading)
    return separator, number


def _first_rows(lines: Sequence[str]) -> list[list[str]]:
    """For advice only, by the separator that most lines hold."""
    separator = max("\t;|,", key=lambda each: sum(each in line for line in lines))
    return [next(csv.reader([line[:10_000].rstrip("\r\n")], delimiter=separator)) for line in lines]


def _has_quoting(text: str) -> bool:
    """A writer that quotes does so to every cell with a quotation mark, and to no other without need, or to all."""
    cells = _TSV_CELL.findall(text) if '"' in text else []
    is_needless = not text.startswith('"') and any(quoted and not re.search(r'[\t\n",]', quoted) for quoted, _ in cells)
    with_breaks = [quoted for quoted, _ in cells if "\n" in quoted]
    if with_breaks:  # With a tab as well, a stray quotation mark has swallowed whole rows.
        return not any("\t" in quoted for quoted in with_breaks)
    return not (is_needless or any('"' in bare for _, bare in cells))


def _split(path: Path, text: str, separator: str, skip: int) -> list[Line]:
    """Each row's first line and cells."""
    lines = io.StringIO(text, newline="").readlines()[skip:]
    is_spaced = f"{separator} " in lines[0]  # A header written as "a, b" means that the cells are too.
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if separator != "\t" or _has_quoting(text) else csv.QUOTE_NONE,
        skipinitialspace=is_spaced,
        strict=True,
    )
    rows = []
    start = skip + 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = skip + reader.line_num + 1
    except csv.Error as error:
        advice = "Use JSON Lines" if "field limit" in str(error) else "Close each quoted cell, and double quotes inside"
        raise ValueError(f"{path}, line {start}: malformed table ({error}). {advice}.") from None
    return rows
