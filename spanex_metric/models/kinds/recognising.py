"""The kinds of model, and the forms in which a user gives one or several."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from spanex_common.arguments import PathLike, one_or_several
from spanex_common.messages import shown
from spanex_metric.models.kinds import (
    checkpoint,
    cross_encoder,
    estimator,
    function,
    language_model,
    loaded,
    pipeline,
    zero_shot,
)
from spanex_metric.models.kinds.source_file import resolved
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model
from spanex_metric.models.paper import MODEL_SETS
from spanex_metric.models.prompt import Prompted

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


class Kind(NamedTuple):
    """`recognise` takes what was given, the tokenizer and the labels, and returns None for another kind."""

    description: str
    recognise: Callable[[object, PreTrainedTokenizerBase | None, Labels | None], Model | None]


# Tried in order: pipelines and modules can be called too, so functions come last.
KINDS = (
    Kind("a Hub id, a folder", checkpoint.recognise),
    Kind("a Prompted language model", language_model.recognise),
    Kind("a zero-shot pipeline", zero_shot.recognise),
    Kind("a text-classification pipeline", pipeline.recognise),
    Kind("a CrossEncoder", cross_encoder.recognise),
    Kind("an object with predict_proba", estimator.recognise),
    Kind("a loaded model with tokenizer=", loaded.recognise),
    Kind("a function from text pairs to class probabilities", function.recognise),
)


def model_of(given: object, tokenizer: PreTrainedTokenizerBase | None = None, labels: Labels | None = None) -> Model:
    if isinstance(given, tuple) and _is_model_with_tokenizer(given):
        given, tokenizer = given
    for kind in KINDS:
        model = kind.recognise(given, tokenizer, labels)
        if model is not None:
            return replace(model, labels_given=labels is not None)
    *others, last = (kind.description for kind in KINDS)
    raise ValueError(f"The model is {shown(given)}. Give {', '.join(others)}, or {last}.")


def with_prompt(models: Sequence[object], prompt: PathLike | None) -> list[object]:
    """The language models among them get the prompt, and classifiers stay as they are."""
    if prompt is None:
        return list(models)
    found = []
    for given in models:
        model, tokenizer = given if isinstance(given, tuple) and _is_model_with_tokenizer(given) else (given, None)
        found.append(Prompted(model, prompt, tokenizer=tokenizer) if language_model.is_language_model(model) else given)
    if all(map(operator.is_, found, models)):
        raise ValueError(
            f"The prompt is {shown(prompt)}, but no model is a language model that lacks one. Leave it out."
        )
    return found


def named_models(models: object) -> dict[str, object]:
    """One model, several, or a mapping of them, under the names that the results will use."""
    if isinstance(models, Mapping) and models:
        return {name: resolved(model) for name, model in models.items()}
    named: dict[str, object] = {}
    for given in _listed(models):
        for model in _members(given):
            source = model._model if isinstance(model, Prompted) else model
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else f"model_{len(named) + 1}"
            if name in named:
                raise ValueError(f"The model {name} is given twice. Name each one once, or give a dict with two names.")
            named[name] = resolved(model)
    if not named:
        raise ValueError("No model is given. Name at least one.")
    return named


def _listed(models: object) -> list[object]:
    if isinstance(models, Mapping):
        return list(models)
    is_one = callable(models) or _is_model_with_tokenizer(models)  # Some modules can be iterated.
    return [models] if is_one else one_or_several(models)


def _members(given: object) -> list[object]:
    if not (isinstance(given, str) and given.startswith("paper:")):
        return [given]
    if given not in MODEL_SETS:
        raise ValueError(f"Unknown model set {shown(given)}. Choose from: {', '.join(MODEL_SETS)}.")
    return list(MODEL_SETS[given])


def _is_model_with_tokenizer(given: object) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and hasattr(given[1], "model_max_length")
