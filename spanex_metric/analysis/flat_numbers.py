"""A result as names and floats, which is all that loggers take."""

import math
from collections.abc import Mapping

import pandas as pd

from spanex_metric.analysis.claims import RELIES, TOGETHER
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import score_columns

_EFFECTS = {RELIES: "lead_over_chance", TOGETHER: "synergy"}


def flat_numbers(data: ResultData, verdicts: pd.DataFrame) -> dict[str, float]:
    """Among several models, explainers or tasks, each one's numbers are named MODEL/EXPLAINER/TASK/NAME."""
    own, columns = data.explanation_rows, score_columns(data.main_frame)
    has_several_models, has_several_explainers = own.model.nunique() > 1, own.explainer.nunique() > 1
    numbers: dict[str, float] = {}

    def add(values: Mapping[str, float | None], model: str | None = None, explainer: str | None = None) -> None:
        path = [model] if model and has_several_models else []
        path += [explainer] if explainer and has_several_explainers else []
        for name, value in values.items():
            if value is not None and math.isfinite(value):
                numbers["/".join([*path, name])] = float(value)

    add({**{name: own[name].mean() for name in columns}, "n": len(own), "instances": len(data.instances)})
    for model, figures in data.accuracies.items():
        add({"accuracy": figures.accuracy, "macro_f1": figures.macro_f1}, model)
    if has_several_models or has_several_explainers:
        for (model, explainer), rows in own.groupby(["model", "explainer"], sort=False):
            add({**rows[columns].mean(), "n": len(rows)}, model, explainer)
    for (model, explainer, question), by_task in verdicts.groupby(["model", "explainer", "question"], sort=False):
        name = _EFFECTS[question]
        add({name: by_task.effect.mean()}, model, explainer)  # One number to choose a checkpoint by, and no verdict.
        for verdict in by_task.itertuples():
            path = f"{verdict.task or 'no_task'}/{name}" if len(by_task) > 1 else name
            add({path: verdict.effect, f"{path}_low": verdict.low, f"{path}_high": verdict.high}, model, explainer)
    return numbers
