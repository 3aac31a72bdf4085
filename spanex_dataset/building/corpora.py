"""SNLI and FEVER themselves, from the Hub or from a local copy in the same columns."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from spanex_common.hub import hub_dataset
from spanex_common.messages import log
from spanex_common.writing import EARLIER
from spanex_dataset.formats.class_labels import named_rows
from spanex_dataset.formats.files import file_records, is_data_file
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.shapes import in_our_format
from spanex_dataset.formats.values import Record
from spanex_dataset.names import splits_named_in

CORPORA = {"snli": "stanfordnlp/snli", "fever": "copenlu/fever_gold_evidence"}

Corpus = dict[str, Iterable[Record]]


def local_corpus(folder: Path, reading: Reading | None = None) -> Corpus:
    """Each split's rows, from the files in `folder` that are named for it. Without a `reading`, as they are stored."""
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder. Give one with files named train, validation and test.")
    files: dict[str, list[Path]] = {}
    for path in sorted(filter(is_data_file, folder.rglob("*"))):
        relative = path.relative_to(folder)
        splits = splits_named_in(str(relative))
        if len(splits) > 1:
            raise ValueError(f"The name of {path} holds two splits, {' and '.join(sorted(splits))}. Rename it.")
        if splits and not any(part.startswith((".", f"{EARLIER}-")) for part in relative.parts):
            files.setdefault(splits.pop(), []).append(path)
    if "train" not in files:
        raise ValueError(f"{folder} holds no data file with 'train' in its name. Add the training split, or rename it.")
    for split, paths in files.items():
        if len(paths) > 1:
            log.warning("The %s split is read from several files: %s.", split, ", ".join(path.name for path in paths))

    def records(path: Path) -> Iterable[Record]:
        stored = file_records(path, reading)
        return in_our_format(list(stored), reading, path) if reading else stored

    return {split: chain.from_iterable(map(records, paths)) for split, paths in files.items()}


def hub_corpus(task: str) -> Corpus:
    repo = CORPORA[task]
    splits = hub_dataset(repo, failure=f"Cannot load {repo}")

    def records(split: str) -> Iterable[Record]:
        for number, row in enumerate(named_rows(splits[split], Reading()), 1):
            yield Record(f"{repo}, {split} row {number}", row)

    return {split: records(split) for split in splits}
