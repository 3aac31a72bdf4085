"""From one claim's estimates to yes, no or unclear, with its detail and reason."""

from typing import NamedTuple

from spanex_metric.analysis.claims import AMONG_LIKE, IN_LOGITS, MOVED, OWN, RELIES, SHARING, TOGETHER, UNSHARED, Claim
from spanex_metric.analysis.stats.bootstrap import Estimate
from spanex_metric.core.drops import DROP_ALONE, HYPOTHESIS_EFFECT, PREMISE_EFFECT
from spanex_metric.results.pairs import CROSSED, CROSSOVER
from spanex_metric.results.units import SMALLEST_GROUP

YES, NO, UNCLEAR = "yes", "no", "unclear"

# The least effect worth having: in probability, and in logits. At p = 1/2, the second moves p by the first.
MARGINS = {RELIES: 0.05, TOGETHER: 0.2}

DOES_NOT_ANSWER, SEARCHED = "does not answer", "searched"
PREMISE_ONLY, HYPOTHESIS_ONLY, SHARED_WORDS_ONLY = "premise only", "hypothesis only", "shared words only"
ENOUGH, SLIGHT, IGNORED = "enough, not needed", "slight", "ignored"
ANY_PARTNER, LIKE_OTHER_WORDS = "any partner does", "like other words"

DETAILS = {
    DOES_NOT_ANSWER: "the model gives its answers under 5% of its probability",
    PREMISE_ONLY: "the spans in the second text do nothing",
    HYPOTHESIS_ONLY: "the spans in the first text do nothing",
    ENOUGH: "taking the spans out moves nothing, but alone they keep the prediction better than chance does",
    SLIGHT: "the effect is above zero, but wholly under the margin",
    IGNORED: "taking the spans out moves nothing",
    SHARED_WORDS_ONLY: "it is not shown for pairs whose spans share no content word, so the model may only match words",
    ANY_PARTNER: "whatever their synergy, a span does as well with another pair's partner",
    LIKE_OTHER_WORDS: "the spans are needed, but no more than other words are",
    SEARCHED: "the pairs come from a search, which finds synergy even in noise, and no fresh test settles it",
}

_EFFECTS = {RELIES: "the difference from chance", TOGETHER: "their synergy"}


class Answer(NamedTuple):
    verdict: str
    detail: str
    reason: str


def answer_to(claim: Claim) -> Answer:
    if claim.lead.n < SMALLEST_GROUP:
        return Answer(UNCLEAR, "", "there are too few instances")
    if claim.lead.small:
        return Answer(UNCLEAR, "", "the annotators weigh the same, and one has too few instances")

    ruled_out = _ruled_out(claim)
    if ruled_out:
        detail = _why_not_relied_on(claim) if claim.question == RELIES else _why_not_together(claim)
        if detail != ENOUGH and _is_pinned(claim):
            return Answer(
                UNCLEAR, "", "the spans move the logits, but the probabilities are pinned at 0 or 1. Centre them"
            )
        is_below_zero = claim.own_side == "less"
        return Answer(NO, detail, f"{_EFFECTS[claim.question]} is below zero" if is_below_zero else ruled_out)
    if found_side(claim) == "more":
        detail = _lone_part(claim) if claim.question == RELIES else _only_shared_words(claim)
        return Answer(YES, detail, f"{_EFFECTS[claim.question]} is above zero after the correction for all comparisons")
    return Answer(UNCLEAR, "", _doubt(claim))


def found_side(claim: Claim) -> str:
    """Of an effect that survives the correction, and is as large as the margin."""
    is_large = all(abs(estimate.mean) >= MARGINS[claim.question] for estimate in claim.estimates)
    if claim.own_side == "more":  # The spans must matter themselves. Chance alone may be what moves, the other way.
        is_large &= _reaches_the_margin(claim, OWN)
    return claim.own_side if is_large and not _is_nothing(claim, AMONG_LIKE) else ""


def _ruled_out(claim: Claim) -> str:
    """Says why an effect as large as the margin is ruled out, if it is."""
    margin, grounds = MARGINS[claim.question], claim.grounds
    if claim.lead.high < margin:
        return f"an effect of {margin} or more is ruled out"
    subjects = {
        OWN: "their own drop is" if claim.question == RELIES else "their own synergy is",
        CROSSED: "crossed with other pairs, the effect is",
    }
    if AMONG_LIKE in grounds and 2 * grounds[AMONG_LIKE].n >= claim.lead.n:  # A few cannot speak for the rest.
        subjects[AMONG_LIKE] = "where the texts have like words, the effect is"
    for name, subject in subjects.items():
        if name in grounds and not grounds[name].small and grounds[name].high < margin:
            return f"{subject} at most {grounds[name].high:z.3f}, under the margin of {margin}"
    return "crossing changes nothing that a bent sum of words would not" if _is_a_bent_sum(claim) else ""


