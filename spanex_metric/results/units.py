"""What counts as one piece of evidence, and which rows a verdict takes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from spanex_dataset.schema import Instance
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.drops import LARGEST_DROP
from spanex_metric.core.explanation import is_relevant
from spanex_metric.results.rows import is_control, is_peoples, text_keys

SMALLEST_GROUP = 10  # Units; a smaller group is marked, and supports no finding.

_EXPLANATION = ["model", "instance", "annotator", "type", "level", "baseline_of"]


class Units(NamedTuple):
    """Instances that share a premise do not err independently, so they are one unit."""

    keys: Mapping[str, str]  # From each instance's key to that of the first in its unit.
    # The tasks with too few premises for that, and how many they have. Each pair of texts is a unit there.
    few_premises: Mapping[str, int]
    # Where many premises share each hypothesis, the same by that. A test must then hold both ways.
    by_hypothesis: Mapping[str, str]

    @classmethod
    def of(cls, instances: Mapping[str, Instance]) -> "Units":
        by_task: dict[str, dict[str, Instance]] = defaultdict(dict)
        for key in sorted(instances):
            by_task[instances[key].task or ""][key] = instances[key]

        keys, few_premises = text_keys(instances), {}
        first: dict[str, str] = {}
        for task, own in sorted(by_task.items()):
            premises = len({instance.premise for instance in own.values()})
            if premises >= SMALLEST_GROUP:
                keys |= {key: first.setdefault(instance.premise, key) for key, instance in own.items()}
            elif premises < len({keys[key] for key in own}):
                few_premises[task] = premises

        hypotheses = {key: instance.texts[-1] for key, instance in instances.items()}
        are_shared = (
            SMALLEST_GROUP <= len(set(hypotheses.values())) <= len({each.texts for each in instances.values()}) / 2
        )
        return cls(keys, few_premises, hypotheses if are_shared else {})


def are_relevant(frame: pd.DataFrame) -> pd.Series:
    relevant = np.zeros(len(frame), bool)
    for (label, kind), positions in frame.groupby(["label", "type"]).indices.items():
        relevant[positions] = is_relevant(label, kind)
    return pd.Series(relevant, frame.index)


def are_judged(frame: pd.DataFrame) -> pd.Series:
    """Of the annotations, only those that justify the label, if there are any."""
    peoples = is_peoples(frame)
    relevant = peoples & are_relevant(frame)
    return relevant | ~peoples | (not relevant.any())


def with_verdict_columns(rows: pa.Table, frame: pd.DataFrame, units: Units) -> pa.Table:
    """`frame` has the same rows, with the mean of chance's draws."""
    chance = frame.loc[frame.explainer == MATCHED, [*_EXPLANATION, LARGEST_DROP]]
    own = frame[_EXPLANATION].assign(baseline_of=frame.explainer)
    chance_drop = own.merge(chance, how="left", on=_EXPLANATION)[LARGEST_DROP].to_numpy()
    columns = {
        "chance_drop": pa.array(chance_drop, pa.float64(), from_pandas=True),
        "judged": pa.array(are_judged(frame) & ~is_control(frame) & ~np.isnan(chance_drop + frame[LARGEST_DROP])),
        "unit": pa.array(frame.instance.map(units.keys), pa.string()),
    }
    for name, column in columns.items():
        rows = rows.append_column(name, column)
    return rows
