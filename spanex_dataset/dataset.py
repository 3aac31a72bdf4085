"""Build and load the typed dataset; also what publishing and training need of it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from spanex_common.arguments import Json, PathLike, one_or_several
from spanex_common.messages import check_choice
from spanex_dataset.building import built_folder
from spanex_dataset.building.built_folder import dataset_upload
from spanex_dataset.building.cache import cached_build
from spanex_dataset.building.corpora import CORPORA, hub_corpus, local_corpus
from spanex_dataset.building.download import published_names
from spanex_dataset.building.pipeline import SourceFiles, build_from, published_files
from spanex_dataset.formats.files import is_data_file
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import BadSpans, Columns, DataLabels, ReadOptions
from spanex_dataset.schema import TASKS, TYPES, Task
from spanex_dataset.sources.corpus import corpus_in
from spanex_dataset.sources.data import SAMPLE_PATH, input_files, path_of
from spanex_dataset.sources.folder import data_files

__all__ = ["CORPORA", "build", "corpus_in", "dataset_upload", "hub_corpus", "load"]


def build(
    source: PathLike | Iterable[PathLike] = (),
    *,
    out: PathLike = "spanex",
    task: Task | None = None,
    revision: str | None = None,
    splits_from: PathLike | Iterable[PathLike] = (),
    type_map: Mapping[str, str] | None = None,
    derive: bool = False,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
) -> Json:
    """Write a folder that `datasets.load_dataset` reads, and return its counts and notes.

    Args:
        source: Files or folders of annotated pairs, or "sample". Default: the published files, which are downloaded.
        out: The folder to write. It may replace only an earlier build.
        task: With a `source`, the task of every row; without, the only one to download.
        revision: The commit, tag or branch of the published files.
        splits_from: Local copies of SNLI or FEVER, in which each instance's split is looked up.
        type_map: From a type's spelling in the source to SpanEx's name for it.
        derive: Whether to add the system interactions: surface-match synonyms and danglers.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """
    sources: list[PathLike] = one_or_several(source)
    copies: list[PathLike] = one_or_several(splits_from)
    type_map = dict(type_map or {})
    check_choice("task", task, (*TASKS, None))
    for kind in type_map.values():
        check_choice("--type-map target", kind, TYPES)
    if sources and revision:
        raise ValueError("--revision picks a commit of the published files, so it cannot go with --source.")
    reading = Reading(ReadOptions.of(locals()), type_map)
    inputs = []
    for each in sources:
        inputs += input_files(each)
    for copy in copies:
        inputs += filter(is_data_file, Path(copy).rglob("*"))
    built_folder.check_out(Path(out), inputs)
    corpora = [local_corpus(Path(copy)) for copy in copies]
    files = _local_files(sources, task, reading) if sources else published_files(task, revision)
    return build_from(files, Path(out), corpora, reading, derive=derive)


def load(name: Task | None = None, *, revision: str | None = None, refresh: bool = False, **options: object) -> Any:  # noqa: ANN401  # As with `load_dataset`, the options decide the type.
    """SpanEx as `datasets.load_dataset` gives it, built into a cache on first use and offline from then on.

    Args:
        name: "snli", "fever", or None for both.
        revision: The commit, tag or branch of the published files.
        refresh: Whether to download and build again.
        **options: Further arguments of `load_dataset`, such as `split`.
    """
    import datasets

    check_choice("task", name, (*TASKS, None))
    return datasets.load_dataset(str(cached_build(revision, refresh=refresh)), name, **options)


def _local_files(sources: Sequence[PathLike], task: str | None, reading: Reading) -> SourceFiles:
    by_place = {}
    for source in sources:
        if built_folder.read_manifest(Path(source)):
            raise ValueError(f"{source} is already a built dataset. Give --source the files that it was built from.")
        for path in data_files(path_of(source), reading):
            by_place[path.resolve()] = path
    paths = list(by_place.values())
    for path, other in product(paths, TASKS):
        if task not in (None, other) and path.name in published_names(other):
            raise ValueError(f"{path} is another task's file, and --task would call its rows {task}. Leave out --task.")
    is_sample = SAMPLE_PATH.resolve() in by_place
    return SourceFiles(dict.fromkeys(paths, task), "sample" if is_sample else "local")
