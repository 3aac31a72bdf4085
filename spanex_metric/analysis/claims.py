"""Every comparison that may become a finding. They are corrected for their number together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from spanex_metric.analysis.cuts import headline_cut
from spanex_metric.analysis.pairing import LEAD, Evidence
from spanex_metric.analysis.stats.bootstrap import Estimate, groups_of, lines_of
from spanex_metric.analysis.stats.significance import Significance, holm, mean_of_blocks, significance
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.drops import DROP_ALONE, LARGEST_DROP, SIDE_EFFECTS
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.results.pairs import CROSSED, CROSSOVER
from spanex_metric.results.units import SMALLEST_GROUP

ERROR_RATE = 0.05  # Of any false finding in a run.
VERDICTS_SHARE = 0.8  # Of that rate. The details have the rest, and whatever the verdicts pass on.
FEWEST_BLOCKS = 3

VERDICT_GROUP = ["model", "explainer", "task"]
TYPE_GROUP = [*VERDICT_GROUP, "type"]
RELIES, TOGETHER = QUESTIONS = "relies", "together"
BY_TYPE, SYNERGY_BY_TYPE, EXPLAINERS, MODELS = "by type", "synergy by type", "explainers", "models"
QUESTION_OF = {RELIES: RELIES, BY_TYPE: RELIES, TOGETHER: TOGETHER, SYNERGY_BY_TYPE: TOGETHER}

# The grounds of a verdict, besides the columns of these names.
OWN = "own"  # The spans' drop or synergy, before that of their controls is taken off.
MOVED = "moved"  # How far taking the spans out moves the class at most, in either direction.
AMONG_LIKE = "among_like"  # The effect where every text has like words.
UNSHARED = "unshared"  # Crossed, or else the effect, among the pairs whose spans share no content word.
IN_LOGITS = "in_logits"  # The spans' own comprehensiveness in log-odds.
SHARING = "sharing"  # The share of the pairs that do.


@dataclass(frozen=True)
class Claim:
    """That a paired difference, the `lead`, is not zero."""

    topic: str
    names: tuple[str, ...]
    lead: Estimate
    error: float
    p: float
    effective_size: int
    grounds: Mapping[str, Estimate] = field(default_factory=dict)
    # After a cross-check, the same claim under the other operator.
    other: "Claim | None" = None

    @property
    def question(self) -> str:
        return QUESTION_OF[self.topic]

    @property
    def estimates(self) -> list[Estimate]:
        """All that must hold. Pairs must differ from zero too, since their controls alone may be what moves."""
        further = (OWN, CROSSED) if QUESTION_OF.get(self.topic) == TOGETHER else ()
        return [self.lead, *(self.grounds[name] for name in further if name in self.grounds)]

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
        """Nothing is found, unless it survives the correction and any cross-check."""
        return self.own_side if self.other is None or self.other.own_side == self.own_side else ""


def claims_of(evidence: Evidence, cross_check: Evidence | None) -> list[Claim]:
    claims = _corrected(list(_all_claims(evidence)))
    if cross_check is None:
        return claims
    others = {(claim.topic, claim.names): claim for claim in claims_of(cross_check, None)}
    return [replace(claim, other=others[claim.topic, claim.names]) for claim in claims]


def _all_claims(evidence: Evidence) -> Iterator[Claim]:
    yield from _on_reliance(evidence, RELIES, evidence.leads, VERDICT_GROUP)
    yield from _on_synergy(evidence, TOGETHER, VERDICT_GROUP)
    yield from _on_reliance(evidence, BY_TYPE, evidence.leads_by_type, TYPE_GROUP)
    yield from _on_synergy(evidence, SYNERGY_BY_TYPE, TYPE_GROUP)

    rivals, models = ["model", "explainer", "versus"], evidence.leads_between_models
    yield from _claims(evidence, EXPLAINERS, _between_explainers(evidence), rivals, ["aopc_comp"])
    yield from _claims(evidence, MODELS, models[models.model < models.versus], rivals, [LEAD])


def _between_explainers(evidence: Evidence) -> pd.DataFrame:
    """Each two once. One is set against chance here only if it has no verdict to say so."""
    rows = headline_cut(evidence.contrasts).of(evidence.contrasts)
    has_a_verdict = rows.explainer.isin([ANNOTATION, *evidence.leads.explainer.unique()])
    is_against_chance = rows.versus == MATCHED
    return rows[(is_against_chance & ~has_a_verdict) | (~is_against_chance & (rows.explainer < rows.versus))]


def _claims(evidence: Evidence, topic: str, rows: pd.DataFrame, by: list[str], scores: list[str]) -> Iterator[Claim]:
    """The first score is the lead, and the others are its grounds."""
    lead, groups = scores[0], groups_of(rows, by)
    needed = rows.filter(["model", "annotator", "instance", "spread", "own_comp", lead])
    found: dict[tuple[str, ...], dict[str, Estimate]] = {}
    for names, estimate in lines_of(evidence.estimates(rows, by, scores), *by):
        found.setdefault(names, {})[estimate.score] = estimate
    for names, grounds in found.items():
        if lead in grounds:
            yield Claim(topic, names, grounds.pop(lead), *_tested(evidence, needed.take(groups[names]), lead), grounds)


def _tested(evidence: Evidence, rows: pd.DataFrame, score: str) -> Significance:
    tested, hypotheses = significance(evidence.by_unit(rows), score), evidence.units.by_hypothesis
    if hypotheses:
        other = significance(rows.assign(instance=rows.instance.map(hypotheses)), score)
        if other.effective_size >= SMALLEST_GROUP and other.p > tested.p:
            return tested._replace(error=other.error, p=other.p)
    return tested


def _on_reliance(evidence: Evidence, topic: str, rows: pd.DataFrame, by: list[str]) -> Iterator[Claim]:
    grounds = {
        OWN: rows.own_drop,
        MOVED: rows[["own_drop", *SIDE_EFFECTS]].abs().max(axis=1),
        IN_LOGITS: rows.own_odds,
        AMONG_LIKE: rows[LARGEST_DROP].where(rows.nearest == 0),
    }
    return _claims(evidence, topic, rows.assign(**grounds), by, [LARGEST_DROP, DROP_ALONE, *SIDE_EFFECTS, *grounds])


def _on_synergy(evidence: Evidence, topic: str, by: list[str]) -> Iterator[Claim]:
    rows = evidence.pairs
    grounds = {
        OWN: rows.pairs,
        UNSHARED: rows.difference.mask(rows.shares_words),
        SHARING: rows.shares_words,
    }
    groups = groups_of(rows, by)
    for claim in _claims(evidence, topic, rows.assign(**grounds), by, ["difference", *grounds]):
        pairs = rows.take(groups[claim.names])
        own = _tested(evidence, pairs, "pairs")
        yield _with_crossed(replace(claim, error=max(claim.error, own.error), p=max(claim.p, own.p)), pairs)


def _with_crossed(claim: Claim, pairs: pd.DataFrame) -> Claim:
    """Pairs of the same words err alike, so the unit is the block."""
    if pairs.block.nunique() < FEWEST_BLOCKS:
        return claim
    crossed, tested = mean_of_blocks(pairs, CROSSED)
    grounds = {**claim.grounds, CROSSED: crossed, CROSSOVER: mean_of_blocks(pairs, CROSSOVER)[0]}
    unshared = pairs[~pairs.shares_words]
    if unshared.block.nunique() >= FEWEST_BLOCKS:
        grounds[UNSHARED] = mean_of_blocks(unshared, CROSSED)[0]
    # A few blocks could never survive the correction. Their interval must still be clear of zero.
    p = max(claim.p, tested.p) if crossed.n >= SMALLEST_GROUP else claim.p
    return replace(claim, error=max(claim.error, tested.error), p=p, grounds=grounds)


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
