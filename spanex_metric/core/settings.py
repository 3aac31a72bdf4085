"""What decides the scores, besides the model and the data."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import Literal, get_args

from spanex_common.messages import check_choice, shown
from spanex_metric.core.controls import CONTROL_SETS
from spanex_metric.core.operators import OPERATORS, Operator

Protocol = Literal["text", "authors"]
Precision = Literal["fp32", "bf16", "fp16"]

# The points of a ranked curve: as a user may give them, and as they are kept.
K = Iterable[int] | int | str | None
Points = tuple[int, ...] | Literal["eraser"] | None

MAX_POINTS = 10_000


@dataclass(frozen=True)
class Settings:
    """The operator is settled once the models are known."""

    operator: str | None = None
    protocol: Protocol = "text"
    precision: Precision = "fp32"
    k: Points = None
    baselines: str = "none"
    seed: int = 0
    batch_tokens: int | None = None
    synergy: bool = False

    def __post_init__(self) -> None:
        if self.operator is not None:
            check_choice("operator", self.operator, list(OPERATORS))
        check_choice("protocol", self.protocol, get_args(Protocol))
        check_choice("precision", self.precision, get_args(Precision))
        check_choice("baselines", self.baselines, list(CONTROL_SETS))
        if self.protocol == "authors" and self.operator not in (None, "mask"):
            raise ValueError(
                f"The authors' protocol masks, so it cannot go with the {self.operator} operator. Drop one of them."
            )
        if not isinstance(self.seed, int):
            raise ValueError(f"The seed is {shown(self.seed)}. Give a whole number.")
        check_positive("batch_tokens", self.batch_tokens)
        if not isinstance(self.synergy, bool):
            raise ValueError(f"synergy is {shown(self.synergy)}. Give True or False.")

    @property
    def chosen_operator(self) -> Operator:
        return OPERATORS[str(self.operator)]


def curve_points(k: K) -> Points:
    """`k` as sorted, distinct points. The command's `1,3,5` is understood too."""
    if k is None:
        return None
    given: list[int | str]
    if not isinstance(k, str):
        given = list(islice(k, MAX_POINTS + 1)) if isinstance(k, Iterable) else [k]
    elif k.strip().casefold() == "eraser":
        return "eraser"
    else:
        given = [int(point) if point.strip().isdecimal() else point for point in k.split(",")]
    if not (0 < len(given) <= MAX_POINTS and all(map(_is_point, given))):
        raise ValueError(
            f"k is {shown(k)}. Give up to {MAX_POINTS:,} whole numbers from 0, such as 1,3,5, or 'eraser'."
        )
    return tuple(sorted(set(map(int, given))))


def check_positive(name: str, value: object) -> None:
    if value is not None and not (isinstance(value, int) and value > 0):
        raise ValueError(f"{name} is {shown(value)}. Give a whole number (an int) above 0.")


def _is_point(value: object) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) < 2**31
