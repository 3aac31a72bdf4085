"""What the scores show: the claims that survive the correction, the verdicts, and both in sentences."""

from functools import cached_property

from spanex_metric.analysis import findings
from spanex_metric.analysis.claims import (
    BY_TYPE,
    EXPLAINERS,
    MODELS,
    RELIES,
    SYNERGY_BY_TYPE,
    TOGETHER,
    Claim,
    claims_of,
)
from spanex_metric.analysis.cuts import headline_cut
from spanex_metric.analysis.findings import Sentence
from spanex_metric.analysis.pairing import Evidence
from spanex_metric.analysis.synergy_findings import together
from spanex_metric.analysis.verdicts import Verdict, verdicts_on
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import text_keys


class Judgement:
    def __init__(self, data: ResultData) -> None:
        self._data, texts, seed, other = data, text_keys(data.instances), data.settings.seed, data.cross_check
        self.evidence = Evidence(data.scored.frame, data.scored.pair_lines, texts, seed)
        self.cross_check = Evidence(other.frame, other.pair_lines, texts, seed) if other else None
        # Whether reliance is judged on those annotations alone that justify the gold label.
        self.only_relevant = bool(self.evidence.annotated.relevant.any())

    @cached_property
    def claims(self) -> list[Claim]:
        return claims_of(self.evidence, self.cross_check)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return verdicts_on(self.claims, self._data.operator)

    @property
    def has_explainers_synergy(self) -> bool:
        on_synergy = [*self._claims_on(TOGETHER), *self._claims_on(SYNERGY_BY_TYPE)]
        return any(claim.side and claim.names[1] != ANNOTATION for claim in on_synergy)

    @cached_property
    def sentences(self) -> dict[str, list[Sentence]]:
        """By topic."""
        evidence, operator, target = self.evidence, self._data.operator, self._data.settings.target
        cut, models = headline_cut(evidence.contrasts), evidence.main.groupby("task").model.nunique()
        by_topic = {
            RELIES: findings.against_chance(self._verdicts_on(RELIES), operator, target, self.only_relevant),
            BY_TYPE: findings.by_type(self._claims_on(BY_TYPE), models.to_dict()),
            TOGETHER: together(self._verdicts_on(TOGETHER), self._claims_on(SYNERGY_BY_TYPE), evidence.pairs, target),
            EXPLAINERS: findings.between_explainers(self._claims_on(EXPLAINERS), cut),
            MODELS: findings.between_models(self._claims_on(MODELS), self.only_relevant),
        }
        return {topic: list(sentences) for topic, sentences in by_topic.items()}

    def said_on(self, topic: str) -> list[str]:
        """The findings first."""
        return [each.text for each in sorted(self.sentences[topic], key=lambda sentence: not sentence.is_finding)]

    def _claims_on(self, topic: str) -> list[Claim]:
        return [claim for claim in self.claims if claim.topic == topic]

    def _verdicts_on(self, question: str) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.claim.topic == question]
