"""Yes, no or unclear, for each model, source of spans, task and question, with all that qualifies the answer."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from scipy import special

from spanex_common.messages import counted
from spanex_metric.analysis.accuracy import TaskAccuracy, accuracies_by_task
from spanex_metric.analysis.answers import (
    DETAILS,
    DOES_NOT_ANSWER,
    MARGINS,
    NO,
    SEARCHED,
    UNCLEAR,
    YES,
    Answer,
    answer_to,
    found_side,
)
from spanex_metric.analysis.claims import ERROR_RATE, OWN, QUESTION_OF, QUESTIONS, TOGETHER, VERDICTS_SHARE, Claim
from spanex_metric.core.operators import other_operator
from spanex_metric.results.answer_notes import answer_mass
from spanex_metric.results.pairs import CROSSED
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.run import LIKE_WORDS
from spanex_metric.results.units import SMALLEST_GROUP

_POWER = 0.8
_LEAST_ANSWER_MASS = 0.05
_COLUMNS = [
    *("question", "verdict", "effect", "low", "high", "n", "reason", "p", "margin", "needed"),
    *("detail", "crossed", "crossed_low", "crossed_high", "accuracy", "like_guessing", "controls"),
]
_OTHER_COLUMNS = ["other_verdict", "other_effect", "other_low", "other_high"]


class Verdict(NamedTuple):
    claim: Claim
    answer: str
    detail: str
    reason: str
    side: str = ""  # "more" or "less", if it is a finding.
    needed: int | None = None  # About how many instances would settle an unclear one.
    operators_disagree: bool = False
    premises: int | None = None  # If they are too few for it to hold beyond them.
    accuracy: TaskAccuracy | None = None


def verdicts_on(claims: Sequence[Claim], data: ResultData) -> list[Verdict]:
    """Those on each type too."""
    asked = [claim for claim in claims if claim.topic in QUESTION_OF]
    level = ERROR_RATE * VERDICTS_SHARE / max(1, sum(claim.topic in QUESTIONS for claim in asked))
    level_of_a_type = ERROR_RATE * (1 - VERDICTS_SHARE) / max(1, len(claims))
    accuracies, silent, searched = accuracies_by_task(data), _silent_models(data), _searched_sources(data)

    verdicts = []
    for claim in asked:
        model, explainer, task = claim.names[:3]
        verdict = _verdict(claim, level if claim.topic in QUESTIONS else level_of_a_type, data.operator)
        is_uncrossed = claim.question == TOGETHER and CROSSED not in claim.grounds
        if model in silent:
            verdict = Verdict(claim, UNCLEAR, DOES_NOT_ANSWER, DETAILS[DOES_NOT_ANSWER])
        elif claim.question == TOGETHER and (model, explainer) in searched:
            verdict = _after_a_search(verdict)
        elif (model, explainer) in searched and verdict.answer == YES:
            verdict = _adding(verdict, "the explainer searched with the same operator, which flatters it")
        elif is_uncrossed and verdict.answer == YES and data.controls == LIKE_WORDS:
            verdict = _adding(verdict, "there are too few distinct pairs to cross, so it rests on synergy alone")
        premises = data.units.few_premises.get(task)
        if premises:
            verdict = _adding(verdict, f"it covers {counted(premises, 'premise')} only")
        verdicts.append(verdict._replace(premises=premises, accuracy=accuracies.get((model, task))))
    return verdicts


def verdicts_table(verdicts: Sequence[Verdict], by: Sequence[str], controls: str) -> pd.DataFrame:
    lines = []
    for verdict in sorted(verdicts, key=lambda verdict: verdict.claim.names):
        claim = verdict.claim
        lead, crossed, other = claim.lead, claim.grounds.get(CROSSED), claim.other
        line = [*claim.names, claim.question, verdict.answer, lead.mean, lead.low, lead.high, lead.n, verdict.reason]
        line += [max(claim.p, other.p) if other else claim.p, MARGINS[claim.question], verdict.needed, verdict.detail]
        line += (crossed.mean, crossed.low, crossed.high) if crossed else [math.nan] * 3
        line += [*(verdict.accuracy or (math.nan, False)), controls]
        if other:
            line += [answer_to(other).verdict, other.lead.mean, other.lead.low, other.lead.high]
        lines.append(line)
    is_cross_checked = any(verdict.claim.other for verdict in verdicts)
    columns = [*by, *_COLUMNS, *(_OTHER_COLUMNS if is_cross_checked else ())]
    return pd.DataFrame(lines, columns=columns).astype({"needed": "Int64"})


def _silent_models(data: ResultData) -> set[str]:
    masses = {model: answer_mass(rows) for model, rows in data.explanation_rows.groupby("model")}
    return {model for model, mass in masses.items() if mass is not None and mass < _LEAST_ANSWER_MASS}


def _searched_sources(data: ResultData) -> set[tuple[str, str]]:
    """The models and explainers whose synergy is measured under the very operator that they searched with."""
    searched = set()
    for run in data.runs:
        for origin in run.origins:
            is_this_model = origin.made_for is None or origin.model in origin.made_for  # As with another target.
            if origin.operator == data.operator and is_this_model and not data.cross_check:
                searched.add((origin.model, origin.explainer))
    return searched


def _verdict(claim: Claim, level: float, operator: str) -> Verdict:
    own, needed, side = answer_to(claim), _needed(claim, level), found_side(claim)
    is_disputed = False
    if claim.other:
        other = answer_to(claim.other)
        own, is_disputed = _cross_checked(own, other, operator), own.verdict != other.verdict
        needed, side = max(needed, _needed(claim.other, level)), side if side == found_side(claim.other) else ""

    is_finding = own.verdict == YES or (own.verdict, side) == (NO, "less")
    verdict = Verdict(claim, *own, side if is_finding else "", needed or None, is_disputed)
    if own.detail:
        verdict = _adding(verdict, DETAILS[own.detail])
    if needed:
        remedy = "it would take {:,} or more" if claim.lead.small else "about {:,} instances would settle it"
        verdict = _adding(verdict, remedy.format(needed))
    return verdict


def _after_a_search(verdict: Verdict) -> Verdict:
    """Only crossing asks what the explainer could not."""
    if verdict.answer == YES and CROSSED in verdict.claim.grounds:
        return _adding(verdict, "the search inflates that, so cite the crossed effect, which is from other instances")
    if verdict.answer == NO:
        return verdict
    return Verdict(verdict.claim, UNCLEAR, SEARCHED, DETAILS[SEARCHED])


def _adding(verdict: Verdict, clause: str) -> Verdict:
    return verdict._replace(reason=f"{verdict.reason}; {clause}")


def _cross_checked(own: Answer, other: Answer, operator: str) -> Answer:
    """A detail that limits a yes holds if either operator shows it. One that explains a no needs both."""
    second = other_operator(operator)
    if own.verdict != other.verdict:
        return Answer(UNCLEAR, "", f"the answer is {own.verdict} under {operator} but {other.verdict} under {second}")
    detail = (own.detail or other.detail) if own.verdict == YES or own.detail == other.detail else ""
    return Answer(own.verdict, detail, f"under {operator} {own.reason}; under {second} the answer is {own.verdict} too")


def _needed(claim: Claim, level: float) -> int:
    """The instances that would give an unclear claim a yes or a no, if further data is like this; or else 0."""
    if answer_to(claim).verdict != UNCLEAR:
        return 0
    fewest = max(math.ceil(claim.lead.n * SMALLEST_GROUP / claim.effective_size), claim.lead.n + 1)
    if math.isnan(claim.error):
        return fewest
    effect, margin = min(each.mean for each in (*claim.estimates, claim.grounds[OWN])), MARGINS[claim.question]
    gap, level = (effect, level) if effect >= margin else (margin - effect, ERROR_RATE)
    errors = special.ndtri(1 - level / 2) + special.ndtri(_POWER)
    return _rounded_up(max(fewest, math.ceil(claim.lead.n * (errors * claim.error / gap) ** 2)))


def _rounded_up(count: int) -> int:
    """To two digits, since it is a rough figure."""
    unit = 10 ** max(0, len(str(count)) - 2)
    return math.ceil(count / unit) * unit
