"""What the rest of the package knows of a model, whatever its kind."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import torch

from spanex_metric.core.classifier import Classifier
from spanex_metric.core.operators import OPERATORS, other_operator
from spanex_metric.core.settings import Settings
from spanex_metric.models.labels import check_class_count

NO_ATTENTION = "gives no attention weights between its input tokens. Use the occlusion method instead."


@dataclass(frozen=True)
class Model:
    """A model that has been checked but not yet opened, so that a run holds one model's weights at a time."""

    name: str
    # Both take the process's device. A model that the caller loaded stays where the caller put it.
    open: Callable[[Settings, torch.device], AbstractContextManager[Classifier]]
    device_name: Callable[[torch.device], str | None]
    labels: tuple[str, ...] | None = None
    labels_given: bool = False
    # Stands for all that decides the model's answers. Without one, its work cannot be resumed.
    revision: str | None = None
    can_mask: bool = False
    can_attend: bool = False
    can_set_precision: bool = False
    # Raises now whatever opening the model would.
    check_weights: Callable[[], object] = lambda: None

    def class_name(self, index: int, classes: int) -> str:
        """The name of one of the `classes` that the model turned out to have."""
        if self.labels is None:
            return f"LABEL_{index}"
        check_class_count(self.name, self.labels, classes)
        return self.labels[index]


def with_operator(settings: Settings, models: Sequence[Model]) -> Settings:
    """The settings with the run's one operator, once it is certain that every model can follow them."""
    unmaskable = [model.name for model in models if not model.can_mask]
    possible = [name for name, operator in OPERATORS.items() if not (unmaskable and operator.needs_mask)]
    operator = settings.operator or ("mask" if settings.protocol == "authors" else possible[0])
    if operator not in possible:
        raise ValueError(f"{unmaskable[0]} has no mask token. Use the delete operator, with the text protocol.")
    for model in models:
        if settings.precision != "fp32" and not model.can_set_precision:
            raise ValueError(f"The model {model.name} sets its own precision. Leave out {settings.precision}.")
    return replace(settings, operator=operator)


def for_cross_check(settings: Settings, models: Sequence[Model]) -> Settings:
    """The settings under the other operator. No verdict rests on the bounds, so they are not searched again."""
    if settings.baselines != "all" and not settings.synergy:
        raise ValueError("A cross-check compares verdicts, and this run has none. Add baselines='all' or synergy=True.")
    if settings.protocol == "authors":
        raise ValueError("A cross-check needs both operators, but the authors' protocol only masks. Drop one of them.")
    for model in models:
        if not model.can_mask:
            raise ValueError(f"A cross-check needs both operators, but {model.name} has no mask token. Leave it out.")
    return replace(settings, operator=other_operator(settings.chosen_operator.name), bounds=None)
