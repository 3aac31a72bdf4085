"""Plain sentences about raw, paired differences in comprehensiveness. Each has the sign that the tables give it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from spanex_common.messages import counted
from spanex_metric.analysis.claims import Claim
from spanex_metric.analysis.cuts import Cut
from spanex_metric.analysis.stats.bootstrap import SMALLEST_GROUP, Estimate
from spanex_metric.analysis.verdicts import Verdict, under_the_margin
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.operators import OPERATORS
from spanex_metric.core.target import PREDICTED, described

SEARCHED = (
    "An explainer that searches a model for synergy finds some even in an untrained one. Its pairs' synergy is "
    "evidence only on another model, or under the operator that it did not search with."
)


class Sentence(NamedTuple):
    text: str
    is_finding: bool


def against_chance(verdicts: Sequence[Verdict], operator: str, target: str, only_relevant: bool) -> Iterator[Sentence]:
    action = OPERATORS[operator].action
    confidence = "its confidence" if target == PREDICTED else f"its confidence in {described(target)}"
    for verdict in verdicts:
        claim = verdict.claim
        (model, explainer, task), side = claim.names, claim.side
        subject = _spans(explainer, only_relevant) + in_task(task, verdicts)
        if side:
            yield Sentence(
                f"{model} relies on {subject} {side} than on chance: against {action} as many random words, the drop "
                f"in {confidence} differs by {effect_text(claim.lead)}.{margin_note(claim)}",
                is_finding=True,
            )
        else:
            yield Sentence(f"For {model} and {subject}, {verdict.reason} ({interval_text(claim.lead)}).", False)


def by_type(claims: Sequence[Claim], models_by_task: Mapping[str, int]) -> Iterator[Sentence]:
    unclear, small = [], 0
    for claim in claims:
        task, label, level, kind = claim.names
        where = ", ".join(filter(None, (task.upper(), label, level and f"{level} level")))
        if claim.side:
            pooled = f", on average over the {models_by_task[task]} models" if models_by_task[task] > 1 else ""
            found = f"{kind} matters {claim.side} than chance{pooled}. The difference is {effect_text(claim.lead)}"
            yield Sentence(f"{where}: {found}.", is_finding=True)
        elif claim.lead.small:
            small += 1
        else:
            unclear.append(f"{kind} ({where})")
    if unclear:
        yield Sentence(f"Not distinguishable from chance: {'; '.join(unclear)}.", is_finding=False)
    if small:
        yield Sentence(
            f"Too small to judge, with under {SMALLEST_GROUP} instances: {small} of the {len(claims)} groups of "
            "relevant interactions by task, label and level.",
            is_finding=False,
        )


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


def in_task(task: str, verdicts: Sequence[Verdict]) -> str:
    """It is named only among several."""
    has_several = len({verdict.claim.names[2] for verdict in verdicts}) > 1
    return f" in {task.upper() or 'the rows without a task'}" if has_several else ""


def effect_text(lead: Estimate) -> str:
    return f"{lead.mean:+z.3f}".replace("-", "−") + f" ({interval_text(lead)})"


def interval_text(lead: Estimate) -> str:
    interval = "" if pd.isna(lead.low) else f"95% interval {lead.low:z.3f} to {lead.high:z.3f}, "
    return interval.replace("-", "−") + counted(lead.n, "instance")


def margin_note(claim: Claim) -> str:
    slight = under_the_margin(claim) if claim.side == "more" else ""
    return slight and f" That is slight: {slight}."


def _spans(explainer: str, only_relevant: bool) -> str:
    if explainer != ANNOTATION:
        return f"the spans from {explainer}"
    return "the annotated interactions that justify the label" if only_relevant else "the annotated spans"


def _not_told_from(claim: Claim, other: str) -> str:
    """An interval that is clear of zero needs a word on why it is no finding."""
    verdict = "has too few instances to be compared with" if claim.lead.small else "cannot be told from"
    why = " under both operators" if claim.own_side else " after the correction for all comparisons"
    return f"{verdict} {other}{why if claim.apparent_side else ''} ({interval_text(claim.lead)})"
