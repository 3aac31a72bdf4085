"""What decides the scores, besides the model and the data."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import Final, Literal, get_args

from spanex_common.messages import check_choice, shown
from spanex_dataset.names import label_names
from spanex_metric.core.chance import DEFAULT_DRAWS, MAX_DRAWS
from spanex_metric.core.controls import CONTROL_SETS
from spanex_metric.core.operators import OPERATORS, Rules
from spanex_metric.core.target import PREDICTED

Protocol = Literal["text", "authors"]
Precision = Literal["fp32", "bf16", "fp16"]

# The points of a ranked curve: as a user may give them, and as they are kept.
K = Iterable[int] | int | str | None
Points = tuple[int, ...] | Literal["eraser"] | None

MAX_POINTS = 10_000

# The width of a beam, or no beam, or no bounds.
Bounds = int | Literal["exact"] | None
EXACT: Final = "exact"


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
    draws: int = DEFAULT_DRAWS
    target: str = PREDICTED
    bounds: Bounds = None
    cross_check: bool = False
    mask_with: str | None = None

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
        if self.mask_with is not None and not (isinstance(self.mask_with, str) and self.mask_with.strip()):
            raise ValueError(f"mask_with is {shown(self.mask_with)}. Give a token or a string, such as '_'.")
        if not isinstance(self.seed, int):
            raise ValueError(f"The seed is {shown(self.seed)}. Give a whole number.")
        check_positive("batch_tokens", self.batch_tokens)
        check_flag("synergy", self.synergy)
        check_flag("cross_check", self.cross_check)
        if type(self.draws) is not int or not 1 <= self.draws <= MAX_DRAWS:
            raise ValueError(f"draws is {shown(self.draws)}. Give a whole number (an int) from 1 to {MAX_DRAWS:,}.")

    @property
    def rules(self) -> Rules:
        return Rules(OPERATORS[str(self.operator)], self.protocol, self.seed)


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


def target_name(target: object) -> str:
    if not (isinstance(target, str) and target.strip()):
        raise ValueError(f"The target is {shown(target)}. Give 'predicted', 'gold' or the name of a class.")
    return label_names([target], of_pairs=False)[0]


def bounds_search(bounds: object) -> Bounds:
    """The command's `5` is understood too."""
    given = bounds.strip().casefold() if isinstance(bounds, str) else bounds
    if given is None:
        return None
    if given == EXACT:
        return EXACT
    width = int(given) if isinstance(given, str) and given.isdecimal() else given
    if type(width) is not int or width < 1:
        raise ValueError(f"bounds is {shown(bounds)}. Give the width of a beam, such as 5, or 'exact'.")
    return width


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise ValueError(f"{name} is {shown(value)}. Give True or False.")


def check_positive(name: str, value: object) -> None:
    if value is not None and not (isinstance(value, int) and value > 0):
        raise ValueError(f"{name} is {shown(value)}. Give a whole number (an int) above 0.")


def _is_point(value: object) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) < 2**31
