"""Put explainers' output beside the annotated instances that it explains."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanex_common.messages import shown
from spanex_dataset.reading import credited, read_data
from spanex_dataset.schema import Instance
from spanex_metric.core.settings import ANNOTATION


def beside(instances: Sequence[Instance], sources: Sequence[Any], skipped: Counter[str]) -> list[Instance]:
    """The instances with each source's interactions added, matched by their texts and then by id."""
    joined = list(instances)
    for number, source in enumerate(sources, 1):
        data = read_data(source, "all")
        is_file = isinstance(source, str | os.PathLike)
        default_name = Path(source).name.split(".")[0] if is_file else f"explainer_{number}"
        by_texts = defaultdict(list)
        for row in data.instances:
            by_texts[row.texts].append(replace(row, interactions=credited(row.interactions, default_name)))
        names = {name for rows in by_texts.values() for row in rows for name in _explainers(row)}
        if ANNOTATION in names:
            raise ValueError(f"{data.name} would pass for the annotations. Rename it, or give its rows an 'explainer'.")
        if not names:
            raise ValueError(f"{data.name} holds no interactions. Give each row a list under 'interactions'.")
        wanted = {instance.texts for instance in joined}
        if not wanted & by_texts.keys():
            raise ValueError(f"No text in {data.name} is in the data. Explain the same instances that you evaluate.")
        skipped["explanations_of_other_instances"] += sum(len(by_texts[texts]) for texts in by_texts.keys() - wanted)

        for position, instance in enumerate(joined):
            rows = by_texts.get(instance.texts, [])
            skipped["instances_missing_from_an_explanation_file"] += not rows
            for row in dict.fromkeys(_content(row) for row in [r for r in rows if r.id == instance.id] or rows):
                joined[position] = instance = _added(instance, row, _explainers(row) or names, data.name)
    return joined


def _content(row: Instance) -> Instance:
    return Instance(row.premise, row.hypothesis, interactions=row.interactions, explainers=row.explainers)


def _explainers(instance: Instance) -> set[str]:
    return {*instance.explainers, *(each.explainer for each in instance.interactions if each.explainer)}


def _added(instance: Instance, row: Instance, names: set[str], source: str) -> Instance:
    if twice := names & _explainers(instance):
        raise ValueError(
            f"{source}: {shown(min(twice))} explains {shown(instance.id or instance.premise)} a second time. "
            "Give each explainer its own name (`spanex explain --name`), and each instance one row."
        )
    explainers = tuple(sorted({*instance.explainers, *names}))
    return replace(instance, interactions=instance.interactions + row.interactions, explainers=explainers)
