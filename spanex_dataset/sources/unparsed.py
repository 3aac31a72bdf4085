"""A source's rows before they are parsed, while they still have their trees and their evidence as it was given."""

import os
from collections.abc import Mapping

from spanex_dataset.building import built_folder
from spanex_dataset.formats.files import file_records
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.shapes import in_our_format
from spanex_dataset.formats.values import Record, is_missing
from spanex_dataset.schema import TASKS
from spanex_dataset.sources.data import path_of, read_data
from spanex_dataset.sources.folder import data_files, splits_of
from spanex_dataset.sources.loaded import from_disk, from_hub, hub_id, is_saved_dataset
from spanex_dataset.sources.objects import is_dataset_dict, object_records, own_split
from spanex_dataset.sources.part import chosen_split


def unparsed_records(source: object, reading: Reading) -> list[Record]:
    """All rows, in our format. Those of a folder's train.jsonl say that they are `train`."""
    if not isinstance(source, str | os.PathLike):
        return _object_records(source, reading, "instances")
    name, path, on_hub = str(source), path_of(source), hub_id(source)
    if source in TASKS or (not on_hub and built_folder.read_manifest(path)):
        return _object_records(read_data(source, "all", reading).instances, reading, name)
    if on_hub:
        splits = from_hub(on_hub)
        asked = chosen_split(name, list(map(str, splits)), on_hub.split or "all", reading)
        return _object_records(splits if asked == "all" else {asked: splits[asked]}, reading, on_hub.repo)
    if is_saved_dataset(path):
        saved = from_disk(path)
        records = _object_records(saved, reading, name)
        return records if isinstance(saved, Mapping) else _in_split(records, own_split(saved))

    files, records = data_files(path, reading), []
    file_splits = splits_of(files) if path.is_dir() else {}
    for file in files:
        records += _in_split(in_our_format(list(file_records(file, reading)), reading, file), file_splits.get(file))
    return records


def _object_records(source: object, reading: Reading, name: str) -> list[Record]:
    if not is_dataset_dict(source):
        return in_our_format(object_records(source, reading, name), reading)
    records = []
    for split, rows in source.items():
        records += _in_split(_object_records(rows, reading, f"{name}[{str(split)!r}]"), str(split))
    return records


def _in_split(records: list[Record], split: str | None) -> list[Record]:
    for record in records:
        if split and is_missing(record.row.get("split")):
            record.row["split"] = split
    return records
