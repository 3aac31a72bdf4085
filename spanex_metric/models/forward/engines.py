"""Choose the fastest way to run a model among those that agree with its stock forward pass."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch

from spanex_common.messages import log
from spanex_metric.models.forward.batches import Batcher, Forward
from spanex_metric.models.forward.onednn import on_onednn, onednn_is_faster
from spanex_metric.models.forward.packed import Packed, can_pack
from spanex_metric.models.forward.stock import Stock
from spanex_metric.models.forward.token_rows import TokenRow

_CPU_BATCH_TOKENS = 2048  # Larger batches fall out of the cache.
_ACCELERATOR_BATCH_TOKENS = 16_384
_PADDED_SHARE = 0.8
_TOLERANCE = 1e-4  # As a share of the largest logit.
_SMALLEST_FOR_ONEDNN = 1_000_000  # Parameters; below this the matrix products are not where the time goes.


class Engine(NamedTuple):
    name: str
    forward_in: Callable[[torch.dtype], Forward]
    shortest_share: float
    budget: int
    end_id: int | None

    def batcher(self, dtype: torch.dtype) -> Batcher:
        return Batcher(self.forward_in(dtype), self.budget, self.shortest_share, self.end_id)


def fastest_engine(
    model: torch.nn.Module, device: torch.device, pad_id: int | None, probes: Sequence[TokenRow], budget: int | None
) -> Engine:
    """`probes` must have rows of different lengths, and two of one length."""
    budget = budget or (_CPU_BATCH_TOKENS if device.type == "cpu" else _ACCELERATOR_BATCH_TOKENS)
    config = getattr(model, "config", None)
    end_id = getattr(config, "eos_token_id", None) if getattr(config, "is_encoder_decoder", False) else None
    stock = Engine("equal lengths", lambda dtype: Stock(model, device, pad_id, dtype), 1, budget, end_id)
    one_by_one = stock._replace(name="one row at a time", budget=1)
    expected = one_by_one.batcher(torch.float32).logits(probes)
    sums_to_one = ((expected.sum(1) - 1).abs() < _TOLERANCE).all()
    if expected.shape[1] > 1 and (expected >= 0).all() and sums_to_one:
        log.warning("%s seems to return probabilities, but its output is taken as logits.", type(model).__name__)
    for engine in _shortcuts(model, device, stock, can_pad=pad_id is not None):
        if _agrees(engine, probes, expected):
            return engine
    return one_by_one


def _shortcuts(model: torch.nn.Module, device: torch.device, stock: Engine, *, can_pad: bool) -> Iterator[Engine]:
    engines = [stock._replace(name="padded", shortest_share=_PADDED_SHARE), stock] if can_pad else [stock]
    if device.type != "cpu":
        yield from engines
        return
    if can_pack(model):
        engines.insert(
            0, stock._replace(name="packed", forward_in=lambda dtype: Packed(model, dtype), shortest_share=0)
        )
    is_large = sum(parameter.numel() for parameter in model.parameters()) >= _SMALLEST_FOR_ONEDNN
    for engine in engines:
        if is_large and onednn_is_faster():
            yield _with_onednn(engine)
        yield engine


def _with_onednn(engine: Engine) -> Engine:
    def forward_in(dtype: torch.dtype) -> Forward:
        return on_onednn(engine.forward_in(dtype)) if dtype == torch.float32 else engine.forward_in(dtype)

    return engine._replace(name=f"{engine.name}, oneDNN", forward_in=forward_in)


def _agrees(engine: Engine, probes: Sequence[TokenRow], expected: torch.Tensor) -> bool:
    # An engine that pads is tried on all the probes at once, which is more padding than it will ever meet.
    trial = engine._replace(shortest_share=1 if engine.shortest_share == 1 else 0, budget=_CPU_BATCH_TOKENS)
    try:
        found = trial.batcher(torch.float32).logits(probes)
    except Exception:  # Whatever stops a shortcut, the stock path is still there.
        return False
    return found.shape == expected.shape and bool((found - expected).abs().max() <= _TOLERANCE * expected.abs().max())
