"""Records from JSON Lines, JSON, Parquet, CSV and TSV files, gzipped or not."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from spanex_common.messages import first_line, shown
from spanex_dataset.formats.class_labels import class_decoder
from spanex_dataset.formats.lines import joined_if_flat
from spanex_dataset.formats.rows import Record
from spanex_dataset.formats.tables import table_records

MAX_FILE_BYTES = 2**30
MAX_NESTING = 100
SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet", ".csv", ".tsv")

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_VALUE_START = re.compile(r"[^\s\ufeff]")


def is_data_file(path: Path) -> bool:
    return path.is_file() and not path.name.startswith(".") and path.name.lower().removesuffix(".gz").endswith(SUFFIXES)


def file_records(path: Path) -> Iterator[Record]:
    """The file's rows. Its content decides the format, so a wrong extension does no harm."""
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        return joined_if_flat(_parquet_records(path, content))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{path} is a workbook or a zip archive. Save it as CSV, or unpack it.")
    text = decoded(content, path)
    is_json = re.match(r'\s*(\{|\[\s*[{"\]])', text) or ".json" in path.suffix.lower()
    return joined_if_flat(_json_records(path, text)) if is_json else table_records(path, text)


def read_bytes(path: Path) -> bytes:
    too_large = ValueError(f"{path} holds more than {MAX_FILE_BYTES:,} bytes, which is the limit. Split it.")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is a broken gzip file ({error}). Download or compress it again.") from None
    except OSError as error:
        raise type(error)(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_FILE_BYTES:
        raise too_large
    return content


def decoded(content: bytes, path: Path) -> str:
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if content.startswith(mark)), "utf-8-sig")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: the byte {shown(error.object[error.start : error.end])} is not "
            f"{encoding.removesuffix('-sig').upper()}. Save the file as UTF-8."
        ) from None
    if "\0" in text[:100]:
        raise ValueError(f"{path} is binary, or UTF-16 without a byte-order mark. Save it as UTF-8.")
    return text


def _json_records(path: Path, text: str) -> Iterator[Record]:
    """JSON values one after another, each a row or an array of rows."""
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
        if isinstance(value, list):
            yield from (_object(f"{path}, row {number}", row) for number, row in enumerate(value, 1))
        else:
            yield _object(f"{path}, line {line}", value)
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


def _parquet_records(path: Path, content: bytes) -> Iterator[Record]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        stored = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        decode = class_decoder(stored.get("info", {}).get("features", {}))
        rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(batch_size=1024))
        for number, row in enumerate(rows, 1):
            yield Record(f"{path}, row {number}", decode(row) if decode else row)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} is a broken Parquet file ({first_line(error)}). Write it again.") from None
