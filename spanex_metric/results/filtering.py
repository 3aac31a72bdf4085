"""Keep the part of a result that passes a filter."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from spanex_common.arguments import one_or_several
from spanex_common.messages import check_choice
from spanex_dataset.names import label_name
from spanex_metric.core.settings import check_flag
from spanex_metric.results.result_data import ResultData, Scored
from spanex_metric.results.run import Where

Names = str | Iterable[str] | None

_CASE = ["model", "instance"]


def filtered(data: ResultData, correct: bool | None, label: Names, task: Names) -> ResultData:
    cases = data.main_frame.drop_duplicates(_CASE)
    where = Where(correct, _names("label", label, label_name, cases), _names("task", task, str.casefold, cases))
    if where == Where():
        return data
    if where.label is not None:
        cases = cases[cases.label.isin(where.label)]
    if where.task is not None:
        cases = cases[cases.task.isin(where.task)]
    if correct is not None:
        check_flag("correct", correct)
        cases = cases[cases.label != ""]
        _check_class_names(data, cases)
        cases = cases[(cases.predicted == cases.label) == correct]
    if cases.empty:
        raise ValueError(f"No instance passes the filter ({described(where)}). Loosen it.")

    instances = {key: data.instances[key] for key in dict.fromkeys(cases.instance)}
    both = replace(data.runs[0].where, **{name: value for name, value in asdict(where).items() if value is not None})
    first, *others = (replace(run, where=both) for run in data.runs)
    skipped = Counter(first.skipped)
    skipped["instances_left_out_by_the_filter"] += len(data.instances) - len(instances)
    runs = (replace(first, skipped=dict(skipped)), *others)
    return ResultData(_only(cases, data.scored), instances, runs, data.cross_check and _only(cases, data.cross_check))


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
    names = sorted({spelt(str(name)) for name in asked})
    for name in names:
        check_choice(column, name, present)
    return tuple(names)


def _check_class_names(data: ResultData, labelled: pd.DataFrame) -> None:
    """Or else every prediction would pass for wrong."""
    for model in data.summary["models"]:
        if not set(labelled.label[labelled.model == model["name"]]) <= set(model["labels"] or ()):
            raise ValueError(
                f"It is unknown which predictions of {model['name']} are correct: its class names do not cover the "
                "data's. Score it again with --labels."
            )


def _only(cases: pd.DataFrame, scored: Scored) -> Scored:
    kept = pd.MultiIndex.from_frame(cases[_CASE])

    def rows_of(table: pa.Table) -> pa.Table:
        return table.filter(np.asarray(pd.MultiIndex.from_frame(table.select(_CASE).to_pandas()).isin(kept)))

    return Scored(rows_of(scored.rows), rows_of(scored.pairs))
