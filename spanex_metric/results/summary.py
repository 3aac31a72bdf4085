"""A result's means and accuracy, with its settings and counts."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd
import pyarrow as pa

from spanex_common.arguments import Json
from spanex_dataset.reading import annotator_of
from spanex_dataset.schema import Instance, scheme_order
from spanex_metric.models.labels import common_classes
from spanex_metric.results.accuracy import accuracy_and_f1
from spanex_metric.results.answer_notes import answer_mass, notes_on_answers
from spanex_metric.results.counts import counts, pair_counts
from spanex_metric.results.explained import explained_counts
from spanex_metric.results.pairs import SYNERGY_GROUP, SYNERGY_SCORES
from spanex_metric.results.rows import is_control, score_columns, text_keys, with_rankings_whole
from spanex_metric.results.run import FUNCTION, Run, ScoredModel
from spanex_metric.results.scored import Scored

GROUP_COLUMNS = ["model", "explainer", "baseline_of", "task", "annotator", "type", "level", "label"]


def summarise(
    frame: pd.DataFrame, scored: Scored, explained: pa.Table, instances: Mapping[str, Instance], runs: Sequence[Run]
) -> Json:
    """The scores are plain means over all models' and explainers' explanations; controls are in `groups`."""
    own = frame[~is_control(frame)]
    columns = score_columns(frame)
    records: dict[str, ScoredModel] = {}
    for run in runs:
        records |= {model.name: model for model in run.models}
    models = _by_model(own, columns, records)
    stored_runs = [run.to_json() for run in runs]
    summary = {
        **_means(own, columns),
        "instances": len(instances),
        "accuracy": models[0]["accuracy"] if len(models) == 1 else None,
        "macro_f1": models[0]["macro_f1"] if len(models) == 1 else None,
        "data": " + ".join(dict.fromkeys(run.data for run in runs)),
        **{
            name: stored_runs[0][name]
            for name in ("operator", "protocol", "k", "target", "bounds", "cross_check", "mask_with", "where")
        },
        "draws": max(run.settings.draws for run in runs),
        "precision": " + ".join(dict.fromkeys(model.precision for model in records.values())),
        "notes": _notes(own, runs, records),
        "skipped": _skipped(runs),
        "counts": counts(frame, instances, runs[0].settings.protocol) | explained_counts(explained),
        "models": models,
        "explainers": {name: _means(rows, columns) for name, rows in own.groupby("explainer")},
        "groups": _groups(with_rankings_whole(frame), columns),
        "synergy": None,
        "runs": stored_runs,
    }
    if any(run.settings.synergy for run in runs):
        lines = scored.pair_lines
        summary["synergy"] = _synergy_groups(lines.assign(instance=lines.instance.map(text_keys(instances))))
        summary["counts"] |= pair_counts(scored.pairs, lines)
    return summary


def _by_model(own: pd.DataFrame, columns: Sequence[str], models: Mapping[str, ScoredModel]) -> list[Json]:
    lines = []
    for name, rows in own.groupby("model", sort=False):
        line = {**models[name].to_json(), **_means(rows, columns), **_accuracy(rows, models[name])}
        mass = answer_mass(rows)
        lines.append(line if mass is None else {**line, "answer_mass": mass})
    return lines


def _notes(own: pd.DataFrame, runs: Sequence[Run], models: Mapping[str, ScoredModel]) -> list[str]:
    notes: list[str] = []
    for run in runs:
        notes += [*run.how_read.notes, *(origin.note for origin in run.origins if origin.made_for)]
    functions: Counter[str] = Counter()
    for run in runs:
        functions.update(sorted({origin.explainer for origin in run.methods if origin.method == FUNCTION}))
    for name, count in functions.items():
        if count > 1:
            notes.append(f"{count} runs had a function named {name}. They are pooled as one, though it may differ.")
    for model in models.values():
        notes += [*model.notes, *notes_on_answers(model, own)]
    return list(dict.fromkeys(notes))


def _skipped(runs: Sequence[Run]) -> dict[str, int]:
    total: Counter[str] = Counter()
    seen = set()
    for run in runs:
        for reason, count in run.skipped.items():
            if (run.data, reason, count) not in seen:  # Runs on the same data skip the same rows.
                seen.add((run.data, reason, count))
                total[reason] += count
    return dict(total)


def _number(value: float) -> float | None:
    return None if pd.isna(value) else float(value)


def _means(rows: pd.DataFrame, columns: Sequence[str]) -> Json:
    means = {name: _number(rows[name].mean()) for name in columns}
    return {**means, "n": len(rows)}


def _accuracy(rows: pd.DataFrame, model: ScoredModel) -> Json:
    labelled = rows[rows.label != ""].drop_duplicates("instance")
    classes = common_classes(model.labels or (), set(labelled.label))
    if labelled.empty or classes is None:
        return {"accuracy": None, "macro_f1": None, "labelled_instances": len(labelled)}
    gold, predicted = labelled.label.map(classes), labelled.predicted.map(classes)
    return {**accuracy_and_f1(list(gold), list(predicted)), "labelled_instances": len(labelled)}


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


def _synergy_groups(lines: pd.DataFrame) -> list[Json]:
    """Instances are averaged first and then annotators, so that these are the means of `Analysis.synergy`."""
    compared = lines.dropna(subset="controls")
    groups = []
    for key, own in sorted(compared.groupby(SYNERGY_GROUP), key=lambda item: scheme_order(item[0])):
        by_instance = own.groupby(["annotator", "instance"])[list(SYNERGY_SCORES)].mean()
        by_annotator = by_instance.groupby("annotator").mean()
        names = {column: name or None for column, name in zip(SYNERGY_GROUP, key, strict=True)}
        groups.append({**names, "n": own.instance.nunique(), **by_annotator.mean().to_dict()})
    return groups
