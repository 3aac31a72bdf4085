"""The scorer: from a chunk of cases to one score row for each curve."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from spanex_metric.core.classifier import Classifier, Progress
from spanex_metric.core.controls import Group, Sizes
from spanex_metric.core.curves import Curve, Subject, curves
from spanex_metric.core.explanation import Case
from spanex_metric.core.settings import METRICS, Settings
from spanex_metric.core.views import agreement_views, comparison_views
from spanex_metric.models.labels import check_class_count
from spanex_metric.models.model import Model
from spanex_metric.results.rows import SCHEMA

_ROWS_CHECKED_IN_FP32 = 8  # In each chunk.


@dataclass(frozen=True)
class Plan:
    """What every chunk of a run shares."""

    settings: Settings
    sizes: Mapping[Group, Sizes]
    with_views: bool
    ranked_explainers: tuple[str, ...]

    def curves(self, subject: Subject) -> Iterator[Curve]:
        yield from curves(subject, self.sizes)
        if self.with_views:
            yield from agreement_views(subject)
            yield from comparison_views(subject, self.ranked_explainers)


class Scored(NamedTuple):
    rows: pa.Table
    engine: str
    # For each sampled input, how far reduced precision moved p, and whether it changed the prediction.
    precision_errors: list[tuple[float, bool]]


class DistinctRows(dict[Hashable, int]):
    """Numbers each model input the first time it is looked up."""

    def __missing__(self, row: Hashable) -> int:
        self[row] = len(self)
        return self[row]


def score_chunk(cases: Sequence[Case], source: Model, classifier: Classifier, plan: Plan, progress: Progress) -> Scored:
    distinct = DistinctRows()
    pending = []
    for case in cases:
        subject = Subject(case, classifier.encode(case.instance), plan.settings)
        intact = distinct[subject.encoded.without(())]
        pending += [(subject, curve, intact, _inputs(subject, curve, distinct)) for curve in plan.curves(subject)]

    inputs = list(distinct)
    probabilities = classifier.probabilities(inputs, progress)
    labels = source.labels or tuple(f"LABEL_{index}" for index in range(probabilities.shape[1]))
    check_class_count(source.name, labels, probabilities.shape[1])
    values, predictions = probabilities.tolist(), probabilities.argmax(axis=1).tolist()

    rows = []
    for subject, curve, intact, points in pending:
        predicted = predictions[intact]
        p = values[intact][predicted]
        measured = [
            (p - values[without][predicted], p - values[only][predicted], float(predictions[only] == predicted))
            for without, only in points
        ]
        prediction = {"model": source.name, "predicted": labels[predicted], "probability": p}
        rows.append({**prediction, **_names(subject, curve), **_scores(curve, measured, len(subject.encoded.visible))})
    errors = [] if plan.settings.precision == "fp32" else _precision_errors(classifier, inputs, probabilities)
    return Scored(pa.Table.from_pylist(rows, SCHEMA), classifier.engine, errors)


def _inputs(subject: Subject, curve: Curve, distinct: DistinctRows) -> list[tuple[int, int]]:
    """For each point, the input without the explanation and the input with nothing else."""
    by_size = {}
    for size in dict.fromkeys(point.size for point in curve.points):
        words = curve.ranking.words[:size]
        by_size[size] = distinct[subject.encoded.without(words)], distinct[subject.encoded.only(words)]
    return [by_size[point.size] for point in curve.points]


def _names(subject: Subject, curve: Curve) -> dict[str, Any]:
    instance, explanation = subject.case.instance, curve.explanation
    return {
        "instance": subject.case.key,
        **{name: getattr(instance, name) for name in ("id", "task", "split", "label")},
        "explainer": curve.baseline or explanation.explainer,
        "baseline_of": curve.baseline and explanation.explainer,
        "annotator": None if explanation.annotator is None else str(explanation.annotator),
        "type": explanation.type,
        "level": explanation.level,
        "ranked": explanation.ranked,
        "truncated": curve.truncated,
        "input_truncated": bool(subject.encoded.cut),
        "view": curve.view,
        "at": curve.at,
        "short": curve.short,
    }


def _scores(curve: Curve, measured: Sequence[tuple[float, ...]], visible: int) -> dict[str, Any]:
    sizes = [point.size for point in curve.points]
    scores: dict[str, Any] = {}
    for metric, series in zip(METRICS, zip(*measured, strict=True), strict=True):
        perturbed = sizes if metric == "aopc_comp" else [visible - size for size in sizes]
        per_word = [value / count for value, count in zip(series, perturbed, strict=True) if count]
        scores[metric] = sum(series) / len(series)
        scores[f"{metric}_per_word"] = sum(per_word) / len(per_word) if per_word else None
    points = [(*point, *values) for point, values in zip(curve.points, measured, strict=True)]
    return {**scores, "words": max(sizes), "k": [point.k for point in curve.points], "curve": points}


def _precision_errors(
    classifier: Classifier, inputs: Sequence[Hashable], reduced: np.ndarray
) -> list[tuple[float, bool]]:
    sample = sorted(set(np.linspace(0, len(inputs) - 1, _ROWS_CHECKED_IN_FP32).astype(int).tolist()))
    exact = classifier.probabilities([inputs[index] for index in sample], fp32=True)
    return [
        (float(abs(full.max() - rough[full.argmax()])), bool(full.argmax() != rough.argmax()))
        for full, rough in zip(exact, reduced[sample], strict=True)
    ]
