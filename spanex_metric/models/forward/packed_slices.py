"""A slice of a prefix tree, through a small model of Llama's design on the CPU.

Nodes attend in groups, each to only the nodes that one of its own sees, and only those that need logits go through
the last layer. It reads the model's own weights and changes nothing in the model.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import torch
from torch.nn import functional

from spanex_metric.models.forward.dense import dense_layers, is_unaltered
from spanex_metric.models.forward.packed import Block
from spanex_metric.models.forward.prefix_tree import Held, Slice
from spanex_metric.models.forward.stock_slices import StockSlices
from spanex_metric.models.weights import is_cheap_to_copy

if TYPE_CHECKING:
    from transformers import PreTrainedModel

FAMILIES = ("Llama", "Mistral", "Qwen2", "Qwen3")

_NODES_IN_A_GROUP = 96


class Group(NamedTuple):
    """Neighbouring nodes, which attend together."""

    seen: torch.Tensor  # By any of them.
    mask: torch.Tensor


class Asking(NamedTuple):
    """The nodes whose outputs a layer computes."""

    nodes: torch.Tensor | slice
    groups: list[Group]


class Rotation(NamedTuple):
    """By node. The sine of the first half of a head is negated, so that a roll does for Llama's half turn."""

    cos: torch.Tensor
    sin: torch.Tensor

    def of(self, heads: torch.Tensor, nodes: torch.Tensor | slice) -> torch.Tensor:
        return (heads * self.cos[nodes]).addcmul_(heads.roll(heads.shape[-1] // 2, -1), self.sin[nodes])


class PackedSlices:
    @staticmethod
    def can_run(model: PreTrainedModel) -> bool:
        is_known = is_unaltered(model, [f"{family}ForCausalLM" for family in FAMILIES])
        return is_known and model.config.hidden_act == "silu" and is_cheap_to_copy(model) and StockSlices.can_run(model)

    def __init__(self, model: PreTrainedModel, dtype: torch.dtype, *, onednn: bool) -> None:
        self._body, self._head = model.model, model.lm_head
        self._dense = dense_layers(model, dtype, onednn=onednn)

    def __call__(self, part: Slice) -> tuple[torch.Tensor, Held]:
        hidden = self._body.embed_tokens(part.tokens)
        rotation, layers = self._rotation(hidden, part.positions), self._body.layers
        everyone, asked = Asking(slice(None), _groups(part.sees)), Asking(part.asked, _groups(part.sees[part.asked]))
        kept = Held()
        for number, layer in enumerate(layers):
            normed = layer.input_layernorm(hidden)
            keys, values = self._keys_and_values(layer.self_attn, normed, rotation)
            if part.held:
                earlier_keys, earlier_values = part.held[number]
                keys, values = torch.cat([earlier_keys, keys], dim=2), torch.cat([earlier_values, values], dim=2)
            kept.append((keys[:, :, part.kept], values[:, :, part.kept]))

            asking = asked if number == len(layers) - 1 else everyone
            if not asking.groups:
                return torch.zeros(0, self._head.out_features), kept
            queries = self._queries(layer.self_attn, normed[asking.nodes])
            context = _attended(rotation.of(queries, asking.nodes), keys, values, asking.groups)
            hidden = self._fed_forward(layer, self._dense[layer.self_attn.o_proj].plus(context, hidden[asking.nodes]))
        return self._dense[self._head](self._body.norm(hidden)), kept

    def _rotation(self, hidden: torch.Tensor, positions: torch.Tensor) -> Rotation:
        cos, sin = (each[0, :, None] for each in self._body.rotary_emb(hidden[None], positions[None]))
        first, second = sin.chunk(2, dim=-1)
        return Rotation(cos, torch.cat([-first, second], dim=-1))

    def _keys_and_values(
        self, attention: Block, normed: torch.Tensor, rotation: Rotation
    ) -> tuple[torch.Tensor, torch.Tensor]:
        keys, values = (self._by_head(attention, each, normed) for each in (attention.k_proj, attention.v_proj))
        keys = rotation.of(attention.k_norm(keys) if hasattr(attention, "k_norm") else keys, slice(None))
        return keys.transpose(0, 1)[None], values.transpose(0, 1)[None]

    def _queries(self, attention: Block, normed: torch.Tensor) -> torch.Tensor:
        queries = self._by_head(attention, attention.q_proj, normed)
        return attention.q_norm(queries) if hasattr(attention, "q_norm") else queries

    def _by_head(self, attention: Block, projection: torch.nn.Module, normed: torch.Tensor) -> torch.Tensor:
        return self._dense[projection](normed).float().view(len(normed), -1, attention.head_dim)

    def _fed_forward(self, layer: Block, hidden: torch.Tensor) -> torch.Tensor:
        normed, mlp = layer.post_attention_layernorm(hidden), layer.mlp
        wide = self._dense[mlp.up_proj].times(normed, self._dense[mlp.gate_proj].then_silu(normed))
        return self._dense[mlp.down_proj].plus(wide, hidden)


def _groups(sees: torch.Tensor) -> list[Group]:
    groups = []
    for start in range(0, len(sees), _NODES_IN_A_GROUP):
        own = sees[start : start + _NODES_IN_A_GROUP]
        (seen,) = torch.where(own.any(dim=0))
        groups.append(Group(seen, torch.where(own[:, seen], 0.0, -torch.inf)))
    return groups


def _attended(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, groups: list[Group]) -> torch.Tensor:
    contexts = []
    for own, (seen, mask) in zip(queries.split(_NODES_IN_A_GROUP), groups, strict=True):
        context = functional.scaled_dot_product_attention(
            own.transpose(0, 1)[None], keys.index_select(2, seen), values.index_select(2, seen), mask, enable_gqa=True
        )
        contexts.append(context[0].transpose(0, 1).flatten(1))
    return torch.cat(contexts)
