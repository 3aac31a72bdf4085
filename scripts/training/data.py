"""One task's labelled pairs, in the text form that SpanEx uses, and their splits."""

import hashlib
import random
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from spanex_common.arguments import Json
from spanex_common.messages import check_choice, located
from spanex_dataset.dataset import CORPORA, corpus_in, hub_corpus
from spanex_dataset.names import label_name, splits_named_in
from spanex_dataset.reading import Data, Reading, option, parse_record, read_data, with_label_names
from spanex_dataset.schema import LABELS, TASKS, Instance
from training.recipes import TrainingRun, labels_of

SPLITS = ("train", "validation", "test")
_LEFT_OUT = {
    "unlabelled": "without a gold label",
    "other_task": "of another task",
    "other_split": "whose own split is another",
    "held_out": "also in validation or test",
}

_VALIDATION_SHARE = 0.1
_MOST_SET_ASIDE = 10_000

Example = tuple[str, str, int]


class Split(NamedTuple):
    examples: list[Example]
    summary: Json  # For the record.


class Rows(NamedTuple):
    """The task's rows by split, with or without a label, and how many of each split were another task's."""

    by_split: dict[str, list[Instance]]
    of_other_tasks: Counter[str]


@dataclass(frozen=True)
class TaskData:
    """What the runs on one task share. Each part is read once, when it is first needed."""

    task: str
    folder: str | None
    annotated_source: str | None
    reading: Reading

    @cached_property
    def annotated(self) -> Data | None:
        if self.annotated_source is None:
            return None
        self.reading.class_ids = set()  # It is another source than the corpus.
        data = read_data(self.annotated_source, None, self.reading)
        is_named = any(each.likely_task == self.task for each in data.instances)
        instances = []
        for each in data.instances:
            if (each.likely_task if is_named else each.task) in (None, self.task) and each.annotations:
                instances.append(replace(each, task=self.task, interactions=tuple(each.annotations), explainers=()))
        if not instances:
            raise ValueError(f"{data.name} has no annotated {self.task} instance. Give another --annotated.")
        name = Path(data.name).name if data.name == self.annotated_source else data.name
        return Data(name, instances, self.reading)

    @cached_property
    def rows(self) -> Rows:
        try:
            corpus = corpus_in(Path(self.folder), self.reading) if self.folder else hub_corpus(self.task)
        except ConnectionError as error:
            raise ConnectionError(f"{error} With a local copy, give --data FOLDER.") from None
        reading = self.reading if self.folder else Reading()
        reading.class_ids = set()
        places, pairs = [], []
        for name in SPLITS:
            for record in corpus.get(name, ()):
                places.append((name, record.place))
                pairs.append(parse_record(record, reading))

        rows = Rows({name: [] for name in SPLITS}, Counter())
        for (name, place), as_written, pair in zip(places, pairs, with_label_names(pairs, reading), strict=True):
            if as_written.task in (None, self.task):
                with located(place):
                    rows.by_split[name].append(_checked(pair, self.task))
            else:
                rows.of_other_tasks[name] += 1
        return rows

    def read(self, *, download: bool) -> None:
        """So that a bad file fails before any training."""
        if self.folder or download:
            _ = self.rows
        if download or self.annotated_source not in TASKS:
            _ = self.annotated
            self.reading.finish()

    def splits(self, run: TrainingRun, version: int) -> dict[str, Split]:
        """As a run with this version of the record has them. In the first, nothing was left out for being held out."""
        by_split = dict(self.rows.by_split)
        counts: dict[str, Json] = {name: {"other_task": self.rows.of_other_tasks[name]} for name in SPLITS}
        strays, repeats = _follow_own_splits(by_split), _drop_held_out(by_split)
        if version == 1:
            by_split = self.rows.by_split
            counts["train"]["leaked"] = strays["train"] + repeats
        else:
            counts["train"] |= {"other_split": strays["train"], "held_out": repeats}
            counts["validation"]["other_split"] = strays["validation"]
            if not any(pair.label for pair in by_split["validation"]):
                _set_validation_aside(by_split, run.seed)
                counts["validation"]["set_aside"] = True

        splits = {}
        for name, pairs in by_split.items():
            most = run.max_train_samples if name == "train" else run.max_eval_samples
            splits[name] = _split(pairs, labels_of(self.task, version), most, run.seed, counts[name])
        if not (splits["train"].examples and splits["validation"].examples):
            raise ValueError(
                f"{self.folder or CORPORA[self.task]} has too few labelled {self.task} rows to train on. "
                f"Left out of its train split: {left_out(splits['train'].summary) or 'none'}. Add pairs to that split."
            )
        return splits


