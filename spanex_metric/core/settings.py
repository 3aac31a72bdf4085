"""The scorer's choices and names. Nothing heavy is imported here, so that the command starts at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

from spanex_common.messages import check_choice, shown
from spanex_metric.core.operators import OPERATORS, Operator

Protocol = Literal["text", "authors"]
Precision = Literal["fp32", "bf16", "fp16"]
Baselines = Literal["none", "paper", "all"]
Method = Literal["attention", "occlusion"]
Scale = Literal["per-word", "raw"]
K = Iterable[int] | int | Literal["eraser"] | None

METRICS = ("aopc_comp", "aopc_suff", "pha")
SCORES = (*METRICS, *(f"{metric}_per_word" for metric in METRICS))

ANNOTATION = "annotation"
PAPER_BASELINES = ("random_phrase", "part_phrase_p1", "part_phrase_p2")
MATCHED = "matched"
BASELINES = (*PAPER_BASELINES, MATCHED)

ERASER_PERCENTS = (1, 5, 10, 20, 50)
OCCLUSION_BUDGET = 128
MAX_POINTS = 10_000


@dataclass(frozen=True)
class Settings:
    """What decides the scores, besides the model and the data. The operator is settled once the models are known."""

    operator: str | None = None
    protocol: Protocol = "text"
    precision: Precision = "fp32"
    k: tuple[int, ...] | Literal["eraser"] | None = None
    baselines: Baselines = "none"
    seed: int = 0
    batch_tokens: int | None = None

    def __post_init__(self) -> None:
        if self.operator is not None:
            check_choice("operator", self.operator, list(OPERATORS))
        check_choice("protocol", self.protocol, get_args(Protocol))
        check_choice("precision", self.precision, get_args(Precision))
        check_choice("baselines", self.baselines, get_args(Baselines))
        if (self.protocol, self.operator) == ("authors", "delete"):
            raise ValueError("The authors' protocol masks, so it cannot go with the delete operator. Drop one of them.")
        if not isinstance(self.seed, int):
            raise ValueError(f"The seed is {shown(self.seed)}. Give a whole number.")
        check_positive("batch_tokens", self.batch_tokens)

    @property
    def chosen_operator(self) -> Operator:
        return OPERATORS[str(self.operator)]


def curve_points(k: Any) -> tuple[int, ...] | Literal["eraser"] | None:
    """`k` as sorted, distinct points. The command's `1,3,5` is understood too."""
    if k is None:
        return None
    if isinstance(k, str):
        if k.strip().casefold() == "eraser":
            return "eraser"
        points: list[Any] = [int(point) if point.strip().isdecimal() else point for point in k.split(",")]
    else:
        points = list(k) if isinstance(k, Iterable) else [k]
    if not 0 < len(points) <= MAX_POINTS or not all(isinstance(p, Integral) and 0 <= int(p) < 2**31 for p in points):
        raise ValueError(
            f"k is {shown(k)}. Give up to {MAX_POINTS:,} whole numbers from 0, such as 1,3,5, or 'eraser'."
        )
    return tuple(sorted(set(map(int, points))))


def check_positive(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, int) and value > 0):
        raise ValueError(f"{name} is {shown(value)}. Give a whole number (an int) above 0.")
