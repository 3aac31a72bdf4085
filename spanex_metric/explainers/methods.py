"""The explainers. A method's module is imported only when it is used, as the command reads this table to start."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from spanex_common.messages import shown
from spanex_dataset.schema import Interaction
from spanex_metric.core.settings import check_positive

if TYPE_CHECKING:
    from spanex_metric.core.game import Game

DEFAULT_BUDGET = 128
SMALLEST_BUDGET = 16


@dataclass(frozen=True)
class Options:
    """What a user may tell a method."""

    budget: int = DEFAULT_BUDGET
    layer: int = -1
    head: int | None = None

    def __post_init__(self) -> None:
        check_positive("budget", self.budget)
        if self.budget < SMALLEST_BUDGET:
            raise ValueError(
                f"A budget of {self.budget} passes is too small to find pairs. Give {SMALLEST_BUDGET} or more."
            )
        if not (isinstance(self.layer, int) and isinstance(self.head, int | None)):
            raise ValueError(f"The layer is {shown(self.layer)} and the head {shown(self.head)}. Give whole numbers.")


@dataclass(frozen=True)
class Explainer:
    """The module of this `name` in this folder has `find_pairs(game, options)`, which gives scored interactions."""

    name: str
    uses: tuple[str, ...]  # The options and settings that decide its pairs. Each row records them.
    needs_attention: bool = False
    operator: str | None = None  # What it searches with by default, if not the model's first.
    gives_types: bool = False

    def find_pairs(self, game: Game, options: Options) -> list[Interaction]:
        return import_module(f"{__package__}.{self.name}").find_pairs(game, options)


EXPLAINERS = {
    explainer.name: explainer
    for explainer in (
        Explainer("attention", uses=("layer", "head", "seed"), needs_attention=True),
        Explainer("occlusion", uses=("budget", "operator")),
        # Two masks can pass for a match, or for a clash, which the model never saw in the text.
        Explainer("synergy", uses=("budget", "operator"), operator="delete", gives_types=True),
    )
}
