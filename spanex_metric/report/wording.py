"""How scores and estimates are written."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from spanex_metric.analysis.stats.bootstrap import Estimate
from spanex_metric.core.scores import PER_WORD_COLUMNS, SCORE_OF_COLUMN

Tone = Literal["good", "middling", "bad", ""]


@dataclass(frozen=True)
class Interval:
    """A table's cell that reads `0.512 [0.430, 0.598]`, with a dagger on a group that is too small to judge."""

    mean: float
    low: float
    high: float
    signed: bool = False
    digits: int = 3
    small: bool = False

    @classmethod
    def of(cls, estimate: Estimate, *, signed: bool = False) -> "Interval":
        digits = 4 if estimate.score in PER_WORD_COLUMNS else 3
        return cls(estimate.mean, estimate.low, estimate.high, signed, digits, estimate.small)

    @property
    def value(self) -> str:
        return number_text(self.mean, self.digits, signed=self.signed)

    @property
    def bounds(self) -> str:
        if pd.isna(self.low):
            return dagger(self.small).strip()
        return f"[{number_text(self.low, self.digits)}, {number_text(self.high, self.digits)}]{dagger(self.small)}"

    def __str__(self) -> str:
        return f"{self.value} {self.bounds}".strip()


@dataclass(frozen=True)
class Mark:
    """A table's cell that the page colours by its `tone`, or links to a place."""

    text: str
    tone: Tone = ""
    link: str = ""
    anchor: str = ""
    estimate: Interval | None = None
    remark: str = ""
    number: float | None = None  # The one that the text starts with.

    def __str__(self) -> str:
        return " ".join(filter(None, (self.text, str(self.estimate or ""), self.remark and f"({self.remark})")))


def score_title(column: str, *, short: bool = False) -> str:
    score = SCORE_OF_COLUMN[column]
    if short:
        return f"{score.title} {score.arrow}"
    scale = " per word" if column in PER_WORD_COLUMNS else ""
    return f"{score.title}{scale} ({'higher' if score.higher_is_better else 'lower'} is better)"


def number_text(value: float, digits: int = 3, *, signed: bool = False) -> str:
    return f"{value:{'+' if signed else ''}z,.{digits}f}".replace("-", "−")


def setting_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


def dagger(is_small: bool) -> str:
    return " †" if is_small else ""


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def shortened(name: str, limit: int) -> str:
    """A long name loses its middle, as models' names tend to differ at the ends."""
    start = limit * 3 // 7
    return name if len(name) <= limit else f"{name[:start]}…{name[start + 1 - limit :]}"
