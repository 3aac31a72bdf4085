"""Pool saved runs, where their scores mean the same."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from spanex_common.messages import shown
from spanex_dataset.schema import Instance, Interaction
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import flat_frame, is_view
from spanex_metric.results.run import Run, ScoredModel

_SHARED_SETTINGS = ("operator", "protocol", "k")
_ROW_KEY = ["model", "instance", "explainer", "baseline_of", "annotator", "type", "level", "view", "at"]
_SOURCE_KEY = ["model", "instance", "explainer"]


def pooled(by_folder: Mapping[str, ResultData]) -> ResultData:
    runs: list[tuple[str, Run]] = []
    for folder, data in by_folder.items():
        runs += [(folder, run) for run in data.runs]
    for setting in _SHARED_SETTINGS:
        _check_one(setting, [(folder, run.to_json()[setting]) for folder, run in runs])
    unproven = _models_without_proof(runs)
    instances = _all_instances(by_folder)

    tables = [data.rows for data in by_folder.values()]
    rows = pa.concat_tables(tables)
    keys = flat_frame(rows.select([*_ROW_KEY, "probability", "k", "curve"]))
    keys["origin"] = _origins(tables)
    for name in unproven:
        _check_same_model(name, keys[keys.model == name])

    is_first = _is_from_first(keys, _ROW_KEY)
    *earlier, last = (run for _, run in runs)
    repeated = int((~is_first & ~is_view(keys)).sum())
    if repeated:
        last = replace(last, skipped={**last.skipped, "rows_repeated_across_runs": repeated})
    return ResultData(rows.filter(pa.array(is_first)), _all_pairs(by_folder), instances, (*earlier, last))


def _all_pairs(by_folder: Mapping[str, ResultData]) -> pa.Table:
    """An explainer's pairs on one model and instance come from the first run that has them."""
    tables = [data.pairs for data in by_folder.values()]
    pairs = pa.concat_tables(tables)
    keys = pairs.select(_SOURCE_KEY).to_pandas().assign(origin=_origins(tables))
    return pairs.filter(pa.array(_is_from_first(keys, _SOURCE_KEY), pa.bool_()))


def _origins(tables: Sequence[pa.Table]) -> np.ndarray:
    """For each row of the tables in turn, the number of its table."""
    return np.repeat(range(len(tables)), list(map(len, tables)))


def _is_from_first(keys: pd.DataFrame, columns: list[str]) -> pd.Series:
    return keys.origin == keys.groupby(columns).origin.transform("min")


def _models_without_proof(runs: Sequence[tuple[str, Run]]) -> list[str]:
    """Refuses a name that stands for different models. Returns those in several runs with no revision to tell by."""
    uses: dict[str, list[tuple[str, ScoredModel]]] = defaultdict(list)
    for folder, run in runs:
        for model in run.models:
            uses[model.name].append((folder, model))
    unproven = []
    for name, own in uses.items():
        versions = [(folder, (model.revision, model.precision, model.labels)) for folder, model in own]
        _check_one(f"revision, precision or label order of {name}", versions)
        if len(own) > 1 and any(model.revision is None for _, model in own):
            unproven.append(name)
    return unproven


def _all_instances(by_folder: Mapping[str, ResultData]) -> dict[str, Instance]:
    instances: dict[str, Instance] = {}
    for folder, data in by_folder.items():
        for key, instance in data.instances.items():
            instances[key] = _joined(instances[key], instance, folder) if key in instances else instance
    return instances


def _check_one(what: str, found: Sequence[tuple[str, object]]) -> None:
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
