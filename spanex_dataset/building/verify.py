"""Check what the reader assumes of the source files, since it was written without seeing them."""

import hashlib
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from spanex_common.messages import check_choice, shown
from spanex_dataset.names import split_name
from spanex_dataset.schema import DANGLERS, LABELS, LEVELS, TASKS, TYPES, Instance, Interaction

_EXPECTED_HYPERNYM = {"entailment": "hypernym_p2_p1", "neutral": "hypernym_p1_p2"}
_OPPOSITE = {"hypernym_p1_p2": "hypernym_p2_p1", "hypernym_p2_p1": "hypernym_p1_p2"}
_CLEAR_EXCESS = 2.5  # Standard deviations of a fair coin; about one chance in 160.


def completed(instance: Instance, task: str | None) -> Instance:
    """The instance with its task and id, if it fits the dataset's features."""
    if instance.hypothesis is None:
        raise ValueError("there is no hypothesis. The dataset holds pairs of texts")
    if instance.label is not None:
        check_choice("label", instance.label, LABELS)
    split = "test" if split_name(instance.split or "") == "validation" else instance.split
    if split is not None:
        check_choice("split", split, ("train", "validation", "test"))
    if task and instance.task not in (task, "snli", None):  # NLI label names alone do not make a row SNLI's.
        raise ValueError(f"this is a {instance.task} row, but the task is {task}. Leave out --task")
    task = task or instance.task or (instance.label and "snli")
    if task not in TASKS:
        raise ValueError(f"the task is {shown(task)}. Give --task snli or --task fever")
    for interaction in instance.interactions:
        _check_interaction(interaction)
    identifier = instance.id or hashlib.md5("".join(instance.texts).encode(), usedforsecurity=False).hexdigest()
    return replace(instance, task=task, id=identifier, split=split)


def check_types(instances: Sequence[Instance], first_places: Mapping[str | None, str], mapped: Iterable[str]) -> None:
    """Stop on types that are not SpanEx's. `first_places` says where each such type was first seen."""
    found: Counter[tuple[str, str | None]] = Counter()
    for instance in instances:
        found.update((str(each.source_type), each.type) for each in instance.interactions)
    spellings = sorted({spelling for spelling, _ in found})
    unused = sorted(set(mapped).difference(spellings))
    if unused:
        raise ValueError(
            f"--type-map names {shown(unused[0])}, but the source spells its types {shown(spellings, 400)}."
        )
    if not first_places:
        return
    lines = [
        f"  {shown(spelling)} ({count:,}): {kind if kind in TYPES else f'unknown, first in {first_places[kind]}'}"
        for (spelling, kind), count in found.most_common(40)
    ]
    options = _type_map_options({str(kind): "TYPE" for kind in list(first_places)[:40]})
    raise ValueError(
        "\n".join(["Some interaction types are unknown. The source has:", *lines])
        + f"\nSay what they mean with {options}, where TYPE is one of: {', '.join(TYPES)}."
    )


def check_direction(instances: Sequence[Instance], settled: Mapping[str, str]) -> list[str]:
    """The general span should mostly be in Part 2 under entailment, and in Part 1 under neutral. Returns any doubts."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for instance in instances:
        for each in instance.interactions:
            if instance.label in _EXPECTED_HYPERNYM and each.type in _OPPOSITE:
                counts[instance.label, str(each.source_type), each.type] += 1
    against = sum(count for (label, _, kind), count in counts.items() if kind != _EXPECTED_HYPERNYM[label])
    total = counts.total()
    if 2 * against <= total:
        return []
    found = "; ".join(
        f"{count:,} {shown(spelling)}, read as {kind}, under {label}"
        for (label, spelling, kind), count in sorted(counts.items())
    )
    read_as = {spelling: kind for _, spelling, kind in sorted(counts) if kind}
    problem = (
        f"{against:,} of {total:,} hypernyms point against their labels: hypernym_p2_p1 should prevail under "
        f"entailment and hypernym_p1_p2 under neutral. Found {found}."
    )
    if 2 * against - total < _CLEAR_EXCESS * total**0.5 or read_as.keys() <= settled.keys():
        return [problem]
    swapped = {spelling: _OPPOSITE[kind] for spelling, kind in read_as.items()}
    raise ValueError(
        f"{problem}\nTo swap the directions: {_type_map_options(swapped)}\nTo keep them: {_type_map_options(read_as)}"
    )


def _check_interaction(interaction: Interaction) -> None:
    if interaction.type is None:
        raise ValueError(f"an interaction has no type. Give it one of: {', '.join(TYPES)}")
    check_choice("level", interaction.level, LEVELS)
    if not isinstance(interaction.annotator, int):
        raise ValueError(f"an annotator is {shown(interaction.annotator)}. Number the annotators 0, 1, 2, ...")
    if interaction.explainer is not None or interaction.score is not None:
        raise ValueError("an interaction has an explainer or a score. The dataset holds annotations only")
    if interaction.type in TYPES and interaction.type not in DANGLERS and not all(interaction.spans):
        raise ValueError(f"a {interaction.type} has a span in one part only. Add the other, or make it a dangler")


def _type_map_options(mapping: Mapping[str, str]) -> str:
    return " ".join(f"--type-map {shlex.quote(f'{spelling}={kind}')}" for spelling, kind in mapping.items())
