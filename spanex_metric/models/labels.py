"""A model's class names, where they are known. They are never guessed."""

import re
from collections.abc import Mapping, Sequence, Set
from typing import Any

from spanex_common.messages import shown
from spanex_dataset.names import label_name
from spanex_dataset.schema import LABELS
from spanex_metric.models.paper import KNOWN_LABELS


def class_names(model: str, config: Any, given: Sequence[str] | str | None) -> tuple[str, ...] | None:
    own = [str(name) for _, name in sorted((getattr(config, "id2label", None) or {}).items())]
    if given is not None:
        if isinstance(given, Mapping | Set):
            raise ValueError(f"The labels for {model} have no order: {shown(given)}. Give a list, class 0 first.")
        names = tuple(label_name(str(name)) for name in (given.split(",") if isinstance(given, str) else given))
        if len(set(names)) != len(names) or not all(names):
            raise ValueError(f"The labels for {model}, {shown(given)}, must be distinct names, one for each class.")
        if own:
            check_class_count(model, names, max(2, len(own)))
        return names
    names = tuple(map(label_name, own))
    if model in KNOWN_LABELS and sorted(names) != sorted(LABELS):
        return tuple(map(label_name, KNOWN_LABELS[model]))
    is_named = len(set(names)) == len(names) > 1 and not any(re.fullmatch(r"label_\d+", name) for name in names)
    return names if is_named else None


def check_class_count(model: str, names: Sequence[str], classes: int) -> None:
    if len(names) != classes:
        raise ValueError(f"{model} has {classes} classes, but {len(names)} labels are given. Give one for each class.")
