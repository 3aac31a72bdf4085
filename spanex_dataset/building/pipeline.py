"""Build the typed dataset: read, verify, split, write."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from spanex_common.arguments import Json
from spanex_common.messages import counted, located
from spanex_dataset.annotation.derive import with_system_interactions
from spanex_dataset.annotation.stats import statistics
from spanex_dataset.building import built_folder, verify
from spanex_dataset.building.corpora import Corpus, hub_corpus
from spanex_dataset.building.download import PUBLISHED_INSTANCES, download, published_names
from spanex_dataset.building.extended import merged
from spanex_dataset.building.splits import with_splits
from spanex_dataset.formats.files import file_records
from spanex_dataset.formats.gold_labels import with_label_names
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.rows import parse_records
from spanex_dataset.formats.shapes import in_our_format
from spanex_dataset.schema import TASKS, TYPES, Instance, Task


@dataclass(frozen=True)
class SourceFiles:
    """The files to build from, each with its task where that is known. Only the Hub's have a commit."""

    tasks: Mapping[Path, str | None]
    origin: Literal["hub", "sample", "local"]
    commit: str | None = None


def published_files(task: Task | None, revision: str | None) -> SourceFiles:
    commit, tasks = download((task,) if task else TASKS, revision)
    return SourceFiles(tasks, "hub", commit)


def build_from(files: SourceFiles, out: Path, corpora: Sequence[Corpus], reading: Reading, *, derive: bool) -> Json:
    """Without local `corpora`, the splits of the Hub's files are looked up on the Hub."""
    instances = _read(files.tasks, reading)
    notes = verify.check_direction(instances, reading.type_map or {})
    if reading.bad_spans:
        notes.append(f"Interactions left out for a bad span: {len(reading.bad_spans):,}.")
    failures: list[str] = []
    instances = with_splits(
        instances, corpora if corpora or files.origin != "hub" else _hub_corpora(instances, failures)
    )
    if derive:
        instances = [with_system_interactions(instance) for instance in instances]
        notes.append("System interactions were derived for each annotator and level that lacked them.")
    names = [path.name for path in files.tasks]
    notes += failures + _notes(instances, names)
    manifest = {
        "origin": files.origin,
        "commit": files.commit,
        "sources": names,
        "notes": notes,
        "lookup_failed": bool(failures),
    }
    return _write(out, instances, manifest)


def _read(files: Mapping[Path, str | None], reading: Reading) -> list[Instance]:
    read: dict[Path, list[Instance]] = {path: [] for path in files}
    unknown_types: dict[str | None, str] = {}
    records = {path: in_our_format(list(file_records(path, reading)), reading, path) for path in files}
    parsed = {path: parse_records(records[path], reading) for path in files}  # What numbers mean depends on all.
    for path, task in files.items():
        for record, instance in zip(records[path], with_label_names(parsed[path], reading), strict=True):
            with located(record.place):
                read[path].append(verify.completed(instance, task))
            for kind in {interaction.type for interaction in instance.interactions}.difference(TYPES):
                unknown_types.setdefault(kind, record.place)
        if not read[path]:
            raise ValueError(f"{path} holds no instances. Remove it from the source, or fetch it again.")
    instances = list(chain.from_iterable(merged(read, reading).values()))
    reading.finish()
    verify.check_types(instances, unknown_types, reading.type_map or {})
    return instances


def _hub_corpora(instances: Sequence[Instance], failures: list[str]) -> Iterator[Corpus]:
    for task in TASKS:
        if any(instance.task == task and instance.split is None for instance in instances):
            try:
                yield hub_corpus(task)
            except ConnectionError as error:
                failures.append(f"The {task} splits were not recovered; --splits-from takes a local copy. {error}")


def _notes(instances: Sequence[Instance], file_names: Sequence[str]) -> list[str]:
    notes = []
    unverified = sum(instance.split_source == "unverified" for instance in instances)
    if unverified:
        notes.append(
            f"Unverified: {counted(unverified, 'instance')} in test, not located in one split of SNLI or FEVER. "
            "A model may have trained on them."
        )
    repeated = len(instances) - len({(each.texts, each.id, each.original_id) for each in instances})
    if repeated:
        notes.append(f"Repeats of an earlier instance's texts and ids, all kept: {repeated:,}.")
    if not any(instance.split == "train" for instance in instances):
        notes.append("No training instances were found in the source, so there is no train split.")
    if all(set(published_names(task)) & set(file_names) for task in TASKS):
        verdict = "as" if len(instances) == PUBLISHED_INSTANCES else f"not the {PUBLISHED_INSTANCES:,} that"
        notes.append(f"The files hold {counted(len(instances), 'instance')}, {verdict} the paper reports.")
    return notes


def _write(out: Path, instances: Sequence[Instance], manifest: Json) -> Json:
    from spanex_dataset.building.builder import (
        features_for,
        typed_tables,
    )  # These two import `datasets`, which is slow.
    from spanex_dataset.building.card import Shard, dataset_card

    files, shards = {}, []
    for task, split, table in typed_tables(instances):
        name, files[name] = built_folder.parquet_file(task, split, table)
        shards.append(Shard(task, split, name, table.num_rows, table.nbytes))
    header = {"format": built_folder.FORMAT, **manifest, "files": list(files)}
    card = dataset_card(header, shards, features_for(instances), statistics(instances))
    built_folder.write_build(out, files, card)
    return {
        **manifest,
        "instances": len(instances),
        "judgements": sum(len(instance.interactions) for instance in instances),
        "unverified": sum(instance.split_source == "unverified" for instance in instances),
        "splits": [{"task": shard.task, "split": shard.split, "instances": shard.rows} for shard in shards],
    }
