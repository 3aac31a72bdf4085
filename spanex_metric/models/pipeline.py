"""A text-classification pipeline, which is scored as the model inside it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spanex_common.messages import shown
from spanex_metric.models import loaded
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def recognise(given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None) -> Model | None:
    if not (hasattr(given, "model") and hasattr(given, "tokenizer") and hasattr(given, "task")):
        return None
    if given.task not in ("text-classification", "sentiment-analysis", ""):
        raise ValueError(f"The pipeline's task is {shown(given.task)}. Give a text-classification pipeline.")
    return loaded.recognise(given.model, given.tokenizer if tokenizer is None else tokenizer, labels)
