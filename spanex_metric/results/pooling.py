"""Pool saved runs, where their scores mean the same."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from spanex_common.messages import shown
from spanex_dataset.schema import Instance, Interaction
from spanex_metric.results.rows import flat_frame

Stored = tuple[pa.Table, dict[str, Instance], list[dict[str, Any]]]

_ROW_KEY = ["model", "instance", "explainer", "baseline_of", "annotator", "type", "level", "view", "at"]


def combined(results: Mapping[str, Stored]) -> Stored:
    runs = [(folder, run) for folder, (_, _, own) in results.items() for run in own]
    for setting in ("operator", "protocol", "k"):
        _check_one(setting, [(folder, run[setting]) for folder, run in runs])
    versions = defaultdict(list)
    for folder, run in runs:
        for model in run["models"]:
            versions[model["name"]].append((folder, (model["revision"], model["precision"], model["labels"])))
    for name, found in versions.items():
        _check_one(f"revision, precision or label order of {name}", found)

    instances: dict[str, Instance] = {}
    for folder, (_, own, _) in results.items():
        for key, instance in own.items():
            instances[key] = _joined(instances[key], instance, folder) if key in instances else instance

    rows = pa.concat_tables(table for table, _, _ in results.values())
    origins = [number for number, (table, _, _) in enumerate(results.values()) for _ in range(len(table))]
    keys = flat_frame(rows.select([*_ROW_KEY, "probability", "k", "curve"])).assign(origin=origins)
    for name, found in versions.items():
        if len(found) > 1 and found[0][1][0] is None:
            _check_same_model(name, keys[keys.model == name])
    is_first = keys.origin == keys.groupby(_ROW_KEY).origin.transform("min")
    all_runs = [run for _, run in runs]
    if repeated := int((~is_first & (keys["view"] == "")).sum()):
        all_runs[-1] = {**all_runs[-1], "skipped": {**all_runs[-1]["skipped"], "rows_repeated_across_runs": repeated}}
    return rows.filter(pa.array(is_first)), instances, all_runs


def _check_one(what: str, found: Sequence[tuple[str, Any]]) -> None:
    first_folder, first = found[0]
    for folder, value in found:
        if value != first:
            raise ValueError(
                f"These runs cannot be pooled: the {what} is {first} in {first_folder} but {value} in {folder}. "
                "Report them separately, or score them again with the same settings."
            )


def _check_same_model(name: str, rows: pd.DataFrame) -> None:
    """A model that was passed in loaded has no revision, so only its outputs can show that it is the same."""
    p = rows.pivot_table("probability", "instance", "origin").dropna()
    if p.empty or (p.max(axis=1) - p.min(axis=1)).max() > 1e-4:
        raise ValueError(
            f"These runs cannot be pooled: nothing shows that {shown(name)} is the same model in each. "
            "Give different models different names, as in evaluate({NAME: model}, ...)."
        )


def _joined(one: Instance, other: Instance, folder: str) -> Instance:
    mine, theirs = _by_explainer(one), _by_explainer(other)
    if one.label != other.label or any(mine[name] != theirs[name] for name in mine.keys() & theirs.keys()):
        raise ValueError(
            f"These runs cannot be pooled: {folder} has another label or other interactions under the same explainer "
            f"name for {shown(one.id or one.premise)}. Report them separately, or rename the explainer."
        )
    added = tuple(each for each in other.interactions if each.explainer not in mine)
    return replace(
        one, interactions=one.interactions + added, explainers=tuple(sorted({*one.explainers, *other.explainers}))
    )


def _by_explainer(instance: Instance) -> dict[str | None, set[Interaction]]:
    groups = defaultdict(set)
    for each in instance.interactions:
        groups[each.explainer].add(replace(each, source_id=None, source_type=None))
    return dict(groups)
