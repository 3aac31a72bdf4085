"""The scores. Their columns, headings and directions everywhere else come from this table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Outcome(NamedTuple):
    """The class probabilities at one point of a curve, and the class that is explained."""

    intact: Sequence[float]
    without: Sequence[float]  # With the explanation's words perturbed.
    only: Sequence[float]  # With all other words perturbed.
    target: int


@dataclass(frozen=True)
class Score:
    name: str
    title: str
    abbreviation: str
    measure: Callable[[Outcome], float]
    higher_is_better: bool
    perturbs_explanation: bool  # Or else all other words. The per-word score divides by those perturbed.

    @property
    def per_word(self) -> str:
        return f"{self.name}_per_word"

    @property
    def arrow(self) -> str:
        return "↑" if self.higher_is_better else "↓"


def _comprehensiveness(outcome: Outcome) -> float:
    return outcome.intact[outcome.target] - outcome.without[outcome.target]


def _sufficiency(outcome: Outcome) -> float:
    return outcome.intact[outcome.target] - outcome.only[outcome.target]


def _post_hoc_accuracy(outcome: Outcome) -> float:
    return float(outcome.only.index(max(outcome.only)) == outcome.target)


SCORES = (
    Score(
        "aopc_comp", "Comprehensiveness", "comp", _comprehensiveness, higher_is_better=True, perturbs_explanation=True
    ),
    Score("aopc_suff", "Sufficiency", "suff", _sufficiency, higher_is_better=False, perturbs_explanation=False),
    Score("pha", "Post-hoc accuracy", "pha", _post_hoc_accuracy, higher_is_better=True, perturbs_explanation=False),
)

RAW_COLUMNS = tuple(score.name for score in SCORES)
PER_WORD_COLUMNS = tuple(score.per_word for score in SCORES)
SCORE_COLUMNS = (*RAW_COLUMNS, *PER_WORD_COLUMNS)
SCORE_OF_COLUMN = dict(zip(SCORE_COLUMNS, (*SCORES, *SCORES), strict=True))

# The two scales that the analyses and the report offer.
SCALES = {"per-word": PER_WORD_COLUMNS, "raw": RAW_COLUMNS}
