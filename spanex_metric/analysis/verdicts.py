"""Yes, no or unclear, for each model, source of spans, task and question."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from scipy import special

from spanex_metric.analysis.claims import ERROR_RATE, QUESTIONS, RELIES, TOGETHER, VERDICT_GROUP, VERDICTS_SHARE, Claim
from spanex_metric.analysis.stats.bootstrap import SMALLEST_GROUP
from spanex_metric.core.operators import other_operator

YES, NO, UNCLEAR = "yes", "no", "unclear"

# The least effect worth having: in probability, and in logits. At p = 1/2, the second moves p by the first.
MARGINS = {RELIES: 0.05, TOGETHER: 0.2}

_EFFECTS = {RELIES: "the difference from chance", TOGETHER: "their synergy"}
_POWER = 0.8
_COLUMNS = [
    *VERDICT_GROUP,
    "question",
    "verdict",
    "effect",
    "low",
    "high",
    "n",
    "reason",
    "p",
    "margin",
    "needed",
]
_OTHER_COLUMNS = ["other_verdict", "other_effect", "other_low", "other_high"]


class Verdict(NamedTuple):
    claim: Claim
    answer: str
    reason: str
    needed: int | None = None  # About how many instances would settle an unclear one.
    operators_disagree: bool = False


def verdicts_on(claims: Sequence[Claim], operator: str) -> list[Verdict]:
    asked = [claim for claim in claims if claim.topic in QUESTIONS]
    verdicts = []
    for claim in asked:
        verdict = _verdict(claim, len(asked))
        if claim.other:
            verdict = _cross_checked(verdict, _verdict(claim.other, len(asked)), operator)
        if verdict.needed:
            remedy = "it would take {:,} or more" if claim.lead.small else "about {:,} instances would settle it"
            verdict = verdict._replace(reason=f"{verdict.reason}; {remedy.format(verdict.needed)}")
        verdicts.append(verdict)
    return verdicts


def verdicts_table(verdicts: Sequence[Verdict]) -> pd.DataFrame:
    lines = []
    for claim, answer, reason, needed, _ in sorted(verdicts, key=lambda verdict: verdict.claim.names):
        lead, other = claim.lead, claim.other
        line = [*claim.names, claim.topic, answer, lead.mean, lead.low, lead.high, lead.n, reason]
        line += [max(claim.p, other.p) if other else claim.p, MARGINS[claim.topic], needed]
        if other:
            line += [answer_to(other), other.lead.mean, other.lead.low, other.lead.high]
        lines.append(line)
    is_cross_checked = any(verdict.claim.other for verdict in verdicts)
    columns = _COLUMNS + _OTHER_COLUMNS if is_cross_checked else _COLUMNS
    return pd.DataFrame(lines, columns=columns).astype({"needed": "Int64"})


def under_the_margin(claim: Claim) -> str:
    """Says which interval ends below the margin, if one does."""
    margin = MARGINS[TOGETHER if claim.alone else RELIES]
    if claim.lead.high < margin:
        return f"an effect of {margin} or more is ruled out"
    if claim.alone and claim.alone.high < margin:
        return f"their own synergy is at most {claim.alone.high:z.3f}, under the margin of {margin}"
    return ""


def answer_to(claim: Claim) -> str:
    if claim.own_side == "more":
        return YES
    return NO if under_the_margin(claim) and not claim.lead.small else UNCLEAR


def _verdict(claim: Claim, verdicts: int) -> Verdict:
    answer = answer_to(claim)
    return Verdict(claim, answer, _reason(claim, answer), _needed(claim, verdicts) if answer == UNCLEAR else None)


def _reason(claim: Claim, answer: str) -> str:
    effect, slight = _EFFECTS[claim.topic], under_the_margin(claim)
    if claim.lead.n < SMALLEST_GROUP:
        return "there are too few instances"
    if claim.lead.small:
        return "the annotators weigh the same, and one has too few instances"
    if answer == YES:
        return f"{effect} is above zero after the correction for all comparisons{slight and f', though {slight}'}"
    if claim.own_side:
        return f"{effect} is below zero"
    if claim.apparent_side:
        doubt = f"{effect} could be luck, given all the comparisons of this run"
        doubt += " and how much random words vary" if claim.topic == RELIES else ""
    elif claim.lead.side_of_zero:
        doubt = "they differ from their controls, but their own synergy is not clear of zero that way"
    else:
        doubt = f"{effect} is not clear of zero"
    return f"{doubt}, and {slight}" if answer == NO else doubt


def _cross_checked(own: Verdict, other: Verdict, operator: str) -> Verdict:
    needed = max(own.needed or 0, other.needed or 0) or None
    if own.answer != other.answer:
        reason = f"the answer is {own.answer} under {operator} but {other.answer} under {other_operator(operator)}"
        return Verdict(own.claim, UNCLEAR, reason, needed, operators_disagree=True)
    reason = f"under {operator} {own.reason}; under {other_operator(operator)} the answer is {own.answer} too"
    return Verdict(own.claim, own.answer, reason, needed)


def _needed(claim: Claim, verdicts: int) -> int:
    """The instances that would give a yes or a no, whichever takes fewer, if further data is like this."""
    fewest = max(math.ceil(claim.lead.n * SMALLEST_GROUP / claim.effective_size), claim.lead.n + 1)
    if math.isnan(claim.error):
        return fewest
    effect = min(estimate.mean for estimate in claim.estimates)
    ways = ((effect, ERROR_RATE * VERDICTS_SHARE / verdicts), (MARGINS[claim.topic] - effect, ERROR_RATE))
    sizes = []
    for gap, level in ways:
        if gap > 0:
            errors = special.ndtri(1 - level / 2) + special.ndtri(_POWER)
            sizes.append(claim.lead.n * (errors * claim.error / gap) ** 2)
    return _rounded_up(max(fewest, math.ceil(min(sizes))))


def _rounded_up(count: int) -> int:
    """To two digits, since it is a rough figure."""
    unit = 10 ** max(0, len(str(count)) - 2)
    return math.ceil(count / unit) * unit
