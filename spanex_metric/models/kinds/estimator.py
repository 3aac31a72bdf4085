"""An object with `predict_proba` on plain strings, as in scikit-learn and SetFit; or that method itself."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

from spanex_metric.core.settings import Settings
from spanex_metric.models.forward.borrowing import borrowed
from spanex_metric.models.kinds.function import FunctionClassifier
from spanex_metric.models.labels import Labels, class_names, own_class_names
from spanex_metric.models.model import Model
from spanex_metric.models.texts import TextRow
from spanex_metric.models.weights import device_of

_PROBE = "A dog sleeps."
_STRING_NAMES = {"texts", "text", "strings", "sentences", "documents", "docs", "X"}


def recognise(given: object, tokenizer: object, labels: Labels | None) -> Model | None:
    owner: Any = given.__self__ if inspect.ismethod(given) and given.__name__ == "predict_proba" else given
    if not hasattr(owner, "predict_proba") or tokenizer is not None:
        return None
    name = type(owner).__name__

    def unchanged() -> AbstractContextManager[None]:
        return borrowed(owner, device_of(owner)) if isinstance(owner, torch.nn.Module) else nullcontext()

    with unchanged():
        takes_strings = _accepts(owner.predict_proba, _PROBE)
        may_take_pairs = callable(given) and not _classes(owner) and _accepts(owner.predict_proba, (_PROBE, _PROBE))
    if callable(given) and not takes_strings:
        return None  # It is a function like any other.
    if may_take_pairs and not _STRING_NAMES.intersection(inspect.signature(owner.predict_proba).parameters):
        raise ValueError(
            f"{name}.predict_proba takes both plain strings and (premise, hypothesis) tuples. For strings, pass the "
            f"{name} itself. For tuples, pass lambda pairs: model.predict_proba(pairs)."
        )
    if not takes_strings:
        raise ValueError(
            f"{name}.predict_proba does not take a list of strings. Put its vectoriser in a fitted Pipeline, or pass a "
            "function from text pairs to class probabilities."
        )

    def on_pairs(pairs: Sequence[TextRow]) -> object:
        return owner.predict_proba([first if second is None else f"{first} {second}" for first, second in pairs])

    @contextmanager
    def opened(settings: Settings, _: torch.device) -> Iterator[FunctionClassifier]:
        with unchanged():
            yield FunctionClassifier(on_pairs, settings, are_independent=_is_multi_label(owner))

    return Model(
        name,
        opened,
        device_name=lambda _: None,
        labels=class_names(name, None, labels) or own_class_names(_classes(owner)),
        note_on_pairs=f"{name} is given each pair as one string, with a space between the texts.",
    )


def _accepts(method: Callable[[list[object]], object], item: object) -> bool:
    try:
        method([item])
    except Exception:  # Whatever it wants, it is not this.
        return False
    return True


def _classes(owner: object) -> list[str]:
    """scikit-learn's, SetFit's, or those of SetFit's head."""
    for holder, attribute in ((owner, "classes_"), (owner, "labels"), (getattr(owner, "model_head", None), "classes_")):
        names = getattr(holder, attribute, None)
        if names is not None:
            return list(map(str, names))
    return []


def _is_multi_label(owner: object) -> bool:
    steps = getattr(owner, "steps", None)
    last = steps[-1][1] if steps else owner
    return bool(getattr(last, "multilabel_", False) or getattr(owner, "multi_target_strategy", None))
