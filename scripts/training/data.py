"""Labelled pairs for one run, in the text form that SpanEx uses."""

import hashlib
import random
from dataclasses import dataclass
from pathlib import Path

from spanex_common.messages import check_choice, counted, located, log
from spanex_dataset.dataset import CORPORA, hub_corpus, local_corpus
from spanex_dataset.names import label_name
from spanex_dataset.reading import Reading, parse_record, with_label_names
from training.recipes import LABEL_NAMES, Run

SPLITS = ("train", "validation", "test")

Example = tuple[str, str, int]


@dataclass(frozen=True)
class Split:
    examples: list[Example]
    labelled: int
    unlabelled: int

    def summary(self) -> dict[str, int | str]:
        return {
            "used": len(self.examples),
            "labelled": self.labelled,
            "unlabelled": self.unlabelled,
            "digest": digest(self.examples),
        }


def digest(rows: object) -> str:
    return hashlib.sha256(repr(rows).encode()).hexdigest()[:16]


def load_splits(run: Run, reading: Reading) -> dict[str, Split]:
    source = run.data or CORPORA[run.task]
    try:
        corpus = local_corpus(Path(run.data), reading) if run.data else hub_corpus(run.task)
    except ConnectionError as error:
        raise ConnectionError(f"{error} With a local copy, give --data FOLDER.") from None
    classes = [label_name(name) for name in LABEL_NAMES[run.task]]
    splits = {}
    for name in SPLITS:
        examples, unlabelled = [], 0
        for record in corpus.get(name, ()):
            (pair,) = with_label_names([parse_record(record, reading if run.data else None)])
            with located(record.place):
                if pair.hypothesis is None:
                    raise ValueError("there is no hypothesis or claim. Training needs pairs")
                if (pair.task or "snli") != run.task:
                    raise ValueError(f"this is a {pair.task or 'snli'} row, but the task is {run.task}. Change --task")
                check_choice("label", pair.label or classes[0], classes)
            if pair.label is None:
                unlabelled += 1
            else:
                examples.append((pair.premise, pair.hypothesis, classes.index(pair.label)))
        if not examples and name != "test":
            raise ValueError(f"{source} has no labelled {name} rows. Add a file with '{name}' in its name.")
        if unlabelled:
            log.warning("Dropped %s without a gold label from %s.", counted(unlabelled, "row"), name)
        most = (run.max_train_samples if name == "train" else run.max_eval_samples) or len(examples)
        chosen = random.Random(run.seed).sample(examples, most) if most < len(examples) else examples
        splits[name] = Split(chosen, len(examples), unlabelled)
    return splits
