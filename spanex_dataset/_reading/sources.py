"""Instances from whatever a user names or hands over."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spanex_dataset._messages import counted, log, shown
from spanex_dataset._reading.extended import merged
from spanex_dataset._reading.files import file_records, is_data_file, with_label_name
from spanex_dataset._reading.rows import Record, parse_records
from spanex_dataset._schema import TASKS, Instance, to_row

SAMPLE_PATH = Path(__file__).parents[1] / "sample.jsonl"
SAMPLE_NAME = "model-labelled sample, not SpanEx"


@dataclass(frozen=True)
class Data:
    name: str
    instances: list[Instance]


def read(source: Any, *, split: str | None = None) -> list[dict[str, Any]]:
    """The checked rows of `sample`, `snli`, `fever`, a file or a folder, with names for classes and spans in full."""
    return [to_row(instance) for instance in read_data(source, split).instances]


def read_data(source: Any, split: str | None = None) -> Data:
    """Read `sample`, `snli`, `fever`, a file, a folder, or rows in memory.

    Where the source is divided into splits, `test` is the default; `all` takes every one.
    """
    if isinstance(source, Data):
        return source
    data, default_split = _read_all(source, split)
    if not data.instances:
        raise ValueError(f"{data.name} holds no instances.")
    split = split or default_split
    if split == "all":
        return data
    chosen = [instance for instance in data.instances if instance.split == split]
    if not chosen:
        found = sorted({instance.split for instance in data.instances if instance.split})
        raise ValueError(f"{data.name} has no split {shown(split)}. Choose from: {', '.join([*found, 'all'])}.")
    if left_out := len(data.instances) - len(chosen):
        log.warning("Using the %s split; --split all adds the other %s.", split, counted(left_out, "instance"))
    return Data(data.name, chosen)


def source_files(source: str | os.PathLike[str]) -> list[Path]:
    path = SAMPLE_PATH if source == "sample" else Path(source)
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist. Give a file, a folder, or one of: sample, snli, fever.")
    files = sorted(filter(is_data_file, path.iterdir())) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path} holds no JSON, JSON Lines, Parquet, CSV or TSV file.")
    return files


def source_records(source: Any) -> Iterator[Record]:
    """The rows of a file, a folder of files, or an object in memory."""
    if isinstance(source, str | os.PathLike):
        return (record for path in source_files(source) for record in file_records(path))
    return (Record(f"instances[{index}]", row) for index, row in enumerate(_rows(source)))


def _read_all(source: Any, split: str | None) -> tuple[Data, str]:
    from spanex_dataset._build import folder, pipeline  # Building reads too, so this import has to wait.

    if isinstance(source, str | os.PathLike):
        if source in TASKS:
            instances = folder.read_instances(pipeline.cached_build(), source)
            return Data(str(source), instances), "test"
        path = Path(source)
        if source != "sample" and (manifest := folder.read_manifest(path)):
            name = SAMPLE_NAME if manifest["origin"] == "sample" else str(source)
            return Data(name, folder.read_instances(path)), "test"
        is_sample = source == "sample" or path.resolve() == SAMPLE_PATH.resolve()
        instances = merged({path: parse_records(file_records(path)) for path in source_files(source)})
        return Data(SAMPLE_NAME if is_sample else str(source), instances), "all"
    if isinstance(source, Mapping) and source and all(hasattr(part, "features") for part in source.values()):
        instances = [each for name, rows in source.items() for each in _in_split(rows, name)]
        return Data("the data given", instances), "test"
    name = str(getattr(source, "split", None))
    return Data("the data given", _in_split(source, name if name in ("train", "validation", "test") else None)), "all"


def _in_split(rows: Any, split: str | None) -> list[Instance]:
    instances = parse_records(source_records(rows))
    return [replace(each, split=each.split or split) for each in instances] if split else instances


def _rows(source: Any) -> Iterable[Any]:
    if hasattr(source, "features"):
        names = getattr((source.features or {}).get("label"), "names", None)
        return (with_label_name(row, names) for row in source.with_format(None))
    if hasattr(source, "to_dict") and hasattr(source, "columns"):
        return source.to_dict("records")
    if isinstance(source, Mapping):  # A slice of a dataset: one list for each column.
        columns = list(source.values())
        if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
            raise ValueError("The instances must be a list of rows. Put a single one in a list.")
        return (dict(zip(source, cells, strict=True)) for cells in zip(*columns, strict=True))
    if not isinstance(source, Iterable):
        raise ValueError(f"The instances must be a list of rows, a dataset or a path, not {shown(source)}.")
    return source
