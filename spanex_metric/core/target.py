"""The class that is explained: the predicted one, the gold one, or one that is named."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from spanex_common.messages import shown
from spanex_dataset.names import label_meaning

if TYPE_CHECKING:  # The command reads these names before it has any use for NumPy.
    from spanex_metric.core.game import Game

PREDICTED, GOLD = "predicted", "gold"


def target_class(game: Game, target: str) -> int:
    intact = game.intact()
    if target == PREDICTED:
        return int(intact.argmax())
    name = str(game.case.instance.label) if target == GOLD else target
    index = class_index(game.labels, name)
    if index is None or index >= len(intact):
        raise ValueError(
            f"The target is {shown(name)}, but the model has {len(intact)} classes. Name them with --labels."
        )
    return index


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
