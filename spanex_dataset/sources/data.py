"""From any source to its instances in one split, with the notes on reading them."""

import os
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from spanex_common.arguments import PathLike
from spanex_common.messages import counted
from spanex_dataset.building import built_folder
from spanex_dataset.building.cache import cached_build
from spanex_dataset.formats.files import is_data_file
from spanex_dataset.formats.gold_labels import with_label_names
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import ReadOptions
from spanex_dataset.names import column_name
from spanex_dataset.schema import TASKS, Instance
from spanex_dataset.sources.folder import file_parts
from spanex_dataset.sources.loaded import from_disk, from_hub, hub_id, is_saved_dataset
from spanex_dataset.sources.objects import is_dataset_dict, object_parts
from spanex_dataset.sources.part import Part, in_split

SAMPLE_PATH = Path(__file__).parents[1] / "sample.jsonl"
SAMPLE_NAME = "model-labelled sample, not SpanEx"
GIVEN_NAME = "the data given"  # From Python, in memory.


@dataclass(frozen=True)
class Data:
    name: str
    instances: list[Instance]
    reading: Reading = field(default_factory=Reading)  # With its notes.


def read_data(source: object, split: str | None = None, reading: Reading | None = None) -> Data:
    """Of a stored source or a DatasetDict that has a `test` split, that is the default; `all` takes every one."""
    if isinstance(source, Data):
        return source
    reading = reading or Reading.of()
    if isinstance(source, os.PathLike | Sized) and not reading.is_trial:
        reading.reads_with = partial(_can_be_read, source, split, reading.options)
    if isinstance(source, str | os.PathLike):
        reading.is_foreign = True
        name, parts = _stored_parts(source, reading)
        on_hub = hub_id(source)
        split = split or (on_hub and on_hub.split)
    else:
        name, parts = GIVEN_NAME, object_parts(source, reading)
        split = split or (None if is_dataset_dict(source) else "all")  # The caller has chosen these rows.

    instances = with_label_names(in_split(name, parts, split, reading), reading)
    singles = sum(instance.hypothesis is None for instance in instances)
    if 0 < singles < len(instances):
        reading.remark(f"{name} mixes pairs with {counted(singles, 'single text')}.")
    reading.finish()
    return Data(name, instances, reading)


def _can_be_read(source: object, split: str | None, options: ReadOptions, columns: Mapping[str, str]) -> bool:
    further = {ours: column_name(theirs) for ours, theirs in columns.items()}
    trial = Reading(replace(options, columns={**options.columns, **further}))
    trial.is_trial = True
    try:
        read_data(source, split, trial)
    except ValueError:
        return False
    return True


def path_of(source: PathLike) -> Path:
    return SAMPLE_PATH if source == "sample" else Path(source)


def input_files(source: object) -> list[Path]:
    """The user's files that reading `source` may open, so that no output replaces one."""
    if not isinstance(source, str | os.PathLike) or source in ("sample", *TASKS):
        return []
    path = Path(source)
    return list(filter(is_data_file, path.iterdir())) if path.is_dir() else [path]


def _stored_parts(source: PathLike, reading: Reading) -> tuple[str, list[Part]]:
    name, path, on_hub = str(source), path_of(source), hub_id(source)
    if source in TASKS:
        return name, _built_parts(cached_build(), name)
    if on_hub:
        return name, object_parts(from_hub(on_hub), reading, on_hub.repo)
    manifest = built_folder.read_manifest(path)
    if manifest:
        return SAMPLE_NAME if manifest["origin"] == "sample" else name, _built_parts(path)
    if is_saved_dataset(path):
        return name, object_parts(from_disk(path), reading, str(path))
    return SAMPLE_NAME if path.resolve() == SAMPLE_PATH.resolve() else name, file_parts(path, reading)


def _built_parts(folder: Path, task: str | None = None) -> list[Part]:
    parts = []
    for _, instances in groupby(built_folder.read_instances(folder, task), key=lambda instance: instance.split):
        parts.append(Part.of([replace(each, row=row) for row, each in enumerate(instances)], 0))
    return parts
