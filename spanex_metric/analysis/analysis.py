"""Every analysis of a result, as pandas tables."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain

import pandas as pd

from spanex_common.messages import check_choice
from spanex_metric.analysis import claims
from spanex_metric.analysis.judgement import Judgement
from spanex_metric.analysis.leaderboard import Records, leaderboard
from spanex_metric.analysis.pairing import CUT, LEAD
from spanex_metric.analysis.plausibility import MEASURES, RECALLS, PlausibilityRows, eraser_iou_f1, plausibility_rows
from spanex_metric.analysis.stats.bootstrap import in_scheme_order
from spanex_metric.analysis.type_ranks import ranking, shares
from spanex_metric.analysis.verdicts import verdicts_table
from spanex_metric.core.controls import CONTROL_NAMES, PAPER_CONTROL_NAMES
from spanex_metric.core.drops import LARGEST_DROP
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.scores import SCALES
from spanex_metric.results.explained import instances_by_model
from spanex_metric.results.pairs import SYNERGY_GROUP, SYNERGY_SCORES
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import is_control, is_peoples

_CELL = ["task", "label", "level"]


class Analysis:
    """Get one from `Result.analysis`.

    Each table but the verdicts and `leaderboard` has a line for each group and `score`, with its `mean`, the 95%
    interval from `low` to `high`, the number of premises `n`, and whether the group is too `small` to judge. An absent
    name is "", and a table may be empty.
    """

    def __init__(self, data: ResultData, judgement: Judgement) -> None:
        self._data, self._judgement, self._evidence = data, judgement, judgement.evidence
        self._estimates, self._with_the_drop = self._evidence.estimates, [*self._evidence.scores, LARGEST_DROP]

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """For each model, explainer and task: does it rely on the spans more than on chance, and use pairs together?

        The `verdict` is yes, no or unclear. It comes with its `detail`, `effect`, the interval, `n` and the `reason`.
        """
        return verdicts_table(self._judgement.verdicts, claims.VERDICT_GROUP, self._data.controls)

    @cached_property
    def type_verdicts(self) -> pd.DataFrame:
        """The same, for each `type` of span."""
        return verdicts_table(self._judgement.type_verdicts, claims.TYPE_GROUP, self._data.controls)

    @cached_property
    def types(self) -> pd.DataFrame:
        """Figure 2: the annotations by type. `matched` stands beside each type; the other baselines pool the types."""
        rows = self._evidence.annotated
        pooled = rows.assign(type=rows.type.mask(rows.explainer.isin(PAPER_CONTROL_NAMES), ""))
        return self._estimates(pooled, [*_CELL, "type", "explainer"])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each type's paired difference from each baseline, named under `versus`."""
        by, tables = [*_CELL, "type", "versus"], []
        for baseline in CONTROL_NAMES:
            tables.append(self._estimates(self._evidence.differences(baseline), by, self._with_the_drop))
        return in_scheme_order(_stacked([], *tables), by)

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The paired difference from `matched` behind each verdict; of the annotations, only the relevant ones."""
        return self._estimates(self._evidence.leads, claims.VERDICT_GROUP, self._with_the_drop)

    @cached_property
    def synergy(self) -> pd.DataFrame:
        """The synergy of each type of pair. The scores are the `pairs`' mean, the `controls`', and the `difference`."""
        return self._estimates(self._evidence.pairs, SYNERGY_GROUP, SYNERGY_SCORES)

    @cached_property
    def models(self) -> pd.DataFrame:
        """Figure 3: the relevant types, model by model."""
        rows = self._evidence.annotated
        return self._estimates(rows[rows.relevant & (rows.explainer == ANNOTATION)], [*_CELL, "type", "model"])

    @cached_property
    def model_contrasts(self) -> pd.DataFrame:
        """Each model less each other, named under `versus`, on the explanations that both scored.

        Among the scores are the `lead` of the largest drop over chance, and the pairs' `synergy` over their controls.
        """
        evidence, by = self._evidence, ["explainer", "model", "versus"]
        return _stacked(
            by,
            self._estimates(evidence.scores_between_models, by),
            self._estimates(evidence.leads_between_models, by, [LEAD]),
            self._estimates(evidence.synergy_between_models, by, ["synergy"]),
        )

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Figure 4: the relevant interactions, by how many `annotators` marked them."""
        rows = self._evidence.rows
        rows = rows[rows["view"] == "agreement"].rename(columns={"at": "annotators"})
        return self._estimates(rows, [*_CELL, "type", "annotators"])

    def ranking(self, scale: str = "per-word") -> pd.DataFrame:
        """Table 5: the best relevant `type`, its `rank` among so many `types`, and the `place` that this earns.

        Args:
            scale: The scores to rank by: "per-word" or "raw".
        """
        check_choice("scale", scale, list(SCALES))
        return self._rankings[scale].copy()

    def ranking_shares(self, scale: str = "per-word") -> dict[str, float]:
        """The share of each place in Table 5, and how often comprehensiveness and sufficiency disagree.

        Args:
            scale: The scores to rank by: "per-word" or "raw".
        """
        ranked = self.ranking(scale)
        return {} if ranked.empty else shares(ranked)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """For each model, a line for each explainer, the annotations and chance at one `size`, from the best down.

        They are ranked by the `difference` of comprehensiveness and sufficiency. A line's `standing` is "best", "tied"
        with it or "behind" it. One that searched with the scoring operator is `flattered`.
        """
        origins = list(chain.from_iterable(run.origins for run in self._data.runs))
        records = Records(self._data.operator, origins, self._plausibility_rows, self._data.explained)
        return leaderboard(self._evidence, self._judgement.cross_check, records)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """Explainers, annotations and chance at common sizes. `words` and `short` are among the scores."""
        rows = self._evidence.compared.astype({"short": float})
        return self._estimates(rows, [*CUT, "explainer", "baseline_of"], [*self._evidence.scores, "words", "short"])

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Paired differences at those sizes: each explainer `versus` its chance, the others, and the annotations."""
        return self._estimates(self._evidence.contrasts, [*CUT, "explainer", "versus"])

    @cached_property
    def plausibility(self) -> pd.DataFrame:
        """How closely each explainer matches the annotations, and each annotator the others.

        Where each model was explained by itself, this table and `recall` begin with the `model`.
        """

        def table(rows: PlausibilityRows) -> pd.DataFrame:
            erasers = eraser_iou_f1(self._evidence.by_unit(rows.by_text), self._evidence.seed)
            return _stacked(["explainer"], self._estimates(rows.by_annotation, ["explainer"], MEASURES), erasers)

        return self._of_plausibility(table)

    @cached_property
    def recall(self) -> pd.DataFrame:
        """The share of annotated pairs that each explainer finds, by level and type."""
        return self._of_plausibility(
            lambda rows: self._estimates(rows.by_pair, ["level", "type", "explainer"], RECALLS)
        )

    @cached_property
    def findings(self) -> list[str]:
        """In sentences, every difference that survives the correction for all comparisons, and any cross-check."""
        return [each.text for each in chain(*self._judgement.sentences.values()) if each.is_finding]

    @cached_property
    def undecided(self) -> list[str]:
        """In sentences, the comparisons that gave no finding."""
        return [each.text for each in chain(*self._judgement.sentences.values()) if not each.is_finding]

    @cached_property
    def _rankings(self) -> dict[str, pd.DataFrame]:
        typed = self.types[(self.types.explainer == ANNOTATION) & (self.types.type != "")]
        return {scale: ranking(typed[typed.score.isin(scores)]) for scale, scores in SCALES.items()}

    @cached_property
    def _plausibility_rows(self) -> dict[str, PlausibilityRows]:
        """By model; or under "", if all models have the same explanations."""
        own = instances_by_model(self._data.instances, self._data.explained)
        found = {}
        for model in self._evidence.main.model.unique() if own else [""]:
            instances = own.get(model, self._data.instances)
            found[model] = plausibility_rows({key: instances[key] for key in self._explainers_on(model).index})
        return found

    def _explainers_on(self, model: str) -> pd.Series:
        """For each instance that has any, whether it has all."""
        rows = self._evidence.main
        rows = rows[~is_control(rows) & ~is_peoples(rows) & ((rows.model == model) | (not model))]
        return rows.groupby("instance").explainer.nunique() == rows.explainer.nunique()

    def _of_plausibility(self, table_of: Callable[[PlausibilityRows], pd.DataFrame]) -> pd.DataFrame:
        """On the instances that every explainer explains."""
        tables = []
        for model, rows in self._plausibility_rows.items():
            has_all = self._explainers_on(model)
            tables.append(table_of(rows.on(has_all.index[has_all])))
            if model:
                tables[-1].insert(0, "model", model)
        return _stacked([], *tables)


def _stacked(by: list[str], *tables: pd.DataFrame) -> pd.DataFrame:
    """Tables with other scores of the same groups as one, group by group."""
    filled = [table for table in tables if not table.empty] or tables[:1]
    return pd.concat(filled, ignore_index=True).sort_values(by, kind="stable", ignore_index=True)
