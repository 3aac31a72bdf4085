"""A model's class names and task, where they are known. They are never guessed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING

from spanex_common.messages import shown
from spanex_dataset.names import TWO_WAY, label_meaning, label_names
from spanex_dataset.reading import option
from spanex_dataset.schema import LABELS, TASKS
from spanex_metric.models.paper import KNOWN_TASKS, LABEL_ORDERS

if TYPE_CHECKING:
    from transformers import PreTrainedConfig

# Names in the model's order, or one text with commas between them.
Labels = Iterable[str] | str

TASK_IN_CONFIG = "spanex_task"


def class_names(model: str, config: PreTrainedConfig | None, given: Labels | None) -> tuple[str, ...] | None:
    by_id = getattr(config, "id2label", None) or {}
    own = tuple(label_names([str(by_id[index]) for index in sorted(by_id)]))
    if given is not None:
        names = _given_names(model, given)
        if own:
            check_class_count(model, names, max(2, len(own)))
        return names
    papers_task = KNOWN_TASKS.get(model.partition("@")[0])
    if papers_task and sorted(own) != sorted(LABELS):
        return tuple(label_names(LABEL_ORDERS[papers_task]))
    return own_class_names(own)


def known_task(model: str, config: PreTrainedConfig | None) -> str | None:
    """That of the paper's checkpoints, and of those that our scripts trained."""
    task = KNOWN_TASKS.get(model.partition("@")[0]) or getattr(config, TASK_IN_CONFIG, None)
    return task if task in TASKS else None


def own_class_names(spellings: Sequence[str]) -> tuple[str, ...] | None:
    own = tuple(label_names(spellings))
    are_distinct = len(set(own)) == len(own) > 1
    are_placeholders = any(re.fullmatch(r"label_\d+", name) for name in own)
    return own if are_distinct and not are_placeholders else None


def check_class_count(model: str, names: Sequence[str], classes: int) -> None:
    if len(names) != classes:
        raise ValueError(f"{model} has {classes} classes, but {len(names)} labels are given. Give one for each class.")


def common_classes(names: Sequence[str], gold: Set[str]) -> dict[str, str] | None:
    """For each of a model's classes and each gold label, the class that it is judged as. None if a label has no class.

    Where either side has two-way labels, neutral and contradiction count as not entailment.
    """
    classes = {name: label_meaning(name) for name in (*names, *gold)}
    if TWO_WAY in classes.values() and "entailment" in map(classes.get, names):
        classes = {name: TWO_WAY if meaning in LABELS[1:] else meaning for name, meaning in classes.items()}
    return classes if set(map(classes.get, gold)) <= set(map(classes.get, names)) else None


def check_gold_labels(model: str, names: Sequence[str], gold: Set[str]) -> None:
    """Labels that the user gave must cover the data's, or a slip would quietly cost the accuracy."""
    if common_classes(names, gold) is None:
        unknown = sorted(gold - set(names))
        raise ValueError(
            f"The labels given for {model} are {', '.join(names)}, but the data has {shown(unknown)}. "
            "Use the data's names, in the model's order. If the data has class ids, name those from 0, as in "
            f"{option('data_labels', ','.join(names))}."
        )


def listed_names(model: str, given: Labels) -> list[str]:
    if isinstance(given, Mapping | Set):
        raise ValueError(f"The labels for {model} have no order: {shown(given)}. Give a list, class 0 first.")
    return [str(name).strip() for name in (given.split(",") if isinstance(given, str) else given)]


def _given_names(model: str, given: Labels) -> tuple[str, ...]:
    names = tuple(label_names(listed_names(model, given)))
    if len(set(names)) != len(names) or not all(names):
        raise ValueError(f"The labels for {model}, {shown(given)}, must be distinct names, one for each class.")
    return names
