"""Every form that `model` may take, checked before any inference and opened one at a time."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import torch

from spanex_common.messages import log, shown
from spanex_dataset.names import label_name
from spanex_metric.core.settings import Settings
from spanex_metric.models.checkpoint import NO_HEAD, Checkpoint, check_has_vocabulary, is_saved_as_classifier
from spanex_metric.models.classifiers import Classifier, FunctionClassifier, TorchClassifier, borrowed, device_of
from spanex_metric.models.forward.tokens import own_copy
from spanex_metric.models.labels import class_names


@dataclass(frozen=True)
class Source:
    """`model` is a Checkpoint, a torch module, or a function. Only a Checkpoint has a revision."""

    name: str
    model: Any
    tokenizer: Any = None
    labels: tuple[str, ...] | None = None
    revision: str | None = None
    labels_given: bool = False

    @property
    def can_mask(self) -> bool:
        return getattr(self.tokenizer, "mask_token_id", None) is not None

    def device(self, default: torch.device) -> str | None:
        """A model that the caller loaded runs where the caller put it."""
        if isinstance(self.model, torch.nn.Module):
            return device_of(self.model).type
        return default.type if isinstance(self.model, Checkpoint) else None

    def check_weights(self) -> None:
        if isinstance(self.model, Checkpoint):
            self.model.load(torch.device("cpu"))

    @contextmanager
    def opened(self, settings: Settings, device: torch.device) -> Iterator[Classifier]:
        if self.tokenizer is None:
            yield FunctionClassifier(self.model)
            return
        if isinstance(self.model, Checkpoint):
            gc.collect()  # Frees the previous model first.
        with borrowed(self.model.load(device) if isinstance(self.model, Checkpoint) else self.model) as model:
            yield TorchClassifier(model, self.tokenizer, settings)


def source_of(model: Any, tokenizer: Any = None, labels: Sequence[str] | str | None = None) -> Source:
    if is_model_with_tokenizer(model):
        model, tokenizer = model
    if isinstance(model, str | os.PathLike):
        checkpoint = Checkpoint.find(os.fspath(model), tokenizer)
        # With the caller's tokenizer, the revision no longer says all that decides the scores.
        revision = checkpoint.revision if tokenizer is None else None
        source = Source(checkpoint.name, checkpoint, checkpoint.tokenizer, revision=revision)
        return _checked(source, checkpoint.config, labels)
    if hasattr(model, "model") and hasattr(model, "tokenizer") and hasattr(model, "task"):
        if model.task not in ("text-classification", "sentiment-analysis", ""):
            raise ValueError(f"The pipeline's task is {shown(model.task)}. Give a text-classification pipeline.")
        model, tokenizer = model.model, model.tokenizer if tokenizer is None else tokenizer
    if isinstance(model, torch.nn.Module):
        config = getattr(model, "config", None)
        name = getattr(config, "name_or_path", None) or type(model).__name__
        if tokenizer is None:
            raise ValueError(f"{name} is a loaded model, so it needs its tokenizer. Pass tokenizer=...")
        _check_head(name, model)
        return _checked(Source(name, model, tokenizer), config, labels)
    if callable(model):
        name = getattr(model, "__name__", type(model).__name__)
        return Source(name, model, labels=class_names(name, None, labels))
    raise ValueError(
        f"The model is {shown(model)}. Give a Hub id, a folder, a loaded model with tokenizer=, a text-classification "
        "pipeline, or a function from text pairs to class probabilities."
    )


def is_model_with_tokenizer(model: Any) -> bool:
    return isinstance(model, tuple) and len(model) == 2 and hasattr(model[1], "model_max_length")


def with_operator(settings: Settings, sources: Sequence[Source]) -> Settings:
    """The settings with the run's one operator, once it is certain that every model can follow them."""
    unmaskable = next((source for source in sources if not source.can_mask), None)
    if unmaskable and (settings.operator == "mask" or settings.protocol == "authors"):
        raise ValueError(f"{unmaskable.name} has no mask token. Use the delete operator, with the text protocol.")
    if settings.precision != "fp32" and any(source.tokenizer is None for source in sources):
        raise ValueError(f"A model that is a function sets its own precision. Leave out {settings.precision}.")
    return replace(settings, operator=settings.operator or ("delete" if unmaskable else "mask"))


def check_gold_labels(source: Source, gold: set[str]) -> None:
    """Labels that the user gave must cover the data's, or a slip would quietly cost the accuracy."""
    if unknown := sorted(gold.difference(map(label_name, source.labels or ()))):
        raise ValueError(
            f"The labels given for {source.name} are {', '.join(source.labels or ())}, but the data has "
            f"{shown(unknown)}. Use the data's names, in the model's order."
        )


def _checked(source: Source, config: Any, labels: Sequence[str] | str | None) -> Source:
    tokenizer = own_copy(source.name, source.tokenizer)
    check_has_vocabulary(source.name, tokenizer)
    if (problem := getattr(config, "problem_type", None)) in ("multi_label_classification", "regression"):
        log.warning("%s is a %s model, but is scored as if it chose one class.", source.name, problem)
    return replace(source, tokenizer=tokenizer, labels=class_names(source.name, config, labels))


def _check_head(name: str, model: Any) -> None:
    """A head added to a checkpoint of another kind has a bias of exactly zero until it is trained."""
    config = getattr(model, "config", None)
    biases = [module.bias for module in model.modules() if isinstance(module, torch.nn.Linear)]
    if biases and getattr(config, "architectures", None) and not is_saved_as_classifier(config):
        if biases[-1] is None:
            log.warning("%s was not saved as a classifier. Unless you have trained it since, its head is random.", name)
        elif not biases[-1].any():
            raise ValueError(f"{name} {NO_HEAD}")
