"""What the rest of the package knows of a model, whatever its kind."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from spanex_common.arguments import Json
from spanex_common.messages import located, log, shown
from spanex_dataset.schema import Instance
from spanex_metric.core.classifier import Classifier
from spanex_metric.core.operators import OPERATORS, other_operator
from spanex_metric.core.settings import Settings
from spanex_metric.core.target import GOLD, PREDICTED, class_index
from spanex_metric.models.labels import check_class_count
from spanex_metric.models.memory import Memory

if TYPE_CHECKING:
    import torch  # Takes seconds, and a saved result needs none of it.


@dataclass(frozen=True)
class Model:
    """A model that has been checked but not yet opened, so that a run holds one model's weights at a time."""

    name: str
    # Both take the process's device. A model that the caller loaded stays where the caller put it.
    open: Callable[[Settings, torch.device], AbstractContextManager[Classifier]]
    device_name: Callable[[torch.device], str | None]
    former_name: str | None = None  # Its own, where a run gives it another.
    labels: tuple[str, ...] | None = None
    labels_given: bool = False
    task: str | None = None  # The one that it is known to be trained for.
    # Stands for all that decides the model's answers. Without one, its work cannot be resumed.
    revision: str | None = None
    latest_revision: Callable[[], str] | None = None  # A folder's weights may be replaced before they are loaded.
    can_mask: bool = False  # With a mask token of its own.
    # Raises if `mask_with` cannot stand in for its words.
    check_stand_in: Callable[[str], object] = lambda text: None
    takes_tokens: bool = False
    can_attend: bool = False
    has_gradients: bool = False
    can_reply: bool = False
    can_set_precision: bool = False
    # From the precision asked for to the one that its weights have, unless they are in fp32.
    own_precision: Callable[[str], str | None] = lambda asked: None
    text_count: int | None = None  # If it takes only single texts, or only pairs.
    prompt: Json | None = None  # With `template` and `answers`. It is part of the model's identity.
    check_instance: Callable[[Instance], object] = lambda instance: None  # Raises if it cannot take it.
    # With one, its single answers are kept for resuming, and not whole chunks.
    memory: Memory | None = None
    notes: tuple[str, ...] = ()
    note_on_pairs: str | None = None
    # Raises now whatever opening the model would.
    check_weights: Callable[[], object] = lambda: None

    def renamed(self, name: str) -> Model:
        return replace(self, name=name, former_name=self.name)

    def class_names(self, classes: int) -> Sequence[str]:
        """For as many `classes` as the model turned out to have."""
        if self.labels is None:
            return [f"LABEL_{index}" for index in range(classes)]
        check_class_count(self.name, self.labels, classes)
        return self.labels

    def precision(self, settings: Settings) -> str:
        return self.own_precision(settings.precision) or settings.precision

    def check_target(self, target: str, instances: Sequence[Instance]) -> None:
        gold = {instance.label for instance in instances if instance.label}
        for name in sorted(gold if target == GOLD else {target} - {PREDICTED}):
            if class_index(self.labels, name) is None:
                known = f"has the classes {', '.join(self.labels)}" if self.labels else "does not name its classes"
                raise ValueError(
                    f"The target is {shown(name)}, but {self.name} {known}. "
                    "Name them with --labels, or give another --target."
                )

    def given(self, instances: Sequence[Instance]) -> Model:
        """The model, once it is certain that it takes these instances, with all its notes on them."""
        counts = {len(instance.texts) for instance in instances}
        if self.text_count == 1 and 2 in counts:
            raise ValueError(
                f"The data has pairs, but the template of {self.name} has no place for {{hypothesis}}. "
                "Give single texts; or, for a language model, a prompt with {premise} and {hypothesis}."
            )
        if self.text_count == 2 and 1 in counts:
            raise ValueError(
                f"The template of {self.name} has {{hypothesis}}, but the data has single texts. Use one with {{text}}."
            )
        for instance in sorted(instances, key=lambda each: each.row):
            with located(f"The instance {shown(instance.premise)} (row {instance.row}, counted from 0)"):
                self.check_instance(instance)
        notes = (*self.notes, self.note_on_pairs) if self.note_on_pairs and 2 in counts else self.notes
        for note in notes:
            log.warning("%s", note)
        return replace(self, notes=notes)


def with_operator(settings: Settings, models: Sequence[Model]) -> Settings:
    """The settings with the run's one operator, once it is certain that every model can follow them."""
    unmaskable = _unmaskable(settings, models)
    possible = [name for name, operator in OPERATORS.items() if not (unmaskable and operator.needs_mask)]
    operator = settings.operator or ("mask" if settings.protocol == "authors" else possible[0])
    if operator not in possible:
        raise ValueError(
            f"{unmaskable[0]} has no mask token. Name a stand-in, as with --mask-with _, "
            "or use the delete operator, with the text protocol."
        )
    if settings.mask_with is not None and not (OPERATORS[operator].needs_mask or settings.cross_check):
        raise ValueError(f"mask_with means nothing to the {operator} operator. Drop one of them.")
    for model in models:
        if settings.mask_with is not None:
            with located(model.name):
                model.check_stand_in(settings.mask_with)
        if settings.protocol == "authors" and not model.takes_tokens:
            raise ValueError(f"The authors' protocol masks tokens, and {model.name} takes text. Use the text protocol.")
        if settings.precision != "fp32" and not model.can_set_precision:
            raise ValueError(f"The model {model.name} sets its own precision. Leave out {settings.precision}.")
    return replace(settings, operator=operator)


def for_cross_check(settings: Settings, models: Sequence[Model]) -> Settings:
    """The settings under the other operator. No verdict rests on the bounds, so they are not searched again."""
    if settings.baselines != "all" and not settings.synergy:
        raise ValueError("A cross-check compares verdicts, and this run has none. Add baselines='all' or synergy=True.")
    if settings.protocol == "authors":
        raise ValueError("A cross-check needs both operators, but the authors' protocol only masks. Drop one of them.")
    unmaskable = _unmaskable(settings, models)
    if unmaskable:
        raise ValueError(
            f"A cross-check needs both operators, but {unmaskable[0]} has no mask token. "
            "Name a stand-in, as with --mask-with _, or leave it out."
        )
    return replace(settings, operator=other_operator(str(settings.operator)), bounds=None)


def _unmaskable(settings: Settings, models: Sequence[Model]) -> list[str]:
    return [model.name for model in models if not model.can_mask and settings.mask_with is None]
