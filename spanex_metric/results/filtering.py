"""Keep the part of a result that passes a filter."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from spanex_common.arguments import one_or_several
from spanex_common.messages import check_choice
from spanex_dataset.names import label_meaning
from spanex_metric.core.settings import checked_flag
from spanex_metric.models.labels import common_classes
from spanex_metric.results.result_data import ResultData, Scored
from spanex_metric.results.run import Where

Names = str | Iterable[str] | None

_CASE = ["model", "instance"]
_PREDICTION = ["model", "label", "predicted"]


def filtered(data: ResultData, correct: bool | None, label: Names, task: Names) -> ResultData:
    cases = data.main_frame.drop_duplicates(_CASE)
    where = Where(correct, _names("label", label, label_meaning, cases), _names("task", task, str.casefold, cases))
    if where == Where():
        return data
    if where.label is not None:
        cases = cases[cases.label.isin(where.label)]
    if where.task is not None:
        cases = cases[cases.task.isin(where.task)]
    if correct is not None:
        checked_flag("correct", correct)
        cases = cases[cases.label != ""]
        is_correct = correctness(data, cases)
        if is_correct.isna().any():  # Or else every prediction would pass for wrong.
            raise ValueError(
                f"It is unknown which predictions of {cases.model[is_correct.isna()].iloc[0]} are correct: its class "
                "names do not cover the data's. Score it again with --labels."
            )
        cases = cases[is_correct == correct]
    if cases.empty:
        raise ValueError(f"No instance passes the filter ({described(where)}). Loosen it.")

    instances = {key: data.instances[key] for key in dict.fromkeys(cases.instance)}
    both = replace(data.runs[0].where, **{name: value for name, value in asdict(where).items() if value is not None})
    first, *others = (replace(run, where=both) for run in data.runs)
    skipped = Counter(first.skipped)
    skipped["instances_left_out_by_the_filter"] += len(data.instances) - len(instances)
    runs = (replace(first, skipped=dict(skipped)), *others)

    def kept(scored: Scored) -> Scored:
        return Scored.of(_only(cases, scored.rows.read()), _only(cases, scored.pairs.read()))

    cross_check = data.cross_check and kept(data.cross_check)
    return ResultData(kept(data.scored), instances, runs, cross_check, _only(cases, data.explained))


def described(where: Where) -> str:
    parts = [] if where.correct is None else [f"{'correct' if where.correct else 'wrong'} predictions"]
    for name, values in (("label", where.label), ("task", where.task)):
        if values is not None:
            parts.append(f"{name} {' or '.join(values)}")
    return ", ".join(parts)


def _names(column: str, given: Names, spelt: Callable[[str], str], cases: pd.DataFrame) -> tuple[str, ...] | None:
    """One that no instance has is refused, as a slip among several would go unseen."""
    if given is None:
        return None
    present = sorted(set(cases[column]) - {""})
    if not present:
        raise ValueError(f"No instance has a {column}, so it cannot be filtered by. Leave it out.")
    asked: Iterable[object] = one_or_several(given)
    as_present = {spelt(name): name for name in present}
    names = sorted({str(name) if name in present else as_present.get(spelt(str(name)), str(name)) for name in asked})
    for name in names:
        check_choice(column, name, present)
    return tuple(names)


def correctness(data: ResultData, rows: pd.DataFrame) -> pd.Series:
    """It is missing without a gold label, and where a model's class names do not cover the labels."""
    is_correct, labelled = pd.Series(pd.NA, rows.index, "boolean"), rows.loc[rows.label != "", _PREDICTION]
    for model in data.models.values():
        own = labelled[labelled.model == model.name]
        classes = common_classes(model.labels or (), set(own.label.unique()))
        if classes is not None:
            is_correct[own.index] = own.predicted.map(classes) == own.label.map(classes)
    return is_correct


def _only(cases: pd.DataFrame, table: pa.Table) -> pa.Table:
    kept = pd.MultiIndex.from_frame(cases[_CASE])
    return table.filter(np.asarray(pd.MultiIndex.from_frame(table.select(_CASE).to_pandas()).isin(kept)))
