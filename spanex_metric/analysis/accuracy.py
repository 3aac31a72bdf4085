"""Each model's accuracy on each task, beside that of always guessing the commonest label."""

from typing import NamedTuple

from scipy import special

from spanex_metric.analysis.claims import ERROR_RATE
from spanex_metric.models.labels import common_classes
from spanex_metric.results.result_data import ResultData


class TaskAccuracy(NamedTuple):
    accuracy: float
    like_guessing: bool  # By a one-sided binomial test.


def accuracies_by_task(data: ResultData) -> dict[tuple[str, str], TaskAccuracy]:
    """Where a model's classes cover the gold labels."""
    rows = data.explanation_rows[["model", "task", "instance", "label", "predicted"]].drop_duplicates()
    found = {}
    for (model, task), own in rows[rows.label != ""].groupby(["model", "task"]):
        classes = common_classes(data.models[model].labels or (), set(own.label))
        if classes is not None:
            gold = own.label.map(classes)
            correct = int((gold == own.predicted.map(classes)).sum())
            luck = special.bdtrc(correct - 1, len(own), gold.value_counts(normalize=True).max())
            found[model, task] = TaskAccuracy(correct / len(own), bool(luck > ERROR_RATE))
    return found
