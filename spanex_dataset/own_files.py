"""Files of rows that spanex writes: explanations, and annotations from brat. Each may replace only its own kind."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from spanex_common.writing import check_replaceable, check_writable
from spanex_dataset.formats.files import file_records
from spanex_dataset.formats.rows import parse_record
from spanex_dataset.schema import Instance, to_row

# Takes a row's instance and its `made_by`, which is None where it has none.
RowTest = Callable[[Instance, object], bool]

_START = b'{"spanex_format"'


def check_rows_replaceable(path: Path, command: str, is_its_row: RowTest, inputs: Iterable[Path] = ()) -> None:
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give --out a file name.")
    check_replaceable(path, f"an output of spanex {command}", partial(_has_only, is_its_row), inputs)
    check_writable(path.resolve().parent)


def is_written_by_us(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_START)) == _START


def _has_only(is_its_row: RowTest, path: Path) -> bool:
    """Every row counts, as people append their own and add fields to ours."""
    if not (path.is_file() and (is_written_by_us(path) or path.stat().st_size == 0)):
        return False
    try:
        for record in file_records(path):
            instance = parse_record(record)
            as_stored = dict(record.row)
            made_by = as_stored.pop("made_by", None)
            if as_stored != to_row(instance) or not is_its_row(instance, made_by):
                return False
    except ValueError:
        return False
    return True
