"""What the scores show: the claims that survive the correction, the verdicts, and both in sentences."""

from functools import cached_property

from spanex_metric.analysis import findings
from spanex_metric.analysis.claims import EXPLAINERS, MODELS, QUESTION_OF, QUESTIONS, Claim, claims_of
from spanex_metric.analysis.cuts import headline_cut
from spanex_metric.analysis.findings import Sentence
from spanex_metric.analysis.pairing import Evidence
from spanex_metric.analysis.verdicts import Verdict, verdicts_on
from spanex_metric.results.result_data import ResultData


class Judgement:
    def __init__(self, data: ResultData) -> None:
        self._data, units, seed, other = data, data.units, data.settings.seed, data.cross_check
        self.evidence = Evidence(data.scored.frame, data.scored.pair_lines, units, seed)
        self.cross_check = Evidence(other.frame, other.pair_lines, units, seed) if other else None
        # Whether reliance is judged on those annotations alone that justify the gold label.
        self.only_relevant = bool(self.evidence.annotated.relevant.any())

    @cached_property
    def claims(self) -> list[Claim]:
        return claims_of(self.evidence, self.cross_check)

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for verdict in self._all_verdicts if verdict.claim.topic in QUESTIONS]

    @property
    def type_verdicts(self) -> list[Verdict]:
        return [verdict for verdict in self._all_verdicts if verdict.claim.topic not in QUESTIONS]

    @cached_property
    def sentences(self) -> dict[str, list[Sentence]]:
        """By topic."""
        by_topic = {}
        for topic in QUESTION_OF:
            verdicts = [verdict for verdict in self._all_verdicts if verdict.claim.topic == topic]
            by_topic[topic] = findings.on_verdicts(verdicts, self.evidence.pairs, only_relevant=self.only_relevant)
        cut = headline_cut(self.evidence.contrasts)
        by_topic[EXPLAINERS] = findings.between_explainers(self._claims_on(EXPLAINERS), cut)
        by_topic[MODELS] = findings.between_models(self._claims_on(MODELS), self.only_relevant)
        return {topic: list(sentences) for topic, sentences in by_topic.items()}

    def said_on(self, topic: str) -> list[str]:
        """The findings first."""
        return [each.text for each in sorted(self.sentences[topic], key=lambda sentence: not sentence.is_finding)]

    @cached_property
    def _all_verdicts(self) -> list[Verdict]:
        return verdicts_on(self.claims, self._data)

    def _claims_on(self, topic: str) -> list[Claim]:
        return [claim for claim in self.claims if claim.topic == topic]
