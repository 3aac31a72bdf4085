"""What decides the scores, besides the model and the data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import islice
from numbers import Integral
from typing import Any, Final, Literal, NamedTuple, get_args

from spanex_common.messages import check_choice, shown
from spanex_dataset.documents import FIXED_PARTS, NONE
from spanex_dataset.names import label_names
from spanex_metric.core.chance import DEFAULT_DRAWS, MATCHED, MAX_DRAWS
from spanex_metric.core.controls import CONTROL_SETS
from spanex_metric.core.layout import UNITS, WORD
from spanex_metric.core.operators import LONG, OPERATORS, TRUNCATE, WINDOWS, Rules
from spanex_metric.core.target import PREDICTED

Protocol = Literal["text", "authors"]
Precision = Literal["fp32", "bf16", "fp16"]

# The points of a ranked curve: as a user may give them, and as they are kept.
K = Iterable[int] | int | str | None
Points = tuple[int, ...] | Literal["eraser", "all"] | None

MAX_POINTS = 10_000

# The width of a beam, or no beam, or no bounds.
Bounds = int | Literal["exact"] | None
EXACT: Final = "exact"


# From a setting's name and what was given, to the value that is kept. What the command gives as text is understood too.
Parse = Callable[[str, Any], object]


class About(NamedTuple):
    """All that the summary, pooling, the report and its command know of a setting."""

    title: str
    parse: Parse
    must_agree: bool = False  # Among runs that are pooled. The summary then has it at its top.
    for_explaining: bool = False  # A method runs with it, and its saved work outlasts a change of the others.


def _setting(default: object, title: str, parse: Parse, **flags: bool) -> Any:  # noqa: ANN401
    return field(default=default, metadata={"about": About(title, parse, **flags)})


def _one_of(choices: Sequence[object]) -> Parse:
    def parse(name: str, value: object) -> object:
        check_choice(name, value, choices)
        return value

    return parse


def _operator(name: str, value: object) -> object:
    return value if value is None else _one_of(list(OPERATORS))(name, value)


def _fixed(name: str, value: object) -> object:
    return value if value is None else _one_of(FIXED_PARTS)(name, value)


def checked_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} is {shown(value)}. Give True or False.")
    return value


def checked_positive(name: str, value: object) -> object:
    if value is not None and not (isinstance(value, int) and value > 0):
        raise ValueError(f"{name} is {shown(value)}. Give a whole number (an int) above 0.")
    return value


def _seed(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise ValueError(f"The seed is {shown(value)}. Give a whole number.")
    return int(value)


def _draws(name: str, value: object) -> int:
    if type(value) is not int or not 1 <= value <= MAX_DRAWS:
        raise ValueError(f"draws is {shown(value)}. Give a whole number (an int) from 1 to {MAX_DRAWS:,}.")
    return value


def _points(name: str, k: K) -> Points:
    """Sorted and distinct."""
    if k is None:
        return None
    given: list[int | str]
    if not isinstance(k, str):
        given = list(islice(k, MAX_POINTS + 1)) if isinstance(k, Iterable) else [k]
    elif k.strip().casefold() in ("eraser", "all"):
        return "all" if k.strip().casefold() == "all" else "eraser"
    else:
        given = [int(point) if point.strip().isdecimal() else point for point in k.split(",")]
    are_points = all(isinstance(point, Integral) and 0 <= int(point) < 2**31 for point in given)
    if not (0 < len(given) <= MAX_POINTS and are_points):
        raise ValueError(
            f"k is {shown(k)}. Give up to {MAX_POINTS:,} whole numbers from 0, such as 1,3,5; 'eraser'; or 'all'."
        )
    return tuple(sorted(set(map(int, given))))


def _target(name: str, value: object) -> str | None:
    if value is None:
        return None
    if not (isinstance(value, str) and value.strip()):
        raise ValueError(f"The target is {shown(value)}. Give 'predicted', 'gold' or the name of a class.")
    return label_names([value], of_pairs=False)[0]


def _bounds(name: str, value: object) -> object:
    given = value.strip().casefold() if isinstance(value, str) else value
    width = int(given) if isinstance(given, str) and given.isdecimal() else given
    if width not in (None, EXACT) and (type(width) is not int or width < 1):
        raise ValueError(f"bounds is {shown(value)}. Give the width of a beam, such as 5, or 'exact'.")
    return width


def _stand_in(name: str, value: object) -> object:
    if value is not None and not (isinstance(value, str) and value.strip()):
        raise ValueError(f"mask_with is {shown(value)}. Give a token or a string, such as '_'.")
    return value


@dataclass(frozen=True)
class Settings:
    """The defaults are the command's. The operator is settled once the models are known."""

    operator: str | None = _setting(None, "Operator", _operator, must_agree=True)
    protocol: Protocol = _setting("text", "Protocol", _one_of(get_args(Protocol)), must_agree=True)
    precision: Precision = _setting("fp32", "Precision", _one_of(get_args(Precision)), for_explaining=True)
    k: Points = _setting(None, "Points of a ranking's curve", _points, must_agree=True)
    baselines: str = _setting("all", "Baselines", _one_of(list(CONTROL_SETS)))
    seed: int = _setting(0, "Seed", _seed, for_explaining=True)
    batch_tokens: int | None = _setting(None, "Tokens in a batch", checked_positive, for_explaining=True)
    synergy: bool = _setting(True, "Synergy tested", checked_flag)
    draws: int = _setting(DEFAULT_DRAWS, "Draws of chance", _draws)
    target: str | None = _setting(None, "Target", _target, must_agree=True, for_explaining=True)
    bounds: Bounds = _setting(None, "Bounds, by a beam's width or exact", _bounds, must_agree=True)
    cross_check: bool = _setting(False, "Cross-check", checked_flag, must_agree=True)
    mask_with: str | None = _setting(None, "Mask", _stand_in, must_agree=True, for_explaining=True)
    long: str = _setting(WINDOWS, "Long texts", _one_of(LONG), must_agree=True, for_explaining=True)
    fixed: str | None = _setting(None, "Fixed part", _fixed, must_agree=True, for_explaining=True)
    unit: str = _setting(WORD, "Unit", _one_of(UNITS), must_agree=True, for_explaining=True)

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Settings":
        """From those of a function's arguments that are settings."""
        return cls(**{name: arguments[name] for name in SETTINGS if name in arguments})

    def __post_init__(self) -> None:
        for name, about in SETTINGS.items():
            object.__setattr__(self, name, about.parse(name, getattr(self, name)))
        if self.protocol == "authors" and self.operator not in (None, "mask"):
            raise ValueError(
                f"The authors' protocol masks, so it cannot go with the {self.operator} operator. Drop one of them."
            )
        if self.protocol == "authors":
            object.__setattr__(self, "long", TRUNCATE)
            object.__setattr__(self, "fixed", self.fixed or NONE)

    @property
    def explained(self) -> str:
        """The class that the scores follow. Without a `target`, a verdict may follow another."""
        return self.target or PREDICTED

    @property
    def has_chance(self) -> bool:
        return MATCHED in CONTROL_SETS[self.baselines]

    @property
    def rules(self) -> Rules:
        return Rules(OPERATORS[str(self.operator)], self.protocol, self.seed, self.long, self.unit)

    def for_explaining(self, operator: str | None) -> "Settings":
        shared = {name: getattr(self, name) for name, about in SETTINGS.items() if about.for_explaining}
        return Settings(operator, **shared)


SETTINGS: dict[str, About] = {each.name: each.metadata["about"] for each in fields(Settings)}
