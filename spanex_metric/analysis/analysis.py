"""Every analysis of a result, as pandas tables."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import pandas as pd
import pyarrow as pa

from spanex_common.arguments import Json
from spanex_common.messages import check_choice
from spanex_dataset.schema import Instance
from spanex_metric.analysis.bootstrap import estimates
from spanex_metric.analysis.findings import Sentence, against_chance, between_explainers, by_type
from spanex_metric.analysis.pairing import SETTING, minus, minus_baselines
from spanex_metric.analysis.plausibility import MEASURES, RECALLS, PlausibilityRows, plausibility_rows
from spanex_metric.analysis.ranking import ranking, shares
from spanex_metric.analysis.synergy_findings import together
from spanex_metric.core.controls import MATCHED, PAPER_CONTROL_NAMES
from spanex_metric.core.explanation import ANNOTATION, is_relevant
from spanex_metric.core.scores import SCALES, SCORE_COLUMNS
from spanex_metric.results.pairs import PAIR_SCHEMA, SYNERGY_GROUP, SYNERGY_SCORES, pair_lines
from spanex_metric.results.rows import is_control, is_peoples, is_view, judged_explainer

_CELL = ["task", "label", "level"]
_CUT = ["model", "view", "at"]


def scores_on(scale: str) -> list[str]:
    check_choice("scale", scale, list(SCALES))
    return list(SCALES[scale])


class Analysis:
    """Get one from `Result.analysis`.

    Each table has a line for each group and `score`, with its `mean`, the 95% interval from `low` to `high`, the number
    of instances `n`, and whether the group is too `small` to judge. An absent name is "", and a table may be empty.
    """

    def __init__(
        self, rows: pd.DataFrame, instances: Mapping[str, Instance], summary: Json, pairs: pa.Table | None = None
    ) -> None:
        self._instances, self._summary = instances, summary
        self._pairs = PAIR_SCHEMA.empty_table() if pairs is None else pairs
        self._rows = rows.assign(relevant=pd.Series(map(is_relevant, rows.label, rows.type), rows.index, dtype=bool))
        self._main = self._rows[~is_view(self._rows)]
        self._annotated = self._main[is_peoples(self._main)]

    @cached_property
    def types(self) -> pd.DataFrame:
        """Figure 2: the annotations by type. `matched` stands beside each type; the other baselines pool the types."""
        rows = self._annotated
        pooled = rows.assign(type=rows.type.mask(rows.explainer.isin(PAPER_CONTROL_NAMES), ""))
        return self._estimates(pooled, [*_CELL, "type", "explainer"])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each type's paired difference from each baseline, named under `versus`."""
        return self._estimates(minus_baselines(self._annotated), [*_CELL, "type", "versus"])

    @cached_property
    def overall(self) -> pd.DataFrame:
        """Each model's and explainer's paired difference from `matched`; of the annotations, only the relevant ones."""
        paired = minus_baselines(self._main[~is_control(self._main) | (self._main.explainer == MATCHED)])
        if self._annotated.relevant.any():
            paired = paired[paired.relevant | ~is_peoples(paired)]
        return self._estimates(paired, ["model", "explainer"])

    @cached_property
    def synergy(self) -> pd.DataFrame:
        """The synergy of each type of pair. The scores are the `pairs`' mean, the `controls`', and the `difference`."""
        return self._estimates(self._compared_pairs, SYNERGY_GROUP, SYNERGY_SCORES)

    @cached_property
    def models(self) -> pd.DataFrame:
        """Figure 3: the relevant types, model by model."""
        rows = self._annotated
        return self._estimates(rows[rows.relevant & (rows.explainer == ANNOTATION)], [*_CELL, "type", "model"])

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Figure 4: the relevant interactions, by how many `annotators` marked them."""
        rows = self._rows[self._rows["view"] == "agreement"].rename(columns={"at": "annotators"})
        return self._estimates(rows, [*_CELL, "type", "annotators"])

    def ranking(self, scale: str = "per-word") -> pd.DataFrame:
        """Table 5: the best relevant `type`, its `rank` among so many `types`, and the `place` that this earns.

        Args:
            scale: The scores to rank by: "per-word" or "raw".
        """
        types = self.types
        return ranking(types[(types.explainer == ANNOTATION) & (types.type != "") & types.score.isin(scores_on(scale))])

    def ranking_shares(self, scale: str = "per-word") -> dict[str, float]:
        """The share of each place in Table 5, and how often comprehensiveness and sufficiency disagree.

        Args:
            scale: The scores to rank by: "per-word" or "raw".
        """
        ranked = self.ranking(scale)
        return {} if ranked.empty else shares(ranked)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """Explainers, annotations and chance at common sizes. `words` and `short` are among the scores."""
        rows = self._compared.assign(short=self._compared.short.astype(float))
        return self._estimates(rows, [*_CUT, "explainer", "baseline_of"], [*SCORE_COLUMNS, "words", "short"])

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Paired differences at those sizes: each explainer `versus` its chance, the others, and the annotations."""
        own = self._compared[~is_control(self._compared)]
        between = minus(own, own, SETTING)
        paired = pd.concat([minus_baselines(self._compared), between[between.explainer != between.versus]])
        return self._estimates(paired, [*_CUT, "explainer", "versus"])

    @cached_property
    def plausibility(self) -> pd.DataFrame:
        """How closely each explainer matches the annotations, and each annotator the others."""
        return self._estimates(self._plausibility_rows.by_annotation, ["explainer"], MEASURES)

    @cached_property
    def recall(self) -> pd.DataFrame:
        """The share of annotated pairs that each explainer finds, by level and type."""
        return self._estimates(self._plausibility_rows.by_pair, ["level", "type", "explainer"], RECALLS)

    @cached_property
    def findings(self) -> list[str]:
        """In sentences, every difference from a control or between explainers whose interval is clear of zero."""
        return [sentence.text for sentence in self._sentences if sentence.is_finding]

    @cached_property
    def undecided(self) -> list[str]:
        """In sentences, what the data could not decide."""
        return [sentence.text for sentence in self._sentences if not sentence.is_finding]

    @cached_property
    def _sentences(self) -> list[Sentence]:
        return [
            *against_chance(self.overall, self._summary["operator"], self._annotated.relevant.any()),
            *by_type(self.differences, self._main.model.nunique()),
            *self._synergy_sentences,
            *between_explainers(self.contrasts),
        ]

    @cached_property
    def _synergy_sentences(self) -> list[Sentence]:
        return list(together(self.synergy, self._compared_pairs))

    @cached_property
    def _compared_pairs(self) -> pd.DataFrame:
        return pair_lines(self._pairs).dropna(subset="controls")

    @cached_property
    def _compared(self) -> pd.DataFrame:
        """Only the instances that every explainer of a cut explains, so that all means are over the same ones."""
        rows = self._rows[is_view(self._rows) & (self._rows["view"] != "agreement")]
        judged = rows.assign(explainer=judged_explainer(rows))
        here = judged.groupby(SETTING).explainer.transform("nunique")
        anywhere = judged.groupby(_CUT).explainer.transform("nunique")
        return rows[here == anywhere]

    @cached_property
    def _plausibility_rows(self) -> PlausibilityRows:
        explained = self._main[~is_control(self._main) & ~is_peoples(self._main)]
        explainers = explained.groupby("instance").explainer.nunique()
        shared = explainers.index[explainers == explained.explainer.nunique()]
        return plausibility_rows({key: self._instances[key] for key in shared})

    def _estimates(self, rows: pd.DataFrame, by: Sequence[str], scores: Sequence[str] = SCORE_COLUMNS) -> pd.DataFrame:
        return estimates(rows, by, scores, self._summary["runs"][0]["seed"])
