"""A faster forward pass for BERT and RoBERTa classifiers on the CPU.

Rows lie end to end with no padding, and only the first position of each, which the head reads, goes through the
last layer. It reads the model's own weights and changes nothing in the model.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from spanex_metric.models.forward.dense import dense_layers, is_unaltered
from spanex_metric.models.forward.token_rows import Padded, TokenRow

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# A part of the model. Each family has classes of its own for them, with the same attributes.
Block = Any


class EqualRows(NamedTuple):
    """Rows of one length that lie side by side."""

    rows: int
    length: int


class Packed:
    FAMILIES: tuple[str, ...] = ("Bert", "Roberta", "XLMRoberta", "Camembert")
    PROJECTIONS = ("query", "key", "value")

    @classmethod
    def can_run(cls, model: nn.Module) -> bool:
        return is_unaltered(model, [f"{family}ForSequenceClassification" for family in cls.FAMILIES])

    def __init__(self, model: PreTrainedModel, dtype: torch.dtype, *, onednn: bool) -> None:
        self._model, self._dtype = model, dtype
        self._layers = model.base_model.encoder.layer
        self._heads = model.config.num_attention_heads
        self._is_gelu = model.config.hidden_act == "gelu"
        self._dense = dense_layers(self._layers, dtype, onednn=onednn)

    def __call__(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        alike = [list(group) for _, group in groupby(rows, key=len)]
        runs = [EqualRows(len(group), group[0].length) for group in alike]
        hidden = torch.cat([self._embedded(group) for group in alike])
        *layers, last = self._layers
        for layer in layers:
            hidden = self._output(layer, hidden, self._context(layer.attention.self, hidden, hidden, runs))
        firsts = hidden[[0, *accumulate(row.length for row in rows[:-1])]]
        context = self._context_of_firsts(last.attention.self, firsts, hidden, runs)
        return self._head(self._output(last, firsts, context)[:, None])

    def _embedded(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        ids, segments, _ = Padded.of(rows)
        return torch.flatten(self._model.base_model.embeddings(input_ids=ids, token_type_ids=segments), 0, 1)

    def _output(self, layer: Block, asking: torch.Tensor, context: torch.Tensor) -> torch.Tensor:
        """The rest of a layer, after its attention. Residuals and layer norms stay in fp32."""
        after_attention, widening = layer.attention.output, self._dense[layer.intermediate.dense]
        asking = after_attention.LayerNorm(self._dense[after_attention.dense].plus(context, asking))
        wide = widening.then_gelu(asking) if self._is_gelu else layer.intermediate.intermediate_act_fn(widening(asking))
        return layer.output.LayerNorm(self._dense[layer.output.dense].plus(wide, asking))

    def _context(
        self, attention: Block, asking: torch.Tensor, hidden: torch.Tensor, runs: Sequence[EqualRows]
    ) -> torch.Tensor:
        """Each run attends by itself, so that it needs no mask."""
        to_query, to_key, to_value = (self._dense[getattr(attention, name)] for name in self.PROJECTIONS)
        source, tokens = hidden.to(self._dtype), [run.rows * run.length for run in runs]
        queries = to_query(source).split(tokens) if asking is hidden else to_query(asking).split([n for n, _ in runs])
        contexts = []
        for run, *parts in zip(
            runs, queries, to_key(source).split(tokens), to_value(source).split(tokens), strict=True
        ):
            by_head = [part.view(run.rows, len(part) // run.rows, self._heads, -1) for part in parts]
            contexts.append(self._attended(attention, *by_head).flatten(2).flatten(0, 1))
        return torch.cat(contexts)

    def _context_of_firsts(
        self, attention: Block, firsts: torch.Tensor, hidden: torch.Tensor, runs: Sequence[EqualRows]
    ) -> torch.Tensor:
        """With one query a row, no token needs a key or a value of its own.

        The query goes backwards through the keys' weights, whose bias moves all scores alike. The tokens are then
        averaged, and only their mean is made a value.
        """
        width = hidden.shape[1]
        to_keys, to_values = (each.weight.view(self._heads, -1, width) for each in (attention.key, attention.value))
        queries = torch.einsum("rhd,hdw->rhw", attention.query(firsts).view(len(firsts), self._heads, -1), to_keys)
        queries *= (width / self._heads) ** -0.5
        means = []
        rows, tokens = [run.rows for run in runs], [run.rows * run.length for run in runs]
        for own_queries, own_tokens in zip(queries.split(rows), hidden.split(tokens), strict=True):
            by_row = own_tokens.view(len(own_queries), -1, width)
            means.append((own_queries @ by_row.mT).softmax(dim=2) @ by_row)
        return torch.einsum("rhw,hdw->rhd", torch.cat(means), to_values).flatten(1) + attention.value.bias

    def _attended(self, attention: Block, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        """All four are by row, position and head."""
        query, key, value = (each.transpose(1, 2) for each in (query, key, value))
        return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)

    def _head(self, firsts: torch.Tensor) -> torch.Tensor:
        if type(self._model).__name__.startswith("Bert"):
            firsts = self._model.base_model.pooler(firsts)
        return torch.as_tensor(self._model.classifier(firsts))
