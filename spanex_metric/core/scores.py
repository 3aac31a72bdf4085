"""The scores. Their columns, headings and directions everywhere else come from this table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# Stands in for a probability of exactly 0, which has no logarithm.
FLOOR = 1e-9


class Outcome(NamedTuple):
    """The class probabilities at one point of a curve, and the class that is explained."""

    intact: Sequence[float]
    without: Sequence[float]  # With the explanation's words perturbed.
    only: Sequence[float]  # With all other words perturbed.
    target: int
    are_independent: bool = False


@dataclass(frozen=True)
class Score:
    name: str
    title: str
    abbreviation: str
    measure: Callable[[Outcome], float]
    higher_is_better: bool
    perturbs_explanation: bool  # Or else all other words. The per-word score divides by those perturbed.
    is_main: bool = True  # It also has a per-word form, stored points, figures and a column in the terminal.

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
    return float(_predicted(outcome.only) == _predicted(outcome.intact))


def _comp_log_odds(outcome: Outcome) -> float:
    return _drop_in_log_odds(outcome, outcome.without)


def _suff_log_odds(outcome: Outcome) -> float:
    return _drop_in_log_odds(outcome, outcome.only)


def _flip(outcome: Outcome) -> float:
    return float(_predicted(outcome.without) != _predicted(outcome.intact))


def _predicted(probabilities: Sequence[float]) -> int:
    return probabilities.index(max(probabilities))


def _drop_in_log_odds(outcome: Outcome, after: Sequence[float]) -> float:
    """The other classes are added up, as 1 - p would round to 0 for a model that is sure."""
    terms, target = [], outcome.target
    for probabilities in (outcome.intact, after):
        others = sum(probabilities[:target]) + sum(probabilities[target + 1 :])
        terms += [probabilities[target], 1 - probabilities[target] if outcome.are_independent else others]
    if min(terms) == 0:
        terms = [max(term, FLOOR) for term in terms]
    for_before, against_before, for_after, against_after = map(math.log, terms)
    return (for_before - against_before) - (for_after - against_after)


def _further(name: str, title: str, measure: Callable[[Outcome], float], *, perturbs_explanation: bool) -> Score:
    """Perturbing a good explanation moves the model much, and perturbing the rest moves it little."""
    return Score(name, title, name, measure, perturbs_explanation, perturbs_explanation, is_main=False)


SCORES = (
    Score(
        "aopc_comp", "Comprehensiveness", "comp", _comprehensiveness, higher_is_better=True, perturbs_explanation=True
    ),
    Score("aopc_suff", "Sufficiency", "suff", _sufficiency, higher_is_better=False, perturbs_explanation=False),
    Score("pha", "Post-hoc accuracy", "pha", _post_hoc_accuracy, higher_is_better=True, perturbs_explanation=False),
    _further("comp_log_odds", "Comp. in log-odds", _comp_log_odds, perturbs_explanation=True),
    _further("suff_log_odds", "Suff. in log-odds", _suff_log_odds, perturbs_explanation=False),
    _further("flip", "Flipped prediction", _flip, perturbs_explanation=True),
)

MAIN_SCORES = tuple(score for score in SCORES if score.is_main)
RAW_COLUMNS = tuple(score.name for score in MAIN_SCORES)
PER_WORD_COLUMNS = tuple(score.per_word for score in MAIN_SCORES)
FURTHER_COLUMNS = tuple(score.name for score in SCORES if not score.is_main)
SCORE_COLUMNS = (*RAW_COLUMNS, *PER_WORD_COLUMNS)
SCORE_OF_COLUMN = {score.name: score for score in SCORES} | {score.per_word: score for score in MAIN_SCORES}

# The two scales that the analyses and the report offer.
SCALES = {"per-word": PER_WORD_COLUMNS, "raw": RAW_COLUMNS}
