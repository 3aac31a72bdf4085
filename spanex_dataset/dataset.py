"""Build and load the typed dataset; also what publishing and training need of it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spanex_common.arguments import PathLike, one_or_several
from spanex_common.messages import check_choice
from spanex_dataset.building import built_folder
from spanex_dataset.building.built_folder import dataset_upload
from spanex_dataset.building.cache import cached_build
from spanex_dataset.building.corpora import CORPORA, hub_corpus, local_corpus
from spanex_dataset.building.download import published_names
from spanex_dataset.building.pipeline import SourceFiles, build_from, published_files
from spanex_dataset.formats.files import is_data_file
from spanex_dataset.schema import TASKS, TYPES, Task
from spanex_dataset.sources import SAMPLE_PATH, input_files, source_files

__all__ = ["CORPORA", "build", "dataset_upload", "hub_corpus", "load", "local_corpus"]


def build(
    source: PathLike | Iterable[PathLike] = (),
    *,
    out: PathLike = "spanex",
    task: Task | None = None,
    revision: str | None = None,
    splits_from: PathLike | Iterable[PathLike] = (),
    type_map: Mapping[str, str] | None = None,
    derive: bool = False,
) -> dict[str, Any]:
    """Write a folder that `datasets.load_dataset` reads, and return its counts and notes.

    With no `source` the published files are downloaded. `task` then picks one of them; with a `source` it names the
    task of every row. `splits_from` holds local copies of SNLI or FEVER. `type_map` maps a type's spelling in the
    source to SpanEx's name. `derive` adds the system interactions.
    """
    sources: list[PathLike] = one_or_several(source)
    copies: list[PathLike] = one_or_several(splits_from)
    type_map = dict(type_map or {})
    check_choice("task", task, (*TASKS, None))
    for kind in type_map.values():
        check_choice("--type-map target", kind, TYPES)
    if sources and revision:
        raise ValueError("--revision picks a commit of the published files, so it cannot go with --source.")
    inputs = []
    for each in sources:
        inputs += input_files(each)
    for copy in copies:
        inputs += filter(is_data_file, Path(copy).rglob("*"))
    built_folder.check_out(Path(out), inputs)
    corpora = [local_corpus(Path(copy)) for copy in copies]
    files = _local_files(sources, task) if sources else published_files(task, revision)
    return build_from(files, Path(out), corpora, type_map, derive=derive)


def load(name: Task | None = None, *, revision: str | None = None, refresh: bool = False, **options: Any) -> Any:
    """SpanEx as `datasets.load_dataset` gives it, built into a cache on first use and offline from then on.

    `name` is `snli`, `fever`, or None for both. `options` such as `split` go to `load_dataset`.
    """
    import datasets

    check_choice("task", name, (*TASKS, None))
    return datasets.load_dataset(str(cached_build(revision, refresh=refresh)), name, **options)


def _local_files(sources: Sequence[PathLike], task: str | None) -> SourceFiles:
    if built := next((source for source in sources if built_folder.read_manifest(Path(source))), None):
        raise ValueError(f"{built} is already a built dataset. Give --source the files that it was built from.")
    paths = {path.resolve(): path for source in sources for path in source_files(source)}.values()
    if task and (other := next((p for p in paths for t in TASKS if t != task and p.name in published_names(t)), None)):
        raise ValueError(f"{other} is another task's file, and --task would call its rows {task}. Leave out --task.")
    is_sample = any(path.resolve() == SAMPLE_PATH.resolve() for path in paths)
    return SourceFiles(dict.fromkeys(paths, task), "sample" if is_sample else "local")
