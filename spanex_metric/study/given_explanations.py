"""Put the explanations that a user gives with the instances that they explain."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_dataset.documents import NONE, with_fixed_part
from spanex_dataset.reading import (
    Reading,
    Renaming,
    check_scores,
    credited,
    is_written_by_us,
    parse_interactions,
    read_data,
)
from spanex_dataset.schema import Instance
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.target import PREDICTED
from spanex_metric.models.model import Model
from spanex_metric.results.run import Origin


class Maker(NamedTuple):
    """The model and class that an explainer's rows were made for, and the operator that it searched with."""

    explainer: str
    model: str
    revision: str | None
    prompt: str | None
    operator: str | None
    target: str | None

    def origin_on(self, model: Model, target: str) -> Origin:
        return Origin(model.name, self.explainer, self.operator or None, made_for=self._unlike(model, target))

    def _unlike(self, model: Model, target: str) -> str | None:
        """Where either has no revision, only the name can tell."""
        has_its_name = self.model in (model.name, model.former_name)
        is_same = self.revision == model.revision if self.revision and model.revision else has_its_name
        if not is_same:
            return f"another revision of {self.model}" if has_its_name else self.model
        if self.target not in (None, target):
            return f"{self.model} with another target ({self.target})"
        return None if self.prompt == _asked(model.prompt) else f"{self.model} with another prompt"


def with_explanations(
    instances: Sequence[Instance], lists: object, reading: Reading, name: str = "explanations"
) -> list[Instance]:
    """The instances with `lists[i]` in place of their own interactions."""
    if isinstance(lists, str | dict) or not isinstance(lists, Iterable):
        raise ValueError(f"The {name} must be one list of interactions for each instance, not {shown(lists)}.")
    lists = list(lists)
    if len(lists) != len(instances):
        raise ValueError(
            f"There are {len(instances)} instances but {len(lists)} {name}. "
            "Give one list of interactions for each instance, an empty one if need be."
        )
    renaming, explained = Renaming(reading.options.columns, reading), []
    for index, (instance, items) in enumerate(zip(instances, lists, strict=True)):
        with reading.at(f"{name}[{index}]"):
            interactions = parse_interactions(renaming.interactions(items), instance, reading)
            check_scores(interactions)
        # The row decides what is fixed, and not the explanation that is put in the place of its annotations.
        fixed = with_fixed_part(instance, None).fixed or (
            NONE if instance.annotations and instance.hypothesis else None
        )
        explained.append(replace(instance, interactions=interactions, explainers=(), fixed=fixed))
    reading.finish()
    return explained


def beside(
    instances: Sequence[Instance], sources: Sequence[object], skipped: Counter[str], reading: Reading
) -> tuple[list[Instance], list[Maker], dict[str, list[str]]]:
    """The instances with each source's interactions added, matched by their texts and then by id.

    With them come their makers, and the names of each explainer's sources.
    """
    joined, makers, names_of_sources = list(instances), makers_of(instances), defaultdict(list)
    wanted = {instance.texts for instance in instances}
    for number, source in enumerate(sources, 1):
        data = read_data(source, "all", reading.for_further_source(is_ours=_is_ours(source)))
        reading.include(data.reading.outcome())
        name = Path(source).name.split(".")[0] if isinstance(source, str | os.PathLike) else f"explainer_{number}"
        rows = [replace(row, interactions=credited(row.interactions, name)) for row in data.instances]
        joined = _joined(joined, rows, data.name, skipped)
        makers += makers_of(row for row in rows if row.texts in wanted)
        for explainer in sorted(set().union(*map(_explainers, rows))):
            names_of_sources[explainer].append(data.name)
    return joined, makers, dict(names_of_sources)


def makers_of(instances: Iterable[Instance]) -> list[Maker]:
    """What rows of `explain` record, once each."""
    makers: dict[Maker, None] = {}
    for instance in instances:
        made_by = instance.made_by or {}
        if isinstance(made_by.get("model"), str):
            revision, operator = (made_by.get(name) and str(made_by[name]) for name in ("revision", "operator"))
            target = None if made_by.get("method") == "attention" else str(made_by.get("target", PREDICTED))
            for name in sorted(_explainers(instance)):
                makers[Maker(name, made_by["model"], revision, _asked(made_by.get("prompt")), operator, target)] = None
    return list(makers)


def _asked(prompt: object) -> str | None:
    return repr((prompt.get("template"), prompt.get("answers"))) if isinstance(prompt, dict) else None


def _is_ours(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return is_written_by_us(Path(source))
    return isinstance(source, list) and all(isinstance(row, dict) and "spanex_format" in row for row in source)


def _joined(
    instances: Sequence[Instance], rows: Sequence[Instance], source: str, skipped: Counter[str]
) -> list[Instance]:
    by_texts = defaultdict(list)
    names: set[str] = set()
    for row in rows:
        by_texts[row.texts].append(row)
        names |= _explainers(row)
    if ANNOTATION in names:
        raise ValueError(f"{source} would pass for the annotations. Rename it, or give its rows an 'explainer'.")
    if not names:
        raise ValueError(f"{source} holds no interactions. Give each row a list under 'interactions'.")
    wanted = {instance.texts for instance in instances}
    if wanted.isdisjoint(by_texts):
        raise ValueError(f"No text in {source} is in the data. Explain the same instances that you evaluate.")
    skipped["explanations_of_other_instances"] += sum(row.texts not in wanted for row in rows)

    joined = []
    for instance in instances:
        same_texts = by_texts.get(instance.texts, [])
        same_texts = [row for row in same_texts if row.prompt_fields == instance.prompt_fields] or same_texts
        same_id = [row for row in same_texts if row.id == instance.id]
        skipped["instances_missing_from_an_explanation_file"] += not same_texts
        for row in dict.fromkeys(map(_content, same_id or same_texts)):
            instance = _added(instance, row, _explainers(row) or names, source)
        joined.append(instance)
    return joined


def _content(row: Instance) -> Instance:
    return Instance(row.premise, row.hypothesis, interactions=row.interactions, explainers=row.explainers)


def _explainers(instance: Instance) -> set[str]:
    return {*instance.explainers, *(each.explainer for each in instance.interactions if each.explainer)}


def _added(instance: Instance, row: Instance, names: set[str], source: str) -> Instance:
    twice = names & _explainers(instance)
    if twice:
        raise ValueError(
            f"{source}: {shown(min(twice))} explains {shown(instance.id or instance.premise)} a second time. "
            "Give each explainer its own name (`spanex explain --name`), and each instance one row."
        )
    explainers = tuple(sorted({*instance.explainers, *names}))
    return replace(instance, interactions=instance.interactions + row.interactions, explainers=explainers)
