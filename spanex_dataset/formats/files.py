"""A file's rows as they are stored: JSON Lines, JSON, Parquet, Excel, CSV or TSV, gzipped or not."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import webencodings

from spanex_common.messages import first_line, shown
from spanex_dataset.formats.class_labels import row_decoder
from spanex_dataset.formats.excel import excel_records
from spanex_dataset.formats.frames import rows_in
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import option
from spanex_dataset.formats.tables import text_records
from spanex_dataset.formats.values import Record

MAX_FILE_BYTES = 2**30
MAX_NESTING = 100
SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".csv", ".tsv")

_BLOCK = 2**20
_VALUE_START = re.compile(r"[^\s\ufeff]")


def has_data_suffix(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(SUFFIXES)


def is_data_file(path: Path) -> bool:
    """Excel marks a workbook that is open with a file ~$NAME."""
    return path.is_file() and not path.name.startswith((".", "~$")) and has_data_suffix(path.name)


def file_records(path: Path, reading: Reading | None = None) -> Iterator[Record]:
    """Its content decides the format, so a wrong extension does no harm."""
    reading = reading or Reading()
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        return _parquet_records(path, content, reading)
    if content.startswith(b"PK\x03\x04"):
        return excel_records(path, content, MAX_FILE_BYTES, reading)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError(f"{path} is an old .xls workbook, or has a password. Save it as a plain .xlsx, or as CSV.")
    text = _decoded(content, path, reading)
    is_json = re.match(r'\s*(\{|\[\s*[{"\]])', text) or ".json" in path.suffix.lower()
    return _json_records(path, text, reading) if is_json else text_records(path, text, reading)


def read_text(path: Path, reading: Reading | None = None) -> str:
    return _decoded(read_bytes(path), path, reading or Reading())


def check_unpacked_size(name: object, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{name} holds more than {MAX_FILE_BYTES:,} bytes, which is the limit. Split it.")


def read_bytes(path: Path) -> bytes:
    try:
        check_unpacked_size(path, path.stat().st_size)
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            unpacking = partial(gzip.GzipFile(fileobj=io.BytesIO(content)).read, _BLOCK)
            content = b"".join(islice(iter(unpacking, b""), MAX_FILE_BYTES // _BLOCK + 1))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is a broken gzip file ({error}). Download or compress it again.") from None
    except OSError as error:
        raise type(error)(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    check_unpacked_size(path, len(content))
    return content


def _decoded(content: bytes, path: Path, reading: Reading) -> str:
    """A byte-order mark says what the encoding is. Without one, the user does, or it is UTF-8."""
    name = reading.options.encoding or "UTF-8"

    def advice(likely: str) -> str:
        return f", or name its encoding, such as {option('encoding', likely)}" if reading.is_users else ""

    try:
        text, _ = webencodings.decode(content, webencodings.Encoding(name, codecs.lookup(name)), errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        expected = error.encoding.upper() if error.encoding.startswith("utf") else name
        raise ValueError(
            f"{path}, line {line}: the byte {shown(error.object[error.start : error.end])} is not "
            f"{expected}. Save the file as UTF-8{advice('cp1252')}."
        ) from None
    if "\0" in text[:100]:
        raise ValueError(
            f"{path} is binary, UTF-32, or UTF-16 without a byte-order mark. Save it as UTF-8{advice('utf-16-le')}."
        )
    return text


def _json_records(path: Path, text: str, reading: Reading) -> Iterator[Record]:
    """Each value is a row or an array of rows. A lone object may hold a whole table."""
    values = _json_values(path, text)
    first_two = list(islice(values, 2))
    for line, value in chain(first_two, values):
        rows = rows_in(value, reading) if len(first_two) == 1 and isinstance(value, dict) and value else value
        if isinstance(rows, list):
            yield from (_object(f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
        else:
            yield _object(f"{path}, line {line}", value)


def _json_values(path: Path, text: str) -> Iterator[tuple[int, object]]:
    """JSON values one after another, each with the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, counted_to = 1, 0
    following = _VALUE_START.search(text)
    while following:
        line += text.count("\n", counted_to, following.start())
        counted_to = following.start()
        try:
            value, end = decoder.raw_decode(text, following.start())
        except json.JSONDecodeError as error:
            start = "" if error.lineno == line else f" in the value that starts on line {line}"
            raise ValueError(
                f"{path}, line {error.lineno}: malformed JSON{start}, at {shown(text[error.pos : error.pos + 30])} "
                f"({error.msg}). Write one complete JSON object a line, or one array of them."
            ) from None
        except RecursionError:
            raise ValueError(f"{path}, line {line}: nested over {MAX_NESTING} levels deep. Flatten it.") from None
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {first_line(error)}") from None
        yield line, value
        following = _VALUE_START.search(text, end)


def _object(place: str, row: object) -> Record:
    if not isinstance(row, dict):
        raise ValueError(f'{place}: {shown(row)} is not a JSON object. Write each row as {{"premise": ...}}.')
    return Record(place, row)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        repeated = next((key for key, value in pairs if fields[key] != value), None)
        if repeated is not None:
            raise ValueError(f"the key {shown(repeated)} occurs twice with different values. Keep one.")
    return fields


def _parquet_records(path: Path, content: bytes, reading: Reading) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        stored = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_unpacked_size(path, sum(group.total_byte_size for group in groups))
        decode = row_decoder(stored.get("info", {}).get("features", {}), reading)
        rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(batch_size=1024))
        for number, row in enumerate(rows, 1):
            yield Record(f"{path}, row {number}", decode(row) if decode else row)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is a broken Parquet file ({first_line(error)}). Write it again.") from None
