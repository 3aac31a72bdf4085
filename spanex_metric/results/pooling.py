"""Pool saved runs, where their scores mean the same."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from spanex_common.messages import shown
from spanex_dataset.reading import parse_row
from spanex_dataset.schema import Instance, Interaction
from spanex_metric.core.settings import SETTINGS
from spanex_metric.results.filtering import described
from spanex_metric.results.result_data import ResultData, Scored
from spanex_metric.results.rows import IS_MAIN, ROW_KEY, flat_frame, in_working_order
from spanex_metric.results.run import Run, ScoredModel

_SOURCE_KEY = ["model", "instance", "explainer"]
_KEY_COLUMNS = [*ROW_KEY, "probability"]


def pooled(by_folder: Mapping[str, ResultData]) -> ResultData:
    runs: list[tuple[str, Run]] = []
    for folder, data in by_folder.items():
        runs += [(folder, run) for run in data.runs]
    _check_one("kind of chance", [(folder, run.controls) for folder, run in runs])
    for name, about in SETTINGS.items():
        if about.must_agree:
            _check_one(name, [(folder, getattr(run.settings, name)) for folder, run in runs])
    _check_one("filter", [(folder, described(run.where) or None) for folder, run in runs])
    _check_one("number of draws", [(folder, run.settings.draws) for folder, run in runs if not run.predates_draws])
    unproven = _models_without_proof(runs)
    instances = _all_instances(by_folder)
    explained = _all_explained(by_folder)

    # Of a row that is in several runs, the one with all its draws is kept.
    latest_first = sorted(by_folder.values(), key=lambda data: any(run.predates_draws for run in data.runs))
    own = [data.scored for data in latest_first]
    keys = _row_keys([each.rows.read(columns=_KEY_COLUMNS) for each in own])
    for name in unproven:
        _check_same_model(name, keys[keys.model == name])
    scored = _once_each(own)
    checks = [data.cross_check for data in by_folder.values() if data.cross_check]

    *earlier, last = (run for _, run in runs)
    repeated = sum(map(_main_row_count, own)) - _main_row_count(scored)
    if repeated:
        last = replace(last, skipped={**last.skipped, "rows_repeated_across_runs": repeated})
    return ResultData(scored, instances, (*earlier, last), _once_each(checks) if checks else None, explained)


def _all_explained(by_folder: Mapping[str, ResultData]) -> pa.Table:
    """An explainer's name must stand for one method on each model, and for one ranking of each instance."""
    makers: dict[tuple[str, str], list[tuple[str, object]]] = defaultdict(list)
    rankings: dict[tuple[str, ...], list[tuple[str, object]]] = defaultdict(list)
    for folder, data in by_folder.items():
        for model, explainer in data.explanation_rows.groupby(["model", "explainer"]).groups:
            makers[model, explainer].append((folder, _maker(data.runs, model, explainer)))
        for line in data.explained.to_pylist():
            spans = [each.spans for each in parse_row(json.loads(line["json"])).interactions]
            rankings[line["model"], line["instance"], line["explainer"]].append((folder, spans))
    for (model, explainer), found in makers.items():
        _check_one(f"method of {explainer} on {model}", found)
    for (model, _, explainer), found in rankings.items():
        for (first_folder, first), (folder, ranking) in pairwise(found):
            if ranking != first:
                raise ValueError(
                    f"These runs cannot be pooled: {explainer} explains an instance of {model} in one way in "
                    f"{first_folder} and in another in {folder}. Report them separately, or rename the explainer."
                )
    tables = [data.explained for data in by_folder.values()]
    return in_working_order(_from_first(tables, _source_keys(tables), _SOURCE_KEY))


def _maker(runs: Sequence[Run], model: str, explainer: str) -> str:
    for run in runs:
        for origin in run.methods:
            if (origin.model, origin.explainer) == (model, explainer):
                return f"{origin.method} (budget {origin.budget}, operator {origin.operator})"
    return "that of a file"


def _once_each(runs: Sequence[Scored]) -> Scored:
    """A row with its draws, and an explainer's pairs on a model and instance, come from the first run that has them."""
    rows, pairs = [each.rows.read() for each in runs], [each.pairs.read() for each in runs]
    kept_rows = in_working_order(_from_first(rows, _row_keys(rows), ROW_KEY))
    return Scored.of(kept_rows, _from_first(pairs, _source_keys(pairs), _SOURCE_KEY))


def _source_keys(tables: Sequence[pa.Table]) -> pd.DataFrame:
    return pa.concat_tables(tables).select(_SOURCE_KEY).to_pandas().assign(origin=_origins(tables))


def _row_keys(tables: Sequence[pa.Table]) -> pd.DataFrame:
    keys = flat_frame(pa.concat_tables(tables).select(_KEY_COLUMNS))
    return keys.assign(origin=_origins(tables))


def _main_row_count(scored: Scored) -> int:
    return len(scored.rows.read(IS_MAIN, ["model"]))


def _origins(tables: Sequence[pa.Table]) -> np.ndarray:
    """For each row of the tables in turn, the number of its table."""
    return np.repeat(range(len(tables)), list(map(len, tables)))


def _from_first(tables: Sequence[pa.Table], keys: pd.DataFrame, columns: list[str]) -> pa.Table:
    is_first = keys.origin == keys.groupby(columns).origin.transform("min")
    return pa.concat_tables(tables).filter(pa.array(is_first, pa.bool_()))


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
        _check_one(
            f"prompt of {name}", [(folder, model.prompt and {**model.prompt, "source": None}) for folder, model in own]
        )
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
    for (first_folder, first), (folder, value) in pairwise(found):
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
