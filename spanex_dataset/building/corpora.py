"""SNLI and FEVER themselves, from the Hub or from a local copy in the same columns."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from spanex_common.hub import dataset_commit, hub_errors
from spanex_common.messages import log
from spanex_dataset.formats.class_labels import named_rows
from spanex_dataset.formats.files import file_records, is_data_file
from spanex_dataset.formats.rows import Record

CORPORA = {"snli": "stanfordnlp/snli", "fever": "copenlu/fever_gold_evidence"}

_SPLIT_WORDS = {"train": "train", "test": "test", **dict.fromkeys(("validation", "valid", "dev"), "validation")}

Corpus = dict[str, Iterable[Record]]


def local_corpus(folder: Path) -> Corpus:
    """Each split's rows, from the files in `folder` that are named for it."""
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder. Give one with files named train, validation and test.")
    files: dict[str, list[Path]] = {}
    for path in sorted(filter(is_data_file, folder.rglob("*"))):
        relative = path.relative_to(folder)
        splits = {_SPLIT_WORDS[word] for word in re.findall("[a-z]+", str(relative).lower()) if word in _SPLIT_WORDS}
        if len(splits) > 1:
            raise ValueError(f"The name of {path} holds two splits, {' and '.join(sorted(splits))}. Rename it.")
        if splits and not any(part.startswith(".") for part in relative.parts):
            files.setdefault(splits.pop(), []).append(path)
    if "train" not in files:
        raise ValueError(f"{folder} holds no data file with 'train' in its name. Add the training split, or rename it.")
    for split, paths in files.items():
        if len(paths) > 1:
            log.warning("The %s split is read from several files: %s.", split, ", ".join(path.name for path in paths))
    return {split: chain.from_iterable(map(file_records, paths)) for split, paths in files.items()}


def hub_corpus(task: str) -> Corpus:
    import datasets

    repo = CORPORA[task]
    with hub_errors(f"Cannot load {repo}"):
        if not datasets.config.HF_HUB_OFFLINE:
            dataset_commit(repo)  # `load_dataset` takes minutes to give up on a Hub that is out of reach.
        splits = datasets.load_dataset(repo)

    def records(split: str) -> Iterable[Record]:
        for number, row in enumerate(named_rows(splits[split]), 1):
            yield Record(f"{repo}, {split} row {number}", row)

    return {split: records(split) for split in splits}
