"""The rows behind the analyses: scores, and their differences from others on the same instance."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from spanex_metric.analysis.stats.bootstrap import estimates
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.drops import DROP_ALONE, LARGEST_DROP, SIDE_EFFECTS
from spanex_metric.results.rows import is_control, is_peoples, is_view, judged_explainer, score_columns, without_views
from spanex_metric.results.units import Units, are_judged, are_relevant

CUT = ["model", "view", "at"]
LEAD = "lead"  # The largest drop less that of chance.

_SETTING = ["instance", "task", "label", "annotator", "type", "level", "view", "at"]
_DESCRIBED = ["model", *_SETTING, "explainer", "baseline_of", "ranked", "words", "short", "spread"]
_FOR_VERDICTS = [LARGEST_DROP, DROP_ALONE, *SIDE_EFFECTS, "nearest"]


class Evidence:
    """What was scored under one operator: its `mean_frame`, `pair_lines` and `Units`."""

    def __init__(self, rows: pd.DataFrame, pairs: pd.DataFrame, units: Units, seed: int) -> None:
        self._pairs, self.units, self.seed = pairs, units, seed
        self._has_copies = any(key != first for key, first in units.keys.items())
        self.scores = score_columns(rows)
        self.rows = rows[[*_DESCRIBED, *self.scores, *_FOR_VERDICTS]].assign(relevant=are_relevant(rows))
        self.main = without_views(self.rows)
        self.annotated = self.main[is_peoples(self.main)]

    def estimates(self, rows: pd.DataFrame, by: Sequence[str], scores: Sequence[str] | None = None) -> pd.DataFrame:
        return estimates(self.by_unit(rows), by, scores or self.scores, self.seed)

    def by_unit(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The instances of a unit become one, as they are no further evidence."""
        return rows.assign(instance=rows.instance.map(self.units.keys)) if self._has_copies else rows

    def differences(self, baseline: str) -> pd.DataFrame:
        """Each annotated explanation less this baseline of it."""
        rows = self.annotated
        return self._minus_baselines(rows[~is_control(rows) | (rows.explainer == baseline)])

    @cached_property
    def leads(self) -> pd.DataFrame:
        """Each explanation less its chance; of the annotations, only the relevant ones."""
        return self._all_leads[self._all_leads.is_judged]

    @cached_property
    def leads_by_type(self) -> pd.DataFrame:
        """A type is taken under the labels that it justifies, if there are any. A ranking has no type."""
        rows = self._all_leads.assign(type=self._all_leads.type.mask(self._all_leads.ranked, ""))
        return rows[rows.is_judged | ~rows.groupby(["explainer", "task", "type"]).is_judged.transform("any")]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each pair of spans that has a control."""
        return self._pairs.dropna(subset="controls")

    @cached_property
    def compared(self) -> pd.DataFrame:
        """The cuts, on only the instances that every explainer of a cut explains, so that all means cover the same."""
        rows = self.rows[is_view(self.rows) & (self.rows["view"] != "agreement")]
        judged = rows.assign(explainer=judged_explainer(rows))
        here = judged.groupby(["model", *_SETTING]).explainer.transform("nunique")
        anywhere = judged.groupby(CUT).explainer.transform("nunique")
        return rows[here == anywhere]

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """At each cut, each explainer less its chance, and less each other explainer."""
        own = self.compared[~is_control(self.compared)]
        between = _between("explainer", own, ["model", *_SETTING], self.scores)
        return pd.concat([self._minus_baselines(self.compared), between], ignore_index=True)

    @cached_property
    def scores_between_models(self) -> pd.DataFrame:
        own = self._judged[~is_control(self._judged)]
        return _between("model", own, ["explainer", *_SETTING], self.scores)

    @cached_property
    def leads_between_models(self) -> pd.DataFrame:
        leads = self.leads[["model", "explainer", *_SETTING]].assign(**{LEAD: self.leads[LARGEST_DROP]})
        return _between("model", leads, ["explainer", *_SETTING], [LEAD])

    @cached_property
    def synergy_between_models(self) -> pd.DataFrame:
        pairs = self.pairs.assign(synergy=self.pairs.difference)
        return _between("model", pairs, ["explainer", "instance", "pair"], ["synergy"])

    @cached_property
    def _judged(self) -> pd.DataFrame:
        return self.main[are_judged(self.main)]

    @cached_property
    def _all_leads(self) -> pd.DataFrame:
        rows = self.main.assign(is_judged=are_judged(self.main))
        return self._minus_baselines(rows[~is_control(rows) | (rows.explainer == MATCHED)])

    def _minus_baselines(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each line keeps its own comprehensiveness and drop, and takes the `spread` and `nearest` of its chance."""
        own, on = rows[~is_control(rows)].drop(columns=["spread", "nearest"]), ["model", *_SETTING, "baseline_of"]
        own = own.assign(baseline_of=own.explainer, own_comp=own.aopc_comp, own_drop=own[LARGEST_DROP])
        own["own_odds"] = own.get("comp_log_odds", float("nan"))
        scores = [*self.scores, LARGEST_DROP, DROP_ALONE]
        return _minus(own, _means("explainer", rows[is_control(rows)], on, [*scores, "spread", "nearest"]), on, scores)


def _between(name: str, rows: pd.DataFrame, on: Sequence[str], scores: Sequence[str]) -> pd.DataFrame:
    """Each row less those that agree with it `on` these columns, but have another value under `name`."""
    if rows[name].nunique() == 1:
        rows = rows.iloc[:0]
    paired = _minus(rows, _means(name, rows, on, scores), on, scores)
    return paired[paired[name] != paired.versus]


def _means(name: str, rows: pd.DataFrame, on: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    return rows.groupby([*on, name], as_index=False)[list(columns)].mean().rename(columns={name: "versus"})


def _minus(rows: pd.DataFrame, others: pd.DataFrame, on: Sequence[str], scores: Sequence[str]) -> pd.DataFrame:
    paired = rows.merge(others, on=list(on), suffixes=("", "_other"))
    for score in scores:
        paired[score] -= paired.pop(f"{score}_other")
    return paired
