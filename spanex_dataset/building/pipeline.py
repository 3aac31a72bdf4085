"""Build the typed dataset: read, verify, split, write."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from spanex_common.messages import check_choice, counted, located, log
from spanex_dataset._annotation.derive import with_system_interactions
from spanex_dataset._annotation.stats import statistics
from spanex_dataset._corpora import Corpus, hub_corpus, local_corpus
from spanex_dataset._reading.extended import merged
from spanex_dataset._reading.files import file_records
from spanex_dataset._reading.rows import parse_record
from spanex_dataset._reading.sources import SAMPLE_PATH, source_files
from spanex_dataset._schema import TASKS, TYPES, Instance, Task
from spanex_dataset.building import folder, verify
from spanex_dataset.building.download import PUBLISHED_INSTANCES, download, published_names
from spanex_dataset.building.splits import with_splits

PathLike = str | os.PathLike[str]


def build(
    source: PathLike | Sequence[PathLike] = (),
    *,
    out: PathLike = "spanex",
    task: Task | None = None,
    revision: str | None = None,
    splits_from: PathLike | Sequence[PathLike] = (),
    type_map: Mapping[str, str] | None = None,
    derive: bool = False,
) -> dict[str, Any]:
    """Write a folder that `datasets.load_dataset` reads, and return its counts and notes.

    With no `source` the published files are downloaded. `task` then picks one of them; with a `source` it names the
    task of every row. `splits_from` holds local copies of SNLI or FEVER. `type_map` maps a type's spelling in the
    source to SpanEx's name. `derive` adds the system interactions.
    """
    sources, copies, type_map = _as_list(source), _as_list(splits_from), dict(type_map or {})
    check_choice("task", task, (*TASKS, None))
    for kind in type_map.values():
        check_choice("--type-map target", kind, TYPES)
    if sources and revision:
        raise ValueError("--revision picks a commit of the published files, so it cannot go with --source.")
    folder.check_replaceable(Path(out))
    corpora = [local_corpus(Path(copy)) for copy in copies]

    commit, files = (None, _local_files(sources, task)) if sources else download((task,) if task else TASKS, revision)
    instances = _read(files, type_map)
    notes = verify.check_direction(instances, type_map)
    failures: list[str] = []
    instances = with_splits(instances, corpora if copies or sources else _hub_corpora(instances, failures))
    if derive:
        instances = [with_system_interactions(instance) for instance in instances]
        notes.append("System interactions were derived for each annotator and level that lacked them.")
    notes += failures + _notes(instances, [path.name for path in files])

    origin = (
        "hub" if commit else "sample" if any(path.resolve() == SAMPLE_PATH.resolve() for path in files) else "local"
    )
    manifest: dict[str, Any] = {
        "origin": origin,
        "commit": commit,
        "sources": [path.name for path in files],
        "notes": notes,
    }
    manifest["lookup_failed"] = bool(failures)
    return _write(Path(out), instances, manifest)


def load(name: Task | None = None, *, revision: str | None = None, refresh: bool = False, **options: Any) -> Any:
    """SpanEx as `datasets.load_dataset` gives it, built into a cache on first use and offline from then on.

    `name` is `snli`, `fever`, or None for both. `options` such as `split` go to `load_dataset`.
    """
    import datasets

    check_choice("task", name, (*TASKS, None))
    return datasets.load_dataset(str(cached_build(revision, refresh=refresh)), name, **options)


def cached_build(revision: str | None = None, *, refresh: bool = False) -> Path:
    from filelock import FileLock
    from huggingface_hub import cached_assets_path

    cache = cached_assets_path("spanex", "builds", revision or "main")
    with FileLock(cache / "build.lock"):
        manifest = None if refresh else folder.read_manifest(cache / "spanex")
        notes = []
        if manifest is None or manifest["lookup_failed"]:  # A passing failure must not leave its splits in the cache.
            try:
                notes = build(out=cache / "spanex", revision=revision)["notes"]
            except ConnectionError:
                if manifest is None:
                    raise
                notes = manifest["notes"]
    for note in notes:
        log.warning("%s", note)
    return cache / "spanex"


def _as_list(paths: PathLike | Sequence[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _local_files(sources: Sequence[PathLike], task: str | None) -> Mapping[Path, str | None]:
    if built := next((source for source in sources if folder.read_manifest(Path(source))), None):
        raise ValueError(f"{built} is already a built dataset. Give --source the files that it was built from.")
    paths = {path.resolve(): path for source in sources for path in source_files(source)}.values()
    if task and (other := next((p for p in paths for t in TASKS if t != task and p.name in published_names(t)), None)):
        raise ValueError(f"{other} is another task's file, and --task would call its rows {task}. Leave out --task.")
    return dict.fromkeys(paths, task)


def _read(files: Mapping[Path, str | None], type_map: Mapping[str, str]) -> list[Instance]:
    read: dict[Path, list[Instance]] = {path: [] for path in files}
    unknown_types: dict[str | None, str] = {}
    for path, task in files.items():
        for record in file_records(path):
            instance = parse_record(record, type_map)
            with located(record.place):
                read[path].append(verify.completed(instance, task))
            for kind in {interaction.type for interaction in instance.interactions}.difference(TYPES):
                unknown_types.setdefault(kind, record.place)
        if not read[path]:
            raise ValueError(f"{path} holds no instances. Remove it from the source, or fetch it again.")
    instances = merged(read)
    verify.check_types(instances, unknown_types, type_map)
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
    if unverified := sum(instance.split_source == "unverified" for instance in instances):
        notes.append(
            f"Unverified: {counted(unverified, 'instance')} in test, not located in one split of SNLI or FEVER. "
            "A model may have trained on them."
        )
    if repeated := len(instances) - len({(each.texts, each.id, each.original_id) for each in instances}):
        notes.append(f"Repeats of an earlier instance's texts and ids, all kept: {repeated:,}.")
    if not any(instance.split == "train" for instance in instances):
        notes.append("No training instances were found in the source, so there is no train split.")
    if all(set(published_names(task)) & set(file_names) for task in TASKS):
        verdict = "as" if len(instances) == PUBLISHED_INSTANCES else f"not the {PUBLISHED_INSTANCES:,} that"
        notes.append(f"The files hold {counted(len(instances), 'instance')}, {verdict} the paper reports.")
    return notes


def _write(out: Path, instances: Sequence[Instance], manifest: Mapping[str, Any]) -> dict[str, Any]:
    from spanex_dataset.building.builder import typed_tables  # These two import `datasets`, which is slow.
    from spanex_dataset.building.card import Shard, dataset_card

    files, shards = {}, []
    for task, split, table in typed_tables(instances):
        name, files[name] = folder.parquet_file(task, split, table)
        shards.append(Shard(task, split, name, table.num_rows, table.nbytes))
    card = dataset_card({"format": folder.FORMAT, **manifest, "files": list(files)}, shards, statistics(instances))
    folder.write_build(out, files, card)
    return {
        **manifest,
        "instances": len(instances),
        "judgements": sum(len(instance.interactions) for instance in instances),
        "unverified": sum(instance.split_source == "unverified" for instance in instances),
        "splits": [{"task": shard.task, "split": shard.split, "instances": shard.rows} for shard in shards],
    }
