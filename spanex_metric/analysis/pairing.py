"""The rows behind the analyses: scores, and their differences from others on the same instance."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from spanex_metric.analysis.stats.bootstrap import estimates, groups_of
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import is_relevant
from spanex_metric.results.rows import is_control, is_peoples, is_view, judged_explainer, score_columns, without_views

CUT = ["model", "view", "at"]
LEAD = "lead"  # Comprehensiveness less that of chance.

_SETTING = ["instance", "task", "label", "annotator", "type", "level", "view", "at"]
_DESCRIBED = ["model", *_SETTING, "explainer", "baseline_of", "ranked", "words", "short", "spread"]


class Evidence:
    """What was scored under one operator: its `mean_frame`, `pair_lines` and `text_keys`."""

    def __init__(self, rows: pd.DataFrame, pairs: pd.DataFrame, texts: Mapping[str, str], seed: int) -> None:
        self._pairs, self._texts, self.seed = pairs, texts, seed
        self._has_copies = any(key != first for key, first in texts.items())
        self.scores = score_columns(rows)
        self.rows = rows[[*_DESCRIBED, *self.scores]].assign(relevant=_are_relevant(rows))
        self.main = without_views(self.rows)
        self.annotated = self.main[is_peoples(self.main)]

    def estimates(self, rows: pd.DataFrame, by: Sequence[str], scores: Sequence[str] | None = None) -> pd.DataFrame:
        return estimates(self.by_text(rows), by, scores or self.scores, self.seed)

    def by_text(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Instances with the same texts become one, as a copy is no further evidence."""
        return rows.assign(instance=rows.instance.map(self._texts)) if self._has_copies else rows

    def differences(self, baseline: str) -> pd.DataFrame:
        """Each annotated explanation less this baseline of it."""
        rows = self.annotated
        return self._minus_baselines(rows[~is_control(rows) | (rows.explainer == baseline)])

    @cached_property
    def leads(self) -> pd.DataFrame:
        """Each explanation less its chance; of the annotations, only the relevant ones."""
        rows = self._judged
        return self._minus_baselines(rows[~is_control(rows) | (rows.explainer == MATCHED)])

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
        leads = self.leads[["model", "explainer", *_SETTING]].assign(**{LEAD: self.leads.aopc_comp})
        return _between("model", leads, ["explainer", *_SETTING], [LEAD])

    @cached_property
    def synergy_between_models(self) -> pd.DataFrame:
        pairs = self.pairs.assign(synergy=self.pairs.difference)
        return _between("model", pairs, ["explainer", "instance", "pair"], ["synergy"])

    @cached_property
    def _judged(self) -> pd.DataFrame:
        if not self.annotated.relevant.any():
            return self.main
        return self.main[self.main.relevant | ~is_peoples(self.main)]

    def _minus_baselines(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each line keeps its own comprehensiveness and the `spread` of its chance, which its significance needs."""
        own, on = rows[~is_control(rows)].drop(columns="spread"), ["model", *_SETTING, "baseline_of"]
        baselines = _means("explainer", rows[is_control(rows)], on, [*self.scores, "spread"])
        return _minus(own.assign(baseline_of=own.explainer, own_comp=own.aopc_comp), baselines, on, self.scores)


def _are_relevant(rows: pd.DataFrame) -> np.ndarray:
    relevant = np.zeros(len(rows), bool)
    for (label, kind), positions in groups_of(rows, ["label", "type"]).items():
        relevant[positions] = is_relevant(label, kind)
    return relevant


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
