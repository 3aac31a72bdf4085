"""Writes that either finish or leave what was there."""

import io
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Name the destination in any error of the file system."""
    try:
        yield
    except OSError as error:
        raise OSError(
            f"Cannot write to {path}: {error.strerror or error}. Free some space or choose another --out."
        ) from None


def check_writable(folder: Path) -> None:
    """Fail now, rather than after the work, if `folder` cannot be made or written. Creates nothing."""
    with writing_to(folder):
        nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
        with tempfile.TemporaryFile(dir=nearest) as probe:
            probe.write(b"?")


def check_rows_replaceable(path: Path, source: Any = None) -> None:
    """A file of rows may replace only one that we wrote, and never its own source."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give --out a file name.")
    if isinstance(source, str | Path) and Path(source).resolve() == path.resolve():
        raise ValueError(f"{path} is also the input. Give --out another name.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(16) not in (b"", b'{"spanex_format"'):
                raise FileExistsError(f"{path} exists, and is not an output of spanex. Give --out another name.")
    check_writable(path.parent)


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put every file on disk under a temporary name, and only then rename them, in the order given."""
    staged = {}
    try:
        with writing_to(folder):
            for name, content in files.items():
                target = folder / name
                target.parent.mkdir(parents=True, exist_ok=True)
                staged[target] = target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex}.partial")
                with staged[target].open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            for target, temporary in staged.items():
                temporary.replace(target)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    write_files(path.parent, {path.name: content})


def write_new_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder`, which is absent or empty, appear with all its files at once."""
    folder = folder.resolve()
    if folder == Path.cwd():  # Replacing it would leave the user's shell in a deleted folder.
        write_files(folder, files)
        return
    staging = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}.partial")
    try:
        write_files(staging, files)
        with writing_to(folder):
            staging.replace(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def is_vacant(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def json_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def json_document(value: Any) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()


def parquet_bytes(table: "pyarrow.Table") -> bytes:
    import pyarrow.parquet  # Slow, and the command starts without it.

    sink = io.BytesIO()
    pyarrow.parquet.write_table(table.combine_chunks(), sink, write_page_checksum=True)
    return sink.getvalue()
