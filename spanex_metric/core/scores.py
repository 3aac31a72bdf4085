"""The scores. Their columns, headings and directions everywhere else come from this table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # The command reads this table before it has any use for NumPy.
    import numpy as np

# Stands in for a probability of exactly 0, which has no logarithm.
FLOOR = 1e-9


class Change(NamedTuple):
    """What perturbing some words does to the class that is explained, at each point of the curves."""

    before: np.ndarray  # Its probability.
    after: np.ndarray
    drop_in_log_odds: np.ndarray
    is_flipped: np.ndarray  # Whether another class is predicted.


@dataclass(frozen=True)
class Score:
    name: str
    title: str
    abbreviation: str  # A main score has one, and a per-word form, stored points, figures and a column in the terminal.
    measure: Callable[[Change], np.ndarray]
    perturbs_explanation: bool  # Or else all other words. The per-word score divides by those perturbed.
    higher_is_better: bool

    @property
    def per_word(self) -> str:
        return f"{self.name}_per_word"

    @property
    def arrow(self) -> str:
        return "↑" if self.higher_is_better else "↓"


def _drop(change: Change) -> np.ndarray:
    return change.before - change.after


def _drop_in_log_odds(change: Change) -> np.ndarray:
    return change.drop_in_log_odds


def _flipped(change: Change) -> np.ndarray:
    return change.is_flipped


def _not_flipped(change: Change) -> np.ndarray:
    return ~change.is_flipped


SCORES = (
    Score("aopc_comp", "Comprehensiveness", "comp", _drop, perturbs_explanation=True, higher_is_better=True),
    Score("aopc_suff", "Sufficiency", "suff", _drop, perturbs_explanation=False, higher_is_better=False),
    Score("pha", "Post-hoc accuracy", "pha", _not_flipped, perturbs_explanation=False, higher_is_better=True),
    Score(
        "comp_log_odds", "Comp. in log-odds", "", _drop_in_log_odds, perturbs_explanation=True, higher_is_better=True
    ),
    Score(
        "suff_log_odds", "Suff. in log-odds", "", _drop_in_log_odds, perturbs_explanation=False, higher_is_better=False
    ),
    Score("flip", "Flipped prediction", "", _flipped, perturbs_explanation=True, higher_is_better=True),
)

MAIN_SCORES = tuple(score for score in SCORES if score.abbreviation)
RAW_COLUMNS = tuple(score.name for score in MAIN_SCORES)
PER_WORD_COLUMNS = tuple(score.per_word for score in MAIN_SCORES)
FURTHER_COLUMNS = tuple(score.name for score in SCORES if not score.abbreviation)
SCORE_COLUMNS = (*RAW_COLUMNS, *PER_WORD_COLUMNS)
SCORE_OF_COLUMN = {score.name: score for score in SCORES} | {score.per_word: score for score in MAIN_SCORES}

# The two scales that the analyses and the report offer.
SCALES = {"per-word": PER_WORD_COLUMNS, "raw": RAW_COLUMNS}
