"""Every comparison that may become a finding. They are corrected for their number together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from spanex_metric.analysis.cuts import headline_cut
from spanex_metric.analysis.pairing import LEAD, Evidence
from spanex_metric.analysis.stats.bootstrap import Estimate, estimates, groups_of, lines_of
from spanex_metric.analysis.stats.significance import holm, significance
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.results.pairs import SYNERGY_GROUP

ERROR_RATE = 0.05  # Of any false finding in a run.
VERDICTS_SHARE = 0.8  # Of that rate. The details have the rest, and whatever the verdicts pass on.

VERDICT_GROUP = ["model", "explainer", "task"]
RELIES, TOGETHER = QUESTIONS = "relies", "together"
BY_TYPE, SYNERGY_BY_TYPE, EXPLAINERS, MODELS = "by type", "synergy by type", "explainers", "models"


@dataclass(frozen=True)
class Claim:
    """That a paired difference, the `lead`, is not zero."""

    topic: str
    names: tuple[str, ...]
    lead: Estimate
    error: float
    p: float
    effective_size: int
    # Pairs must differ from zero as well as from their controls, since the controls alone may be what moves.
    alone: Estimate | None = None
    # After a cross-check, the same claim under the other operator.
    other: "Claim | None" = None

    @property
    def estimates(self) -> list[Estimate]:
        return [self.lead, self.alone] if self.alone else [self.lead]

    @property
    def apparent_side(self) -> str:
        """ "more" or "less" where the intervals are clear of zero; else nothing."""
        sides = {estimate.side_of_zero for estimate in self.estimates}
        return sides.pop() if len(sides) == 1 else ""

    @property
    def own_side(self) -> str:
        return self.apparent_side if self.p <= ERROR_RATE else ""

    @property
    def side(self) -> str:
        """What is found. Nothing is, unless it survives the correction and any cross-check."""
        return self.own_side if self.other is None or self.other.own_side == self.own_side else ""


def claims_of(evidence: Evidence, cross_check: Evidence | None) -> list[Claim]:
    claims = _corrected(list(_all_claims(evidence)))
    if cross_check is None:
        return claims
    others = {(claim.topic, claim.names): claim for claim in claims_of(cross_check, None)}
    return [replace(claim, other=others[claim.topic, claim.names]) for claim in claims]


def _all_claims(evidence: Evidence) -> Iterator[Claim]:
    source = ["model", "explainer"]
    yield from _claims(evidence, RELIES, evidence.leads, VERDICT_GROUP)
    yield from _synergy_claims(evidence, TOGETHER, VERDICT_GROUP)

    differences = evidence.differences(MATCHED)
    yield from _claims(evidence, BY_TYPE, differences[differences.relevant], ["task", "label", "level", "type"])
    yield from _synergy_claims(evidence, SYNERGY_BY_TYPE, SYNERGY_GROUP)
    yield from _claims(evidence, EXPLAINERS, _between_explainers(evidence), [*source, "versus"])
    models = evidence.leads_between_models
    yield from _claims(evidence, MODELS, models[models.model < models.versus], [*source, "versus"], LEAD)


def _between_explainers(evidence: Evidence) -> pd.DataFrame:
    """Each two once. One is set against chance here only if it has no verdict to say so."""
    rows = headline_cut(evidence.contrasts).of(evidence.contrasts)
    has_a_verdict = rows.explainer.isin([ANNOTATION, *evidence.leads.explainer.unique()])
    is_against_chance = rows.versus == MATCHED
    return rows[(is_against_chance & ~has_a_verdict) | (~is_against_chance & (rows.explainer < rows.versus))]


def _claims(
    evidence: Evidence, topic: str, rows: pd.DataFrame, by: list[str], score: str = "aopc_comp"
) -> Iterator[Claim]:
    rows = evidence.by_text(rows)
    groups, needed = groups_of(rows, by), rows.filter(["model", "annotator", "instance", "spread", "own_comp", score])
    for names, lead in lines_of(estimates(rows, by, [score], evidence.seed), *by):
        yield Claim(topic, names, lead, *significance(needed.take(groups[names]), score))


def _synergy_claims(evidence: Evidence, topic: str, by: list[str]) -> Iterator[Claim]:
    leads, own_means = (_claims(evidence, topic, evidence.pairs, by, score) for score in ("difference", "pairs"))
    for claim, own in zip(leads, own_means, strict=True):
        yield replace(claim, error=max(claim.error, own.error), p=max(claim.p, own.p), alone=own.lead)


def _corrected(claims: Sequence[Claim]) -> list[Claim]:
    """A small group makes no claim, and a test that stands under two topics is one test."""
    tests: dict[tuple[float, ...], Claim] = {}
    for claim in claims:
        if not claim.lead.small:
            tests.setdefault(_identity(claim), claim)

    verdicts = sum(claim.topic in QUESTIONS for claim in tests.values())
    weights = []
    for claim in tests.values():
        is_verdict = claim.topic in QUESTIONS
        weights.append(VERDICTS_SHARE / verdicts if is_verdict else (1 - VERDICTS_SHARE) / (len(tests) - verdicts))
    corrected = dict(zip(tests, holm([claim.p for claim in tests.values()], weights), strict=True))
    return [replace(claim, p=1.0 if claim.lead.small else corrected[_identity(claim)]) for claim in claims]


def _identity(claim: Claim) -> tuple[float, ...]:
    return claim.lead.n, *(round(number, 12) for number in (claim.lead.mean, claim.error, claim.p))