def left_out(summary: Json) -> str:
    return ", ".join(f"{summary[name]:,} {why}" for name, why in _LEFT_OUT.items() if summary.get(name))


def digest(rows: object) -> str:
    return hashlib.sha256(repr(rows).encode()).hexdigest()[:16]


def pair_key(texts: Sequence[str]) -> tuple[str, ...]:
    """Pairs that differ only in case or spacing are the same to most models."""
    return tuple(" ".join(unicodedata.normalize("NFKC", text).casefold().split()) for text in texts)


def _checked(pair: Instance, task: str) -> Instance:
    """A row that only seems another task's, by its label, is refused. Leaving it out could cost a whole class."""
    if pair.likely_task not in (None, task):
        raise ValueError(
            f"this is a {pair.likely_task} row, but the task is {task}. Change --task, or give it a 'task'"
        )
    if pair.hypothesis is None:
        raise ValueError("there is no hypothesis or claim. Training needs pairs")
    if pair.label and pair.label.isdecimal():
        cure = option("data_labels", ",".join(LABELS))
        raise ValueError(f"the label is {pair.label}, and the classes have no names. Name them from 0, as in {cure}")
    check_choice("label", pair.label or LABELS[0], LABELS)
    return pair


def _follow_own_splits(by_split: dict[str, list[Instance]]) -> Counter[str]:
    """Takes out, and counts, the rows that name a later split as their own. They make up one that is missing."""
    strays: Counter[str] = Counter()
    moved: dict[str, list[Instance]] = {name: [] for name in SPLITS}
    for name, pairs in by_split.items():
        by_split[name] = []
        for pair in pairs:
            own = max([name, *splits_named_in(pair.split or "")], key=SPLITS.index)
            (by_split if own == name else moved)[own].append(pair)
            strays[name] += own != name
    for name in SPLITS:
        by_split[name] = by_split[name] or moved[name]
    return strays


def _drop_held_out(by_split: dict[str, list[Instance]]) -> int:
    held_out = {pair_key(pair.texts) for pair in by_split["validation"] + by_split["test"]}
    before = len(by_split["train"])
    by_split["train"] = [pair for pair in by_split["train"] if pair_key(pair.texts) not in held_out]
    return before - len(by_split["train"])


def _set_validation_aside(by_split: dict[str, list[Instance]], seed: int) -> None:
    """A pair's copies stay together."""
    keys = sorted({pair_key(pair.texts) for pair in by_split["train"] if pair.label})
    count = min(max(1, round(len(keys) * _VALIDATION_SHARE)), _MOST_SET_ASIDE, len(keys))
    chosen = set(random.Random(seed).sample(keys, count))
    train, validation = [], list(by_split["validation"])
    for pair in by_split["train"]:
        if pair_key(pair.texts) in chosen:
            validation.append(pair)
        else:
            train.append(pair)
    by_split.update(train=train, validation=validation)


def _split(pairs: Sequence[Instance], labels: Sequence[str], most: int | None, seed: int, counts: Json) -> Split:
    classes = list(map(label_name, labels))
    examples = [(pair.premise, str(pair.hypothesis), classes.index(pair.label)) for pair in pairs if pair.label]
    chosen = random.Random(seed).sample(examples, most) if most and most < len(examples) else examples
    sizes = {"used": len(chosen), "labelled": len(examples), "unlabelled": len(pairs) - len(examples)}
    return Split(chosen, {**sizes, **counts, "digest": digest(chosen)})
