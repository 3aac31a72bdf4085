"""Which of the data's instances each model gets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from spanex_common.messages import check_choice
from spanex_dataset.schema import TASKS, Instance
from spanex_metric.models.model import Model

ALL = "all"


class Shares(NamedTuple):
    instances: list[Instance]  # Those that any model gets.
    positions: Mapping[str, set[int]]  # Among them, each model's.
    models: list[Model]  # With a note on each that gets one task alone.
    skipped: Counter[str]


def shares_of(instances: Sequence[Instance], models: Sequence[Model], task: str | None, limit: int | None) -> Shares:
    """The `task` holds for all. Without one, where the data has SNLI and FEVER, a checkpoint gets only its own."""
    tasks = [instance.likely_task for instance in instances]
    chosen = None if task is None else str(task).strip().casefold()
    check_choice("task", chosen or ALL, [*sorted(filter(None, set(tasks))), ALL])
    has_both = set(TASKS) <= set(tasks)

    numbers, of_any_task, noted = {}, set(), []
    for model in models:
        if chosen not in (None, ALL):
            own = [number for number, each in enumerate(tasks) if each == chosen]
        elif chosen is None and has_both and model.task:
            own = [number for number, each in enumerate(tasks) if each == model.task or each not in TASKS]
            note = (
                f"{model.name} is a checkpoint for {model.task}, so it gets that task's instances alone "
                f"({len(own):,} of {len(tasks):,}). --task chooses for all models, and --task all gives both."
            )
            model = replace(model, notes=(*model.notes, note))
        else:
            own = list(range(len(tasks)))
        numbers[model.name] = own[:limit]
        of_any_task.update(own)
        noted.append(model)

    taken = sorted(set().union(*numbers.values()))
    place = {number: position for position, number in enumerate(taken)}
    positions = {name: {place[number] for number in own} for name, own in numbers.items()}
    skipped = Counter(
        instances_of_another_task=len(tasks) - len(of_any_task), instances_past_the_limit=len(of_any_task) - len(taken)
    )
    return Shares([instances[number] for number in taken], positions, noted, skipped)