def _is_pinned(claim: Claim) -> bool:
    """As when a reranker's raw scores are all above 10."""
    moved, logits = claim.grounds.get(MOVED), claim.grounds.get(IN_LOGITS)
    return bool(moved and logits and moved.high < MARGINS[RELIES] / 10 and max(logits.low, -logits.high) > 1)


def _is_a_bent_sum(claim: Claim) -> bool:
    """A sharp bend makes crossing noisy, but never lets two spans rank two partners in opposite ways."""
    if not _is_nothing(claim, CROSSOVER):
        return False
    return all(claim.grounds[name].side_of_zero != "more" for name in (CROSSED, CROSSOVER))


def _is_nothing(claim: Claim, name: str) -> bool:
    """Its interval is within the margin on both sides."""
    estimate, margin = claim.grounds.get(name), MARGINS[claim.question]
    return estimate is not None and not estimate.small and -margin < estimate.low and estimate.high < margin


def _reaches_the_margin(claim: Claim, name: str) -> bool:
    estimate = claim.grounds.get(name)
    return estimate is not None and estimate.side_of_zero == "more" and estimate.mean >= MARGINS[claim.question]


def _is_slight(estimate: Estimate, margin: float) -> bool:
    return estimate.side_of_zero == "more" and estimate.high < margin


def _lone_part(claim: Claim) -> str:
    is_idle = [_is_nothing(claim, name) for name in (PREMISE_EFFECT, HYPOTHESIS_EFFECT)]
    if {PREMISE_EFFECT, HYPOTHESIS_EFFECT} <= claim.grounds.keys() and sum(is_idle) == 1:
        return HYPOTHESIS_ONLY if is_idle[0] else PREMISE_ONLY
    return ""


def _why_not_relied_on(claim: Claim) -> str:
    margin, alone, moves_nothing = MARGINS[RELIES], claim.grounds[DROP_ALONE], _is_nothing(claim, MOVED)
    if moves_nothing and alone.side_of_zero == "less" and alone.mean <= -margin:
        return ENOUGH
    is_needed = claim.grounds[OWN].side_of_zero == "more"
    if is_needed and (_is_slight(claim.lead, margin) or _is_slight(claim.grounds[OWN], margin)):
        return SLIGHT
    if moves_nothing:
        return IGNORED
    return LIKE_OTHER_WORDS if is_needed else ""


def _only_shared_words(claim: Claim) -> str:
    return "" if _reaches_the_margin(claim, UNSHARED) or not claim.grounds[SHARING].mean else SHARED_WORDS_ONLY


def _why_not_together(claim: Claim) -> str:
    margin, own = MARGINS[TOGETHER], claim.grounds[OWN]
    if _is_slight(claim.lead, margin):
        return SLIGHT
    may_have_synergy = claim.lead.side_of_zero or own.side_of_zero or min(claim.lead.high, own.high) >= margin
    if may_have_synergy and (_is_nothing(claim, CROSSED) or _is_a_bent_sum(claim)):
        return ANY_PARTNER
    return SLIGHT if _is_slight(own, margin) else ""


def _doubt(claim: Claim) -> str:
    effect = _EFFECTS[claim.question]
    if claim.own_side and _is_nothing(claim, AMONG_LIKE):
        return f"{effect} is above zero, but only in texts that have no like words to compare with"
    if claim.own_side:
        return f"{effect} is above zero, but what the spans do may be under the margin of {MARGINS[claim.question]}"
    if claim.apparent_side:
        spread = " and how much chance varies" if claim.question == RELIES else ""
        return f"{effect} could be luck, given all the comparisons of this run{spread}"
    if not claim.lead.side_of_zero:
        return f"{effect} is not clear of zero"
    if claim.grounds[OWN].side_of_zero != claim.lead.side_of_zero:
        return "they differ from their controls, but their own synergy is not clear of zero that way"
    return "they have synergy, but crossed with other pairs the effect is not clear of zero"
