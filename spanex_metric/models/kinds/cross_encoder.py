"""A `CrossEncoder` of sentence-transformers, which is scored as the classifier inside it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from spanex_metric.models.kinds import loaded, wrapped
from spanex_metric.models.kinds.token_model import head_of
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model
from spanex_metric.models.texts import TextRow
from spanex_metric.models.token_classifier import Head

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def recognise(given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None) -> Model | None:
    if not any(kind.__name__ == "CrossEncoder" for kind in type(given).__mro__) or not hasattr(given, "activation_fn"):
        return None
    encoder: Any = given
    activation = encoder.activation_fn
    stages = [child for child in encoder.children() if child is not activation]
    is_plain = len(stages) == 1 and not getattr(encoder, "default_prompt_name", None)
    if not (is_plain and isinstance(activation, torch.nn.Identity | torch.nn.Sigmoid | torch.nn.Softmax)):
        raise ValueError(
            "This CrossEncoder has a prompt, further modules or an activation of its own. Pass a function that gives "
            "its probabilities, such as lambda pairs: encoder.predict(pairs, apply_softmax=True)."
        )
    is_multi_label = isinstance(activation, torch.nn.Sigmoid)
    if isinstance(activation, torch.nn.Identity):  # It gives raw outputs, so only the config says what they are.
        is_multi_label = head_of(loaded.name_of(encoder.model), encoder.model.config).is_multi_label
    options = getattr(stages[0], "processing_kwargs", {})
    limit = {**options.get("common", {}), **options.get("text", {})}.get("max_length")
    head = Head(is_multi_label, limit or encoder.tokenizer.model_max_length)

    def own_logits(pairs: Sequence[TextRow]) -> np.ndarray:
        inputs = [(first, second or "") for first, second in pairs]
        return np.asarray(
            encoder.predict(inputs, batch_size=1, activation_fn=torch.nn.Identity(), show_progress_bar=False)
        )

    return wrapped.of(encoder.model, encoder.tokenizer if tokenizer is None else tokenizer, labels, head, own_logits)
