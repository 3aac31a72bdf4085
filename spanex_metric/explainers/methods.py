"""The explainers. A method's module is imported only when it is used, as the command reads this table to start."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from spanex_common.messages import first_line, shown
from spanex_metric.core.settings import checked_positive
from spanex_metric.core.target import PREDICTED

if TYPE_CHECKING:
    from spanex_metric.core.game import Game
    from spanex_metric.explainers.found import Found

DEFAULT_BUDGET = 128
SMALLEST_BUDGET = 16

Find = Callable[["Game", "Options"], "Found"]

# The modules that each of our extras installs.
_EXTRAS = {"captum": ("captum", "sklearn.linear_model"), "shapiq": ("shapiq",)}


@dataclass(frozen=True)
class Options:
    """What a user may tell a method."""

    budget: int = DEFAULT_BUDGET
    layer: int = -1
    head: int | None = None
    target: str = PREDICTED

    def __post_init__(self) -> None:
        checked_positive("budget", self.budget)
        if self.budget is None or self.budget < SMALLEST_BUDGET:
            raise ValueError(f"A budget of {self.budget} passes is too small. Give {SMALLEST_BUDGET} or more.")
        if not (isinstance(self.layer, int) and isinstance(self.head, int | None)):
            raise ValueError(f"The layer is {shown(self.layer)} and the head {shown(self.head)}. Give whole numbers.")


@dataclass(frozen=True)
class Explainer:
    """The module of this `name` in this folder has `find(game, options)`."""

    name: str
    uses: tuple[str, ...]  # The options and settings that decide what it finds. Each row records them.
    finds_pairs: bool = False  # Of spans across two texts. Other methods take single texts too.
    needs: Literal["attention", "gradients", "reply"] | None = None  # Of the model, besides its probabilities.
    extra: str | None = None
    operator: str | None = None  # What it searches with by default, if not the model's first.
    gives_types: bool = False

    def load(self) -> Find:
        for module in _EXTRAS[self.extra] if self.extra else ():
            try:
                import_module(module)
            except ImportError as error:
                raise ValueError(
                    f"The method {self.name} needs the extra {self.extra} ({first_line(error)}). "
                    f"Install it: pip install 'spanex[{self.extra}]', or '.[{self.extra}]' in a checkout."
                ) from None
        return import_module(f"{__package__}.{self.name}").find


_SAMPLING = ("budget", "operator", "target", "seed")

EXPLAINERS = {
    explainer.name: explainer
    for explainer in (
        Explainer("attention", uses=("layer", "head", "seed"), finds_pairs=True, needs="attention"),
        Explainer("occlusion", uses=("budget", "operator"), finds_pairs=True),
        # Two masks can pass for a match, or for a clash, which the model never saw in the text.
        Explainer("synergy", uses=("budget", "operator"), finds_pairs=True, operator="delete", gives_types=True),
        Explainer("leave_one_out", uses=("operator", "target")),
        Explainer("integrated_gradients", uses=("budget", "target"), needs="gradients", extra="captum"),
        Explainer("input_x_gradient", uses=("target",), needs="gradients", extra="captum"),
        Explainer("lime", uses=_SAMPLING, extra="captum"),
        Explainer("shapley", uses=_SAMPLING, extra="shapiq"),
        Explainer("search", uses=_SAMPLING),
        Explainer("self", uses=("budget",), needs="reply"),
    )
}
