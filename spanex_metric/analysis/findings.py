"""The verdicts and the other comparisons in plain sentences. Each number has the sign that the tables give it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from spanex_common.messages import counted
from spanex_metric.analysis.answers import DETAILS
from spanex_metric.analysis.claims import RELIES, Claim
from spanex_metric.analysis.cuts import Cut
from spanex_metric.analysis.stats.bootstrap import Estimate
from spanex_metric.analysis.verdicts import Verdict
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION

_FLOORED = " Some of its probabilities are exactly 0, so their rounding alone may cause this."


class Sentence(NamedTuple):
    text: str
    is_finding: bool


def on_verdicts(verdicts: Sequence[Verdict], pairs: pd.DataFrame, *, only_relevant: bool) -> Iterator[Sentence]:
    """`pairs` are the `pair_lines` behind the claims. Untyped spans have no sentence besides that on their source."""
    has_tasks = len({verdict.claim.names[2] for verdict in verdicts}) > 1
    floored = set(pairs.loc[pairs.floored, ["model", "explainer"]].itertuples(index=False, name=None))
    for verdict in verdicts:
        claim = verdict.claim
        model, explainer, task, *kind = claim.names
        if kind == [""]:
            continue
        if claim.question == RELIES and not kind:
            subject = _spans(explainer, only_relevant)
        else:
            source = "annotated" if explainer == ANNOTATION else f"{explainer} explainer's"
            subject = " ".join(["the", source, *kind, "spans" if claim.question == RELIES else "pairs"])
        subject += f" in {task.upper() or 'the rows without a task'}" if has_tasks else ""

        if not verdict.side:
            yield Sentence(f"For {model} and {subject}, {verdict.reason} ({interval_text(claim.lead)}).", False)
            continue
        text = _finding(verdict, subject)
        if verdict.detail and verdict.side == "more":
            text += f" {verdict.detail.capitalize()}: {DETAILS[verdict.detail]}."
        yield Sentence(text + (_FLOORED if claim.question != RELIES and (model, explainer) in floored else ""), True)


def _finding(verdict: Verdict, subject: str) -> str:
    model, effect = verdict.claim.names[0], effect_text(verdict.claim.lead)
    if verdict.claim.question == RELIES:
        return f"{model} relies on {subject} {verdict.side} than on chance: the drop without them differs by {effect}."
    size = f"their synergy differs from that with other partners by {effect}"
    if verdict.side == "more":
        return f"{model} uses {subject} together: {size}."
    return f"For {model}, the spans of {subject} stand in for each other, or together count against the class: {size}."


def between_explainers(claims: Sequence[Claim], cut: Cut) -> Iterator[Sentence]:
    for claim in claims:
        model, one, other = claim.names
        other = "chance" if other == MATCHED else other
        start = f"On {model}, at {cut.in_words}, {one}"
        if claim.side:
            text = f"{start} is {claim.side} comprehensive than {other}: the difference is {effect_text(claim.lead)}."
            yield Sentence(text, is_finding=True)
        else:
            yield Sentence(f"{start} {_not_told_from(claim, other)}.", is_finding=False)


def between_models(claims: Sequence[Claim], only_relevant: bool) -> Iterator[Sentence]:
    for claim in claims:
        one, explainer, other = claim.names
        subject = _spans(explainer, only_relevant)
        if claim.side:
            text = f"{one} relies on {subject} {claim.side} than {other} does: its lead over chance differs by"
            yield Sentence(f"{text} {effect_text(claim.lead)}.", is_finding=True)
        else:
            yield Sentence(f"In how far it relies on {subject}, {one} {_not_told_from(claim, other)}.", False)


def effect_text(lead: Estimate) -> str:
    return f"{lead.mean:+z.3f}".replace("-", "−") + f" ({interval_text(lead)})"


def interval_text(lead: Estimate) -> str:
    interval = "" if pd.isna(lead.low) else f"95% interval {lead.low:z.3f} to {lead.high:z.3f}, "
    return interval.replace("-", "−") + counted(lead.n, "instance")


def _spans(explainer: str, only_relevant: bool) -> str:
    if explainer != ANNOTATION:
        return f"the spans from {explainer}"
    return "the annotated interactions that justify the label" if only_relevant else "the annotated spans"


def _not_told_from(claim: Claim, other: str) -> str:
    """An interval that is clear of zero needs a word on why it is no finding."""
    verdict = "has too few instances to be compared with" if claim.lead.small else "cannot be told from"
    why = " under both operators" if claim.own_side else " after the correction for all comparisons"
    return f"{verdict} {other}{why if claim.apparent_side else ''} ({interval_text(claim.lead)})"
