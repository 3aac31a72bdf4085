"""A text-classification pipeline, which is scored as the model inside it."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from spanex_common.messages import shown
from spanex_metric.models.forward.tokens import own_copy
from spanex_metric.models.kinds import loaded, wrapped
from spanex_metric.models.kinds.token_model import NEEDS_A_PROMPT, head_of
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model
from spanex_metric.models.texts import TextRow
from spanex_metric.models.token_classifier import Head

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

Pipeline = Any  # Importing transformers' pipelines takes seconds.


def is_pipeline(given: object) -> TypeGuard[Pipeline]:
    return hasattr(given, "model") and hasattr(given, "tokenizer") and hasattr(given, "task")


def options_of(pipeline: Pipeline) -> dict[str, Any]:
    """Those that it was made with."""
    return {**getattr(pipeline, "_preprocess_params", {}), **getattr(pipeline, "_postprocess_params", {})}


def recognise(given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None) -> Model | None:
    if not is_pipeline(given):
        return None
    name, options = loaded.name_of(given.model), options_of(given)
    if loaded.is_language_model(given.model):
        raise ValueError(f"{name} {NEEDS_A_PROMPT}")
    if given.task not in ("text-classification", "sentiment-analysis", ""):
        raise ValueError(f"The pipeline's task is {shown(given.task)}. Give one for text or zero-shot classification.")
    function = getattr(options.get("function_to_apply"), "value", None)
    is_multi_label = (
        function == "sigmoid"
        if function in ("sigmoid", "softmax")
        else head_of(name, given.model.config).is_multi_label
    )
    limit = options.get("max_length") if options.get("truncation", True) else None
    head = Head(is_multi_label, limit, truncates=bool(limit or options.get("truncation")))
    if tokenizer is not None:  # The caller overrules the pipeline's own way.
        return loaded.recognise(given.model, tokenizer, labels, head)
    own = copy.copy(given)
    own.tokenizer = own_copy(name, given.tokenizer)

    def own_logits(pairs: Sequence[TextRow]) -> np.ndarray:
        found = []
        for first, second in pairs:
            inputs = own.preprocess(
                first if second is None else {"text": first, "text_pair": second}, **own._preprocess_params
            )
            found.append(own.forward(inputs, **own._forward_params)["logits"][0].float().numpy())
        return np.stack(found)

    return wrapped.of(given.model, given.tokenizer, labels, head, own_logits)
