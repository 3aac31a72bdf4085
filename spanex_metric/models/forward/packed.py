"""A faster forward pass for BERT and RoBERTa classifiers on the CPU.

Rows lie end to end with no padding, and only the first position of each, which the head reads, goes through the
last layer. It reads the model's own weights and changes nothing in the model.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any

import torch
from torch import nn
from torch.nn import functional

from spanex_metric.models.forward.token_rows import TokenRow

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_FAMILIES = ("Bert", "Roberta", "XLMRoberta", "Camembert")

# A part of the model. Each family has classes of its own for them, with the same attributes.
Block = Any


def can_pack(model: nn.Module) -> bool:
    """Only an unaltered model qualifies: packing would bypass a subclass's, an adapter's or a hook's work."""
    return type(model).__name__.removesuffix("ForSequenceClassification") in _FAMILIES and all(
        type(module).__module__.startswith(("transformers.", "torch.nn."))
        and not (module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))
        for module in model.modules()
    )


class Packed:
    def __init__(self, model: PreTrainedModel, dtype: torch.dtype = torch.float32) -> None:
        self._model, self._dtype = model, dtype
        self._layers = model.base_model.encoder.layer
        self._heads = model.config.num_attention_heads
        self._is_gelu = model.config.hidden_act == "gelu"
        linears = [module for module in self._layers.modules() if isinstance(module, nn.Linear)]
        self._weights = {linear: (linear.weight.to(dtype), linear.bias.to(dtype)) for linear in linears}

    def __call__(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        runs = [list(run) for _, run in groupby(rows, key=lambda row: len(row.ids))]
        shapes = [(len(run), len(run[0].ids)) for run in runs]
        hidden = torch.cat([self._embedded(run) for run in runs])
        for layer in self._layers[:-1]:
            hidden = self._layer(layer, hidden, hidden, shapes)
        firsts = [0, *accumulate(len(row.ids) for row in rows[:-1])]
        pooled = self._layer(self._layers[-1], hidden[firsts], hidden, shapes)[:, None]
        if type(self._model).__name__.startswith("Bert"):
            pooled = self._model.base_model.pooler(pooled)
        return torch.as_tensor(self._model.classifier(pooled))

    def _embedded(self, run: Sequence[TokenRow]) -> torch.Tensor:
        ids = torch.tensor([row.ids for row in run])
        segments = None if run[0].segments is None else torch.tensor([row.segments for row in run])
        return torch.flatten(self._model.base_model.embeddings(input_ids=ids, token_type_ids=segments), 0, 1)

    def _layer(
        self, layer: Block, asking: torch.Tensor, hidden: torch.Tensor, shapes: list[tuple[int, int]]
    ) -> torch.Tensor:
        """The layer's output at the positions `asking`. Residuals and layer norms stay in fp32."""
        attention, source = layer.attention.self, hidden.to(self._dtype)
        queries = self._linear(attention.query, source if asking is hidden else asking)
        context = self._attend(
            queries, self._linear(attention.key, source), self._linear(attention.value, source), shapes
        )
        asking = self._add_and_normalise(layer.attention.output, context, asking)
        wide = self._linear(layer.intermediate.dense, asking)
        wide = torch.ops.aten.gelu_(wide) if self._is_gelu else layer.intermediate.intermediate_act_fn(wide)
        return self._add_and_normalise(layer.output, wide, asking)

    def _attend(
        self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, shapes: list[tuple[int, int]]
    ) -> torch.Tensor:
        """Each run of equally long rows is one call, with no mask."""
        tokens = [count * length for count, length in shapes]
        asked = tokens if len(queries) == len(keys) else [count for count, _ in shapes]
        width = keys.shape[1]
        contexts = []
        for (count, _), *run in zip(
            shapes, queries.split(asked), keys.split(tokens), values.split(tokens), strict=True
        ):
            query, key, value = (
                each.view(count, -1, self._heads, width // self._heads).transpose(1, 2) for each in run
            )
            contexts.append(
                functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).reshape(-1, width)
            )
        return torch.cat(contexts)

    def _add_and_normalise(self, block: Block, inputs: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
        return block.LayerNorm(self._linear(block.dense, inputs).float().add_(residual))

    def _linear(self, linear: nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
        return functional.linear(inputs.to(self._dtype), *self._weights[linear])
