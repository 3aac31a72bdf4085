"""A classifier inside another library's wrapper, which may prepare the text in its own way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch

from spanex_metric.models.forward.borrowing import borrowed, own_attention
from spanex_metric.models.forward.quiet import quietly
from spanex_metric.models.forward.tokens import own_copy
from spanex_metric.models.kinds import function, loaded
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model
from spanex_metric.models.texts import TextRow
from spanex_metric.models.token_classifier import PROBES, Head
from spanex_metric.models.weights import device_of, own_precision, placement

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

_EXACT, _ROUGH = 1e-4, 0.03  # In probability, for weights in fp32 and for others.

Logits = Callable[[Sequence[TextRow]], np.ndarray]


def of(
    module: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, labels: Labels | None, head: Head, own_logits: Logits
) -> Model | None:
    """The module itself is scored if it gives what the wrapper does. If not, the wrapper is asked, as a function is."""
    inner = loaded.recognise(module, tokenizer, labels, head)

    def ask(pairs: Sequence[TextRow]) -> np.ndarray:
        with borrowed(module, device_of(module)), own_attention(module), quietly():
            return _as_probabilities(np.reshape(own_logits(pairs), (len(pairs), -1)), head)

    probes = [(each.premise, each.hypothesis) for each in PROBES[:2]]
    direct = _as_probabilities(_direct_logits(module, tokenizer, probes, head), head)
    tolerance = _ROUGH if own_precision(module) else _EXACT
    if inner is None or np.allclose(ask(probes), direct, rtol=0, atol=tolerance, equal_nan=True):
        return inner
    note = (
        f"The wrapper round {inner.name} prepares its text in its own way, so it is asked itself, with words deleted."
    )
    asked = function.of(ask, None, are_independent=head.is_multi_label and direct.shape[1] > 1)
    return replace(
        asked, name=inner.name, labels=inner.labels, notes=(*inner.notes, note), device_name=lambda _: placement(module)
    )


def _direct_logits(
    module: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, pairs: Sequence[TextRow], head: Head
) -> np.ndarray:
    tokenizer, found = own_copy("the model", tokenizer), []
    with borrowed(module, device_of(module)), own_attention(module), quietly():
        for pair in pairs:
            inputs = tokenizer(*pair, truncation=True, max_length=head.max_length, return_tensors="pt")
            found.append(module(**inputs.to(device_of(module))).logits[0].float().cpu().numpy())
    return np.stack(found)


def _as_probabilities(logits: np.ndarray, head: Head) -> np.ndarray:
    tensor = torch.tensor(logits, dtype=torch.float64)
    return (tensor.sigmoid() if head.is_multi_label or logits.shape[1] == 1 else tensor.softmax(dim=1)).numpy()
