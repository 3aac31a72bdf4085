"""The packed forward pass for DeBERTa v2 and v3, whose attention also scores how far apart two tokens are.

The stock pass projects the whole table of distances in every layer, for every batch. Here it is projected once, and
rows are compared with only the part of it that their length can reach.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from spanex_metric.models.forward.packed import Block, EqualRows, Packed

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_TERMS = 3  # Of a score: content to content, content to distance, and distance to content.


class Distances(NamedTuple):
    """One layer's projections of the table, by head, width and distance. They are scaled as the scores are."""

    keys: torch.Tensor
    queries: torch.Tensor


class PackedDeberta(Packed):
    FAMILIES = ("DebertaV2",)
    PROJECTIONS = ("query_proj", "key_proj", "value_proj")

    @classmethod
    def can_run(cls, model: PreTrainedModel) -> bool:
        if not super().can_run(model):
            return False
        encoder, terms = model.base_model.encoder, sorted(model.config.pos_att_type or ())
        return bool(encoder.relative_attention and encoder.conv is None and terms == ["c2p", "p2c"])

    def __init__(self, model: PreTrainedModel, dtype: torch.dtype, *, onednn: bool) -> None:
        super().__init__(model, dtype, onednn=onednn)
        self._encoder = model.base_model.encoder
        self._table = self._encoder.get_rel_embedding()
        self._scale = (_TERMS * self._layers[0].attention.self.attention_head_size) ** -0.5
        self._places = torch.zeros(0, 0, dtype=torch.long)
        self._distances = {}
        for layer in self._layers:
            own = layer.attention.self
            projections = (
                (own.key_proj, own.query_proj) if own.share_att_key else (own.pos_key_proj, own.pos_query_proj)
            )
            self._distances[own] = Distances(*map(self._projected, projections))

    def _projected(self, projection: nn.Linear) -> torch.Tensor:
        by_head = (projection(self._table) * self._scale).view(len(self._table), self._heads, -1)
        return by_head.permute(1, 2, 0).contiguous().to(self._dtype)

    def _context_of_firsts(
        self, attention: Block, firsts: torch.Tensor, hidden: torch.Tensor, runs: Sequence[EqualRows]
    ) -> torch.Tensor:
        return self._context(attention, firsts, hidden, runs)  # Every token's key meets a distance.

    def _attended(self, attention: Block, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        places = self._places_within(key.shape[1])[: query.shape[1]]
        distances = self._distances[attention]
        bias = _scores(query, distances.keys, places).add_(_scores(key, distances.queries, places.T).mT)
        query, key, value = (each.transpose(1, 2) for each in (query, key, value))
        return functional.scaled_dot_product_attention(query, key, value, bias, scale=self._scale).transpose(1, 2)

    def _places_within(self, length: int) -> torch.Tensor:
        """For each query's position and each key's, the line of the table that stands for their distance."""
        if length > len(self._places):
            (distances,) = self._encoder.get_rel_pos(torch.empty(length, 0))
            self._places = (distances + len(self._table) // 2).clamp(0, len(self._table) - 1)
        return self._places[:length, :length]

    def _head(self, firsts: torch.Tensor) -> torch.Tensor:
        return torch.as_tensor(self._model.classifier(self._model.pooler(firsts)))


def _scores(tokens: torch.Tensor, distances: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    """By row, head, token and other token: each token's product with the distance at its `places`."""
    rows, length, heads, _ = tokens.shape
    first, last = map(int, places.aminmax())
    products = torch.bmm(tokens.flatten(0, 1).transpose(0, 1), distances[:, :, first : last + 1])
    return (
        products.view(heads, rows, length, -1).transpose(0, 1).gather(3, (places - first).expand(rows, heads, -1, -1))
    )
