"""The class that is explained: the predicted one, the gold one, or one that is named."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from spanex_common.messages import shown
from spanex_dataset.names import TWO_WAY, label_meaning
from spanex_dataset.schema import LABELS

if TYPE_CHECKING:  # The command reads these names before it has any use for NumPy.
    from spanex_metric.core.game import Game

PREDICTED, GOLD = "predicted", "gold"


def target_class(game: Game, target: str | None) -> int:
    intact = game.intact()
    if target is None or target == PREDICTED:
        return int(intact.argmax())
    name = str(game.case.instance.label) if target == GOLD else target
    index = class_index(game.labels, name)
    if index is None or index >= len(intact):
        raise ValueError(
            f"The target is {shown(name)}, but the model has {len(intact)} classes. Name them with --labels."
        )
    return index


def verdict_class(game: Game, target: str | None, *, is_peoples: bool) -> int | None:
    """People's spans justify the gold class. None for a lone output, as it may be a score with no class at all."""
    label = game.case.instance.label
    if target is None and is_peoples and label:
        is_not_entailment = label_meaning(label) in LABELS[1:]
        for name in (label, TWO_WAY) if is_not_entailment else (label,):
            index = class_index(game.labels, name)
            if index is not None and index < len(game.intact()):
                return index
    explained = target_class(game, target)
    return None if target is None and game.has_one_output else explained


def class_index(labels: Sequence[str] | None, name: str) -> int | None:
    """A model that names no classes has LABEL_0, LABEL_1 and so on."""
    if labels is not None:
        if name in labels:
            return labels.index(name)
        meanings = list(map(label_meaning, labels))
        return meanings.index(label_meaning(name)) if label_meaning(name) in meanings else None
    numbered = re.fullmatch(r"label_([0-9]{1,6})", name)
    return int(numbered[1]) if numbered else None


def described(target: str) -> str:
    return f"the {target} class" if target in (PREDICTED, GOLD) else f"the class {target}"
