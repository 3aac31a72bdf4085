"""The explanations that a run made for each of its models, and what they cost."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from spanex_dataset.reading import parse_row
from spanex_dataset.schema import Instance

EXPLAINED_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("model", "instance", "explainer")),
        ("row", pa.int64()),
        ("passes", pa.int64()),
        ("seconds", pa.float64()),
        ("unfound_quotes", pa.int32()),
        ("in_pieces", pa.bool_()),
        ("truncated", pa.bool_()),
        ("json", pa.string()),  # The row that `explain` gives.
    ]
)


def explained_models(explained: pa.Table) -> list[str]:
    return list(pc.unique(explained["model"]).to_pylist())


def of_model(explained: pa.Table, model: str) -> pa.Table:
    return explained.filter(pc.equal(explained["model"], model))


def with_own_explanations(instances: Mapping[str, Instance], explained: pa.Table) -> dict[str, Instance]:
    """The instances with one model's explanations added. In pooled runs, they go before a file's of the same name."""
    joined = dict(instances)
    for line in explained.select(["instance", "explainer", "json"]).to_pylist():
        instance, name = joined[line["instance"]], line["explainer"]
        others = tuple(each for each in instance.interactions if each.explainer != name)
        joined[line["instance"]] = replace(
            instance,
            interactions=others + parse_row(json.loads(line["json"])).interactions,
            explainers=tuple(sorted({*instance.explainers, name})),
        )
    return joined


def instances_by_model(instances: Mapping[str, Instance], explained: pa.Table) -> dict[str, dict[str, Instance]]:
    """For each model that was explained by itself, the instances with those explanations added."""
    models = explained_models(explained)
    return {model: with_own_explanations(instances, of_model(explained, model)) for model in models}


def scores_in(explained: pa.Table) -> Iterator[list[float]]:
    """Each explanation's, from the highest."""
    for row in explained["json"].to_pylist():
        yield [each["score"] for each in json.loads(row)["interactions"]]


def explained_counts(explained: pa.Table) -> dict[str, int]:
    if not len(explained):
        return {}
    return {
        "quotes_not_in_the_text": pc.sum(explained["unfound_quotes"]).as_py(),
        "explanations_in_pieces": pc.sum(explained["in_pieces"]).as_py(),
    }
