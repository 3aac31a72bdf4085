"""The one rule for every output: replace only our own, all at once, and keep what cannot be made again.

A writer calls `check_replaceable` before its work, and `replace_output` or `write_new_folder` after it.
"""

import io
import json
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_common.messages import first_line, log

if TYPE_CHECKING:
    import pyarrow

EARLIER = "earlier"

_ROW_GROUP = 2**17
# One is held for a whole run of training, and one while a folder is written to.
_CLAIM, _LOCK = ".spanex.lock", ".spanex-writing.lock"
# A change is put together under the first name. Once it has the second, it is certain to be carried out.
_PARTIAL, _READY = ".spanex-partial", ".spanex-ready"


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
    """Only an earlier output of the same kind may be, if it is no input of this run and is not read-only."""
    if not path.exists():
        return
    if any(each.exists() and each.samefile(path) for each in inputs):
        raise ValueError(f"{path} is also the input, and would be replaced. Choose another --out.")
    if not is_that_kind(path):
        raise FileExistsError(f"{path} exists and is not {kind}. Move it, or choose another --out.")
    if not path.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(f"{path} is read-only. Make it writable, or choose another --out.")


@contextmanager
def locked(folder: Path, *, wait: bool = True, name: str = _CLAIM) -> Iterator[None]:
    """One holder at a time. The lock's file is removed while it is held; a waiter opens it anew for each try."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / name)
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        raise FileExistsError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and removes it on release.
            (folder / name).unlink()
        lock.release()


@contextmanager
def updating(folder: Path) -> Iterator[None]:
    """No other writer is in the folder meanwhile, and nothing is left of one that was killed."""
    check_writable(folder)
    with locked(folder, name=_LOCK):
        _carry_out(folder)
        shutil.rmtree(folder / _PARTIAL, ignore_errors=True)
        try:
            yield
        finally:
            shutil.rmtree(folder / _PARTIAL, ignore_errors=True)


def finish_interrupted(folder: Path) -> None:
    """A reader calls it first, so that it never meets half of one output and half of another."""
    if (folder / _READY).is_dir():
        with updating(folder):
            pass


def replace_output(
    folder: Path, files: Mapping[str, bytes], earlier: Collection[str], *, is_expendable: bool = False
) -> None:
    """Put `files` in the place of those named `earlier`, while `updating`.

    If that changes any of them, all are kept in a folder `earlier-N`, unless they are expendable.
    """
    stage = folder / _PARTIAL
    with writing_to(folder):
        old = {name: (folder / name).read_bytes() for name in earlier if (folder / name).is_file()}
        aside = None if is_expendable or old.items() <= files.items() else free_name(folder / EARLIER)
        _put(stage / "new", {name: new for name, new in files.items() if old.get(name) != new}, like=folder)
        stage.mkdir(exist_ok=True)
        _put(stage / "gone", dict.fromkeys(old.keys() - files.keys(), b""), like=stage)
        _put(stage / EARLIER, old if aside else {}, like=folder)
        stage.replace(folder / _READY)
    _carry_out(folder)
    if aside:
        what = folder / min(old) if len(old) == 1 else folder
        log.warning("%s held another output, or an edited one. It was moved to %s.", what, aside)


def replace_file(path: Path, content: bytes, check: Callable[[], object]) -> None:
    """`check` is made again at the last moment, as hours may have passed. A link is followed."""
    target = path.resolve() if path.is_symlink() else path
    with updating(target.parent):
        check()
        is_empty = target.is_file() and not target.stat().st_size
        replace_output(target.parent, {target.name: content}, [target.name], is_expendable=is_empty)


def write_new_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make `folder`, which is absent or empty, appear with all its files at once."""
    folder = folder.resolve()
    # Replacing the first would leave the user's shell in a deleted folder. The second holds what a kill left.
    if folder == Path.cwd() or (folder.is_dir() and any(folder.iterdir()) and is_vacant(folder)):
        with updating(folder):
            replace_output(folder, files, files)
        return
    with updating(folder.parent), writing_to(folder):
        stage = folder.parent / _PARTIAL
        _put(stage, files, like=folder)
        if folder.exists():
            shutil.copymode(folder, stage)
        stage.replace(folder)


def write_scratch(path: Path, content: bytes) -> None:
    """For a run's own notes to itself, in a folder that it clears when it ends."""
    temporary = f".{path.name}.{uuid.uuid4().hex}.partial"
    try:
        with writing_to(path.parent):
            _put(path.parent, {temporary: content}, like=path.parent)
            (path.parent / temporary).replace(path)
    finally:
        (path.parent / temporary).unlink(missing_ok=True)


def _put(folder: Path, files: Mapping[str, bytes], like: Path) -> None:
    """Each file gets the mode of its namesake in `like`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            if (like / name).is_file():
                shutil.copymode(like / name, folder / name)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def _carry_out(folder: Path) -> None:
    """After a kill at any step, it can be begun again."""
    ready = folder / _READY
    if not ready.is_dir() or ready.is_symlink():
        return
    with writing_to(folder):
        if (ready / EARLIER).exists():
            (ready / EARLIER).replace(free_name(folder / EARLIER))
        _keep_later_edits(folder, ready)
        # A card or summary comes after the folders that it describes, and nothing goes before all has come.
        for name in sorted(files_in(ready / "new"), key=lambda name: "/" not in name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(ready / "new" / name, folder / name)
        for name in files_in(ready / "gone"):
            (folder / name).unlink(missing_ok=True)
            if "/" in name:
                with suppress(OSError):  # It still holds other files.
                    (folder / name).parent.rmdir()
        shutil.rmtree(ready)


def _keep_later_edits(folder: Path, ready: Path) -> None:
    """Days may lie between a kill and its repair."""
    aside = free_name(folder / EARLIER)
    for kind in ("new", "gone"):
        for name in files_in(ready / kind):
            target = folder / name
            if target.is_file() and target.stat().st_mtime_ns > (ready / kind / name).stat().st_mtime_ns:
                (aside / name).parent.mkdir(parents=True, exist_ok=True)
                target.replace(aside / name)
                log.warning("%s was changed after a write was cut off. It was moved to %s.", target, aside)


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def free_name(stem: Path) -> Path:
    places = (stem.with_name(f"{stem.name}-{number}") for number in count(1))
    return next(place for place in places if not os.path.lexists(place))


def is_vacant(folder: Path) -> bool:
    ours = (_CLAIM, _LOCK, _PARTIAL)
    return not folder.exists() or (folder.is_dir() and all(path.name in ours for path in folder.iterdir()))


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
