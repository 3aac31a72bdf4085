"""Run fp32 linear layers on oneDNN where that is faster than torch's default."""

import timeit
from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from spanex_metric.models.forward.batches import Forward
from spanex_metric.models.forward.token_rows import TokenRow

_CLEAR_GAIN = 1.3  # Below this, timing noise could pick differently from one run to the next.


def onednn_linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _Reroute(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., object], types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        if func is functional.linear and not kwargs and args[0].dtype == torch.float32 and args[0].ndim > 1:
            return onednn_linear(*args)
        return func(*args, **(kwargs or {}))


def on_onednn(forward: Forward) -> Forward:
    def rerouted(rows: Sequence[TokenRow]) -> torch.Tensor:
        with _Reroute():
            return forward(rows)

    return rerouted


@cache
def onednn_is_faster() -> bool:
    inputs, weight = torch.ones(512, 768), torch.ones(768, 768)

    def seconds(linear: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]) -> float:
        return timeit.timeit(lambda: linear(inputs, weight), number=1)

    stock, onednn = [], []
    try:
        for _ in range(6):
            stock.append(seconds(functional.linear))
            onednn.append(seconds(onednn_linear))
    except (AttributeError, RuntimeError):  # This build of torch has no oneDNN.
        return False
    return bool(min(stock) > _CLEAR_GAIN * min(onednn))
