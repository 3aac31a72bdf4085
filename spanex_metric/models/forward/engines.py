"""Choose the fastest way to run a model among those that agree with its stock forward pass."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch

from spanex_common.messages import log
from spanex_metric.core.classifier import Progress
from spanex_metric.models.forward.answers import Answers, can_share_start
from spanex_metric.models.forward.batches import Batcher, Forward
from spanex_metric.models.forward.borrowing import switches_attention
from spanex_metric.models.forward.hardware import DTYPES, is_native
from spanex_metric.models.forward.onednn import on_onednn, onednn_is_faster
from spanex_metric.models.forward.packed import Packed, can_pack
from spanex_metric.models.forward.prompt_tokens import Ids
from spanex_metric.models.forward.stock import Stock
from spanex_metric.models.forward.token_rows import TokenRow

_CPU_BATCH_TOKENS = 2048  # Larger batches fall out of the cache.
_ACCELERATOR_BATCH_TOKENS = 16_384
_PADDED_SHARE = 0.8
_TOLERANCE = 1e-4  # As a share of the largest logit.
_ROUGH_TOLERANCE = 0.05  # For weights that are not in fp32.
_SMALLEST_FOR_ONEDNN = 1_000_000  # Parameters; below this the matrix products are not where the time goes.


class Engine(NamedTuple):
    name: str
    forward_in: Callable[[torch.dtype], Forward]
    shortest_share: float
    budget: int
    end_id: int | None

    def batcher(self, dtype: torch.dtype) -> Batcher:
        return Batcher(self.forward_in(dtype), self.budget, self.shortest_share, self.end_id)


class Batchers(NamedTuple):
    """In fp32, and in the run's precision. Weights that are not in fp32 run as they are in both."""

    fp32: Batcher
    chosen: Batcher

    @classmethod
    def of(cls, engine: Engine, precision: str, device: torch.device, *, is_fp32: bool) -> "Batchers":
        if not is_native(precision, device):
            log.warning("This %s has no %s arithmetic, so fp32 would be faster.", device.type, precision)
        return cls(engine.batcher(torch.float32), engine.batcher(DTYPES[precision] if is_fp32 else torch.float32))

    def outputs(self, rows: Sequence[TokenRow], progress: Progress, *, fp32: bool) -> torch.Tensor:
        outputs = (self.fp32 if fp32 else self.chosen).logits(rows, progress).double()
        if outputs.isnan().any() or outputs.isposinf().any() or outputs.isneginf().all(dim=1).any():
            raise ValueError("The model's output is not a number. Use --precision fp32, or check its weights.")
        return outputs


def classifier_engine(
    model: torch.nn.Module,
    device: torch.device,
    pad_id: int | None,
    probes: Sequence[TokenRow],
    budget: int | None,
    *,
    is_fp32: bool,
) -> Engine:
    """`probes` must have rows of different lengths, and two of one length."""
    config = getattr(model, "config", None)
    end_id = getattr(config, "eos_token_id", None) if getattr(config, "is_encoder_decoder", False) else None
    stock = Engine(
        "equal lengths", lambda dtype: Stock(model, device, pad_id, dtype), 1, _budget(budget, device), end_id
    )
    engines = [stock]
    # Padding moves sparse attention's blocks, which short probes cannot show; nor can rough arithmetic show a fault.
    if pad_id is not None and is_fp32 and not switches_attention(model):
        engines.insert(0, stock._replace(name="padded", shortest_share=_PADDED_SHARE))
    if device.type == "cpu" and is_fp32 and can_pack(model):
        engines.insert(
            0, stock._replace(name="packed", forward_in=lambda dtype: Packed(model, dtype), shortest_share=0)
        )
    return _fastest(engines, model, device, probes, is_fp32=is_fp32)


def prompt_engine(
    model: torch.nn.Module,
    device: torch.device,
    answers: Sequence[Ids],
    probes: Sequence[TokenRow],
    budget: int | None,
    *,
    is_fp32: bool,
) -> Engine:
    """`probes` must have two rows of one length that begin alike."""
    stock = Engine("equal lengths", partial(Answers, model, device, answers), 1, _budget(budget, device), None)
    shared = stock._replace(name="shared start", forward_in=partial(Answers, model, device, answers, shares_start=True))
    return _fastest(
        [shared, stock] if is_fp32 and can_share_start(model) else [stock], model, device, probes, is_fp32=is_fp32
    )


def _budget(asked: int | None, device: torch.device) -> int:
    return asked or (_CPU_BATCH_TOKENS if device.type == "cpu" else _ACCELERATOR_BATCH_TOKENS)


def _fastest(
    engines: Sequence[Engine],
    model: torch.nn.Module,
    device: torch.device,
    probes: Sequence[TokenRow],
    *,
    is_fp32: bool,
) -> Engine:
    """`engines` go from the fastest to the stock one."""
    one_by_one = engines[-1]._replace(name="one row at a time", budget=1)
    expected = one_by_one.batcher(torch.float32).logits(probes)
    is_large = sum(parameter.numel() for parameter in model.parameters()) >= _SMALLEST_FOR_ONEDNN
    has_onednn = device.type == "cpu" and is_fp32 and is_large and onednn_is_faster()
    for plain in engines:
        for engine in (_with_onednn(plain), plain) if has_onednn else (plain,):
            if _agrees(engine, probes, expected, _TOLERANCE if is_fp32 else _ROUGH_TOLERANCE):
                return engine
    return one_by_one


def _with_onednn(engine: Engine) -> Engine:
    def forward_in(dtype: torch.dtype) -> Forward:
        return on_onednn(engine.forward_in(dtype)) if dtype == torch.float32 else engine.forward_in(dtype)

    return engine._replace(name=f"{engine.name}, oneDNN", forward_in=forward_in)


def _agrees(engine: Engine, probes: Sequence[TokenRow], expected: torch.Tensor, tolerance: float) -> bool:
    # An engine that pads is tried on all the probes at once, which is more padding than it will ever meet.
    trial = engine._replace(shortest_share=1 if engine.shortest_share == 1 else 0, budget=_CPU_BATCH_TOKENS)
    try:
        found = trial.batcher(torch.float32).logits(probes)
    except Exception:  # Whatever stops a shortcut, the stock path is still there.
        return False
    return found.shape == expected.shape and bool((found - expected).abs().max() <= tolerance * expected.abs().max())
