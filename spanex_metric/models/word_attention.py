"""A torch module's attention, from word to word."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import torch

from spanex_metric.core.classifier import NO_ATTENTION
from spanex_metric.models.forward.stock import Stock
from spanex_metric.models.forward.token_rows import EncodedTokens, TokenRow

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def word_attention(stock: Stock, encoded: EncodedTokens, layer: int, head: int | None) -> np.ndarray:
    """The mean attention from each visible word's tokens to each visible word's tokens."""
    layers = _attention_layers(stock, encoded.intact)
    heads = layers[_checked_index("layer", layer, len(layers))][0].float().cpu().numpy()
    weights = heads.mean(axis=0) if head is None else heads[_checked_index("head", head, len(heads))]

    shares = np.zeros((len(encoded.visible), encoded.intact.length))
    for line, word in enumerate(sorted(encoded.visible)):
        shares[line] = [word in own for own in encoded.token_words]
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
    return np.asarray(shares @ weights @ shares.T)


def _attention_layers(stock: Stock, row: TokenRow) -> Sequence[torch.Tensor]:
    no_attention = ValueError(f"{type(stock.model).__name__} {NO_ATTENTION}")
    with _giving_attention(stock.model):
        try:
            output = stock.output([row], output_attentions=True)
        except TypeError:
            raise no_attention from None
    layers = getattr(output, "encoder_attentions", None) or getattr(output, "attentions", None)
    square = (row.length, row.length)
    if not layers or any(layer is None or layer.shape[-2:] != square for layer in layers):
        raise no_attention
    return list(layers)


@contextmanager
def _giving_attention(model: PreTrainedModel) -> Iterator[None]:
    """Fused attention never forms the weights, so switch to the plain kind for a while."""
    before = getattr(getattr(model, "config", None), "_attn_implementation", "eager")
    try:
        if before != "eager":
            model.set_attn_implementation("eager")
        yield
    finally:
        if before != "eager":
            model.set_attn_implementation(before)


def _checked_index(what: str, index: int, count: int) -> int:
    if not -count <= index < count:
        raise ValueError(
            f"There is no {what} {index}: the model has {count}. Give 0 to {count - 1}, or -1 for the last."
        )
    return index
