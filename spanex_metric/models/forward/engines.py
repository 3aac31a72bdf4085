"""The ways in which a model could be run, from the fastest to its stock forward pass on one row at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import torch

from spanex_metric.models.forward.answers import Answers, EncodedOnce
from spanex_metric.models.forward.batches import Batcher, Forward, Runner
from spanex_metric.models.forward.borrowing import switches_attention
from spanex_metric.models.forward.onednn import rerouting, suits_onednn
from spanex_metric.models.forward.packed import Packed
from spanex_metric.models.forward.packed_deberta import PackedDeberta
from spanex_metric.models.forward.packed_slices import PackedSlices
from spanex_metric.models.forward.prefix_tree import PrefixTree
from spanex_metric.models.forward.stock import Stock
from spanex_metric.models.forward.stock_slices import StockSlices
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.weights import device_of, own_precision
from spanex_metric.models.wording import Ids

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_CPU_BATCH_TOKENS = 2048  # Larger batches fall out of the cache.
_ACCELERATOR_BATCH_TOKENS = 16_384
_SMALLER_SLICES = 6  # In a model's own pass, the attention of a tree's slice grows with its square.
_PADDED_SHARE = 0.9


class Engine(NamedTuple):
    name: str
    # From the type to compute in, and whether linear layers go to oneDNN.
    runner: Callable[[torch.dtype, bool], Runner]
    pads: bool = False
    onednn: bool = False


def classifier_engines(model: torch.nn.Module, pad_id: int | None, budget: int | None) -> list[Engine]:
    device, is_fp32, config = device_of(model), own_precision(model) is None, getattr(model, "config", None)
    end_id = getattr(config, "eos_token_id", None) if getattr(config, "is_encoder_decoder", False) else None
    tokens, stock = budget or _default_budget(device), partial(Stock, model, device, pad_id)
    engines = []
    for kind in (Packed, PackedDeberta):
        if device.type == "cpu" and is_fp32 and kind.can_run(model):
            engines.append(Engine("packed", partial(_packed, kind, model, tokens)))
    # Padding moves sparse attention's blocks; and rough arithmetic cannot show a fault.
    if pad_id is not None and is_fp32 and not switches_attention(model):
        engines.append(Engine("padded", partial(_batched, model, stock, tokens, _PADDED_SHARE, end_id), pads=True))
    return _down_to_the_stock_pass(engines, model, stock, tokens, end_id)


def prompt_engines(model: PreTrainedModel, answers: Sequence[Ids], budget: int | None) -> list[Engine]:
    device, is_fp32 = device_of(model), own_precision(model) is None
    tokens = budget or _default_budget(device)
    engines = []
    if model.config.is_encoder_decoder:
        once = partial(EncodedOnce, model, device, answers)
        engines.append(Engine("encoded once", partial(_batched, model, once, tokens, 1, None)))
    else:
        if device.type == "cpu" and is_fp32 and PackedSlices.can_run(model):
            engines.append(Engine("packed tree", partial(_tree, PackedSlices, model, answers, tokens)))
        if StockSlices.can_run(model):
            fewer = budget or tokens // _SMALLER_SLICES
            engines.append(Engine("prefix tree", partial(_tree, StockSlices, model, answers, fewer)))
    return _down_to_the_stock_pass(engines, model, partial(Answers, model, device, answers), tokens, None)


def _down_to_the_stock_pass(
    shortcuts: Sequence[Engine],
    model: torch.nn.Module,
    stock: Callable[[torch.dtype], Forward],
    budget: int,
    end_id: int | None,
) -> list[Engine]:
    has_onednn = device_of(model).type == "cpu" and own_precision(model) is None and suits_onednn(model)
    engines = []
    for engine in (*shortcuts, Engine("equal lengths", partial(_batched, model, stock, budget, 1, end_id))):
        if has_onednn:
            engines.append(engine._replace(name=f"{engine.name}, oneDNN", onednn=True))
        engines.append(engine)
    return [*engines, Engine("one row at a time", partial(_batched, model, stock, 1, 1, end_id))]


def _default_budget(device: torch.device) -> int:
    return _CPU_BATCH_TOKENS if device.type == "cpu" else _ACCELERATOR_BATCH_TOKENS


def _packed(kind: type[Packed], model: torch.nn.Module, budget: int, dtype: torch.dtype, onednn: bool) -> Runner:
    return Batcher(kind(model, dtype, onednn=onednn), budget, shortest_share=0)


def _tree(
    kind: type[PackedSlices | StockSlices],
    model: PreTrainedModel,
    answers: Sequence[Ids],
    budget: int,
    dtype: torch.dtype,
    onednn: bool,
) -> Runner:
    window = getattr(model.config.get_text_config(), "sliding_window", None)
    return PrefixTree(kind(model, dtype, onednn=onednn), answers, budget, window)


def _batched(
    model: torch.nn.Module,
    forward_in: Callable[[torch.dtype], Forward],
    budget: int,
    shortest_share: float,
    end_id: int | None,
    dtype: torch.dtype,
    onednn: bool,
) -> Runner:
    return Batcher(partial(_within, rerouting(model, onednn=onednn), forward_in(dtype)), budget, shortest_share, end_id)


def _within(context: AbstractContextManager[object], forward: Forward, rows: Sequence[TokenRow]) -> torch.Tensor:
    with context:
        return forward(rows)
