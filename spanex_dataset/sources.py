"""Instances from whatever a user names or hands over. Only here is `sample`, `snli`, `fever` or a folder resolved."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TypeGuard

from spanex_common.arguments import PathLike, is_list_like
from spanex_common.messages import counted, log, shown
from spanex_dataset.building import built_folder
from spanex_dataset.building.cache import cached_build
from spanex_dataset.formats.class_labels import named_rows
from spanex_dataset.formats.extended import merged
from spanex_dataset.formats.files import file_records, is_data_file
from spanex_dataset.formats.lines import joined_if_flat
from spanex_dataset.formats.rows import Record, parse_records
from spanex_dataset.schema import TASKS, Instance

SAMPLE_PATH = Path(__file__).with_name("sample.jsonl")
SAMPLE_NAME = "model-labelled sample, not SpanEx"


@dataclass(frozen=True)
class Data:
    name: str
    instances: list[Instance]


def read_data(source: object, split: str | None = None) -> Data:
    """Read `sample`, `snli`, `fever`, a file, a folder, or rows in memory.

    Of a stored source or a DatasetDict that has a `test` split, that is the default; `all` takes every one.
    """
    if isinstance(source, Data):
        return source
    data = _read_all(source)
    if not data.instances:
        raise ValueError(f"{data.name} holds no instances.")
    singles = sum(instance.hypothesis is None for instance in data.instances)
    if 0 < singles < len(data.instances):
        log.warning("%s mixes pairs with %s.", data.name, counted(singles, "single text"))
    found = sorted({instance.split for instance in data.instances if instance.split})
    is_chosen_by_caller = not isinstance(source, str | os.PathLike) and not _is_dataset_dict(source)
    split = split or ("test" if "test" in found and not is_chosen_by_caller else "all")
    if split == "all":
        return data
    chosen = [instance for instance in data.instances if instance.split == split]
    if not chosen:
        raise ValueError(f"{data.name} has no split {shown(split)}. Choose from: {', '.join([*found, 'all'])}.")
    left_out = len(data.instances) - len(chosen)
    if left_out:
        log.warning("Using the %s split; --split all adds the other %s.", split, counted(left_out, "instance"))
    return Data(data.name, chosen)


def source_files(source: PathLike) -> list[Path]:
    path = SAMPLE_PATH if source == "sample" else Path(source)
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist. Give a file, a folder, or one of: sample, snli, fever.")
    files = sorted(filter(is_data_file, path.iterdir())) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path} holds no JSON, JSON Lines, Parquet, CSV or TSV file.")
    return files


def input_files(source: object) -> list[Path]:
    """The user's files that reading `source` may open, so that no output replaces one."""
    if not isinstance(source, str | os.PathLike) or source in ("sample", *TASKS):
        return []
    path = Path(source)
    return list(filter(is_data_file, path.iterdir())) if path.is_dir() else [path]


def source_records(source: object) -> Iterator[Record]:
    """The rows of a file, a folder of files, or an object in memory."""
    if isinstance(source, str | os.PathLike):
        return chain.from_iterable(map(file_records, source_files(source)))
    return joined_if_flat(Record(f"instances[{index}]", row) for index, row in enumerate(_rows(source)))


def unparsed_records(source: object) -> Iterator[Record]:
    """As `source_records`, and also the instances of `snli`, `fever` or a built dataset."""
    if isinstance(source, str | os.PathLike) and (source in TASKS or built_folder.read_manifest(Path(source))):
        source = read_data(source, "all").instances
    return source_records(source)


def _read_all(source: object) -> Data:
    if isinstance(source, str | os.PathLike):
        return _read_stored(source)
    instances = []
    if _is_dataset_dict(source):
        for split, rows in source.items():
            instances += _in_split(rows, split)
    else:
        split = str(getattr(source, "split", None))
        instances = _in_split(source, split if split in ("train", "validation", "test") else None)
    return Data("the data given", instances)


def _read_stored(source: PathLike) -> Data:
    if source in TASKS:
        return Data(str(source), built_folder.read_instances(cached_build(), str(source)))
    manifest = None if source == "sample" else built_folder.read_manifest(Path(source))
    if manifest:
        name = SAMPLE_NAME if manifest["origin"] == "sample" else str(source)
        return Data(name, built_folder.read_instances(Path(source)))
    files = source_files(source)
    name = SAMPLE_NAME if files[0].resolve() == SAMPLE_PATH.resolve() else str(source)
    return Data(name, merged({path: parse_records(file_records(path)) for path in files}))


def _is_dataset_dict(source: object) -> TypeGuard[Mapping[str, object]]:
    return isinstance(source, Mapping) and bool(source) and all(hasattr(part, "features") for part in source.values())


def _in_split(rows: object, split: str | None) -> list[Instance]:
    instances = parse_records(source_records(rows))
    return [replace(each, split=each.split or split) for each in instances] if split else instances


def _rows(source: object) -> Iterable[object]:
    if hasattr(source, "features"):
        return named_rows(source)
    if hasattr(source, "to_dict") and hasattr(source, "columns"):
        return source.to_dict("records")
    if isinstance(source, Mapping):  # A slice of a dataset: one list for each column.
        columns = [list(column) for column in source.values() if is_list_like(column)]
        if len(columns) < len(source) or len(set(map(len, columns))) > 1:
            raise ValueError("The instances must be a list of rows. Put a single one in a list.")
        return (dict(zip(source, cells, strict=True)) for cells in zip(*columns, strict=True))
    if not isinstance(source, Iterable):
        raise ValueError(f"The instances must be a list of rows, a dataset or a path, not {shown(source)}.")
    return source
