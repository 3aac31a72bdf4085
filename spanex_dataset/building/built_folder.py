"""A built folder: Parquet files named for their content, and a card that lists them."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_common.arguments import Json
from spanex_common.hub import Upload
from spanex_common.messages import first_line, located
from spanex_common.writing import (
    check_replaceable,
    check_writable,
    finish_interrupted,
    is_vacant,
    replace_output,
    updating,
    write_new_folder,
)
from spanex_dataset.formats.files import file_records
from spanex_dataset.formats.rows import check_format, parse_records
from spanex_dataset.schema import Instance

if TYPE_CHECKING:
    import pyarrow

FORMAT = 1
CARD = "README.md"
LOADING = 'load_dataset("spanex")  # this folder, or its Hub id'  # An uploaded card names its repository instead.
OWN_TEXT_MARK = "<!-- Text below this line survives a rebuild. -->\n"

_DATA_NAME = re.compile(r"data/(?P<task>snli|fever)-(?P<split>train|test)-[0-9a-f]{16}\.parquet")


def parquet_file(task: str, split: str, table: "pyarrow.Table") -> tuple[str, bytes]:
    """A name that changes with the rows, as `datasets` caches by the card alone, and the file's content."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    # datasets 3 cannot read the features that later versions store in the schema; the card holds them instead.
    pq.write_table(table.replace_schema_metadata(), sink, row_group_size=1000)
    content = sink.getvalue().to_pybytes()
    return f"data/{task}-{split}-{_digest(content)}.parquet", content


def read_manifest(folder: Path) -> Json | None:
    """What the card says of the build, or None if `folder` is not one of our builds."""
    finish_interrupted(folder)
    if not (folder / CARD).is_file():
        return None
    import yaml

    header = re.match(r"---\n(.*?)\n---\n", (folder / CARD).read_text("utf-8-sig", "replace"), re.DOTALL)
    if not header or "\nspanex_build:" not in header.group(1):
        return None
    with located(str(folder / CARD)):
        try:
            manifest = yaml.safe_load(header.group(1))["spanex_build"]
            check_format(manifest["format"], FORMAT)
            if not all(map(_DATA_NAME.fullmatch, manifest["files"])):
                raise ValueError("it lists files that no build writes. Build the dataset again")
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise ValueError(f"its header is damaged ({first_line(error)}). Undo the edit, or build again") from None
    return dict(manifest)


def data_files(folder: Path) -> list[str]:
    manifest = read_manifest(folder)
    if manifest is None:
        raise ValueError(f"{folder} is not a built dataset. Run `spanex build` first, or name its folder.")
    for name in manifest["files"]:
        if not (folder / name).is_file() or _digest((folder / name).read_bytes()) not in name:
            raise ValueError(f"{folder / name} is missing or damaged. Build the dataset again.")
    return list(manifest["files"])


def read_instances(folder: Path, task: str | None = None) -> list[Instance]:
    instances = []
    for name in data_files(folder):
        match = _DATA_NAME.fullmatch(name)
        if match and task in (None, match["task"]):
            instances += [replace(each, split=match["split"]) for each in parse_records(file_records(folder / name))]
    return instances


def dataset_upload(folder: Path, repo: str) -> Upload:
    files: dict[str, Path | bytes] = {name: folder / name for name in data_files(folder)}
    files[CARD] = (folder / CARD).read_bytes().replace(LOADING.encode(), f'load_dataset("{repo}")'.encode())
    return Upload(repo, "dataset", files, _DATA_NAME.pattern)


def check_out(folder: Path, inputs: Sequence[Path] = ()) -> None:
    check_replaceable(folder, "a dataset that spanex built", lambda _: is_vacant(folder) or bool(read_manifest(folder)))
    for path in (folder / CARD, *_built_files(folder)):
        check_replaceable(path, "part of a built dataset", Path.is_file, inputs)
    check_writable(folder)


def write_build(folder: Path, files: Mapping[str, bytes], card: str) -> None:
    check_out(folder)
    if is_vacant(folder):
        write_new_folder(folder, {**files, CARD: card.encode()})
        return
    with updating(folder):
        own_text = (folder / CARD).read_text("utf-8-sig", "replace").partition(OWN_TEXT_MARK)[2]
        earlier = [CARD, *(f"data/{path.name}" for path in _built_files(folder))]
        replace_output(folder, {**files, CARD: (card + own_text).encode()}, earlier)


def _built_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("data/*") if _DATA_NAME.fullmatch(f"data/{path.name}")]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
