"""Writes that either finish or leave what was there, and that never replace a user's work."""

import io
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_common.messages import first_line

if TYPE_CHECKING:
    import pyarrow

_ROW_GROUP = 2**17
_LOCK = ".spanex.lock"


@contextmanager
def writing_to(path: Path, cure: str = "choose another --out") -> Iterator[None]:
    """Name the destination in any error. On a full disk, torch, safetensors and datasets each raise their own kind."""
    try:
        yield
    except Exception as error:
        cause = error.__cause__ or error
        reason = getattr(cause, "strerror", None) or first_line(cause)
        raise OSError(f"Cannot write to {path}: {reason}. Free some space or {cure}.") from None


def check_writable(folder: Path) -> None:
    """Fail now, rather than after the work, if `folder` cannot be made or written. Creates nothing."""
    with writing_to(folder):
        nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
        with tempfile.TemporaryFile(dir=nearest) as probe:
            probe.write(b"?")


def check_replaceable(path: Path, kind: str, is_that_kind: Callable[[Path], bool], inputs: Iterable[Path] = ()) -> None:
    """The rule for every writer: replace only an earlier output of the same kind that is no input of this run."""
    if not path.exists():
        return
    if any(each.exists() and each.samefile(path) for each in inputs):
        raise ValueError(f"{path} is also the input, and would be replaced. Choose another --out.")
    if not is_that_kind(path):
        raise FileExistsError(f"{path} exists and is not {kind}. Move it, or choose another --out.")


@contextmanager
def staged(folder: Path, files: Mapping[str, bytes]) -> Iterator[None]:
    """Put every file on disk under a temporary name. If the block succeeds, rename them, in the order given."""
    temporaries = {}
    try:
        with writing_to(folder):
            for name, content in files.items():
                target = folder / name
                target.parent.mkdir(parents=True, exist_ok=True)
                temporaries[target] = target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex}.partial")
                with temporaries[target].open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
        yield
        with writing_to(folder):
            for target, temporary in temporaries.items():
                temporary.replace(target)
    finally:
        for temporary in temporaries.values():
            temporary.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """One writer at a time. The lock's file is removed while it is held; a waiter opens it anew for each try."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        raise FileExistsError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and removes it on release.
            (folder / _LOCK).unlink()
        lock.release()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    with staged(folder, files):
        pass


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


def free_name(stem: Path, suffix: str = "") -> Path:
    places = (stem.with_name(f"{stem.name}-{number}{suffix}") for number in count(1))
    return next(place for place in places if not place.exists())


def is_vacant(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and all(path.name == _LOCK for path in folder.iterdir()))


def json_lines(rows: Iterable[Mapping[str, object]]) -> bytes:
    sink = io.BytesIO()
    for row in rows:
        sink.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
    return sink.getvalue()


def json_document(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()


def parquet_bytes(table: "pyarrow.Table") -> bytes:
    import pyarrow.parquet  # Slow, and the command starts without it.

    sink = io.BytesIO()
    with pyarrow.parquet.ParquetWriter(sink, table.schema, write_page_checksum=True) as writer:
        for start in range(0, max(1, len(table)), _ROW_GROUP):
            # In one piece, or the bytes would depend on how the table was put together.
            writer.write_table(table.slice(start, _ROW_GROUP).combine_chunks())
    return sink.getvalue()
