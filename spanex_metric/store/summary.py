"""A result's means and accuracy, with its settings and counts, as plain JSON."""

from collections.abc import Sequence

import pandas as pd

from spanex_common.arguments import Json
from spanex_dataset.reading import annotator_of
from spanex_dataset.schema import scheme_order
from spanex_metric.core.settings import SETTINGS
from spanex_metric.results.answer_notes import answer_mass
from spanex_metric.results.pairs import SYNERGY_GROUP, SYNERGY_SCORES
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import score_columns, with_rankings_whole
from spanex_metric.store.records import model_json, run_json

GROUP_COLUMNS = ["model", "explainer", "baseline_of", "task", "annotator", "type", "level", "label"]


def summarise(data: ResultData) -> Json:
    """The scores are plain means over all models' and explainers' explanations; controls are in `groups`."""
    own, columns, runs = data.explanation_rows, score_columns(data.main_frame), list(map(run_json, data.runs))
    models = []
    for name, rows in own.groupby("model", sort=False):
        models.append({**model_json(data.models[name]), **_means(rows, columns), **data.accuracies[name]._asdict()})
        mass = answer_mass(rows)
        if mass is not None:
            models[-1]["answer_mass"] = mass
    return {
        **_means(own, columns),
        "instances": len(data.instances),
        "accuracy": models[0]["accuracy"] if len(models) == 1 else None,
        "macro_f1": models[0]["macro_f1"] if len(models) == 1 else None,
        "data": data.name,
        **{name: runs[0][name] for name, about in SETTINGS.items() if about.must_agree},
        "target": data.settings.explained,
        "controls": data.controls,
        "where": runs[0]["where"],
        "draws": max(run.settings.draws for run in data.runs),
        "precision": data.precision,
        "notes": [note.text for note in data.notes],
        "skipped": dict(data.skipped),
        "counts": dict(data.counts),
        "models": models,
        "explainers": {name: _means(rows, columns) for name, rows in own.groupby("explainer")},
        "groups": _groups(with_rankings_whole(data.main_frame), columns),
        "synergy": _synergy_groups(data) if data.has_synergy else None,
        "runs": runs,
    }


def _number(value: float) -> float | None:
    return None if pd.isna(value) else float(value)


def _means(rows: pd.DataFrame, columns: Sequence[str]) -> Json:
    means = {name: _number(rows[name].mean()) for name in columns}
    return {**means, "n": len(rows)}


def _groups(frame: pd.DataFrame, columns: Sequence[str]) -> list[Json]:
    averaged = [*columns, "words"]
    grouped = frame.groupby(GROUP_COLUMNS)
    means = grouped[averaged].mean().assign(n=grouped.size(), truncated=grouped.truncated.sum())
    groups = []
    for key, *values, n, truncated in sorted(means.itertuples(name=None), key=lambda line: scheme_order(line[0])):
        names: Json = {column: name or None for column, name in zip(GROUP_COLUMNS, key, strict=True)}
        names["annotator"] = annotator_of(names["annotator"])
        numbers = dict(zip(averaged, map(_number, values), strict=True))
        groups.append({**names, "n": n, **numbers, "truncated": truncated})
    return groups


def _synergy_groups(data: ResultData) -> list[Json]:
    """Instances are averaged first and then annotators, so that these are the means of `Analysis.synergy`."""
    lines = data.scored.pair_lines.dropna(subset="controls")
    compared = lines.assign(instance=lines.instance.map(data.units.keys))
    groups = []
    for key, own in sorted(compared.groupby(SYNERGY_GROUP), key=lambda item: scheme_order(item[0])):
        by_instance = own.groupby(["annotator", "instance"])[list(SYNERGY_SCORES)].mean()
        by_annotator = by_instance.groupby("annotator").mean()
        names = {column: name or None for column, name in zip(SYNERGY_GROUP, key, strict=True)}
        groups.append({**names, "n": own.instance.nunique(), **by_annotator.mean().to_dict()})
    return groups
