"""Run fp32 linear layers on oneDNN, with their weights put in its own layout once."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from spanex_common.older_libraries import cpu_features
from spanex_metric.models.weights import is_cheap_to_copy

_SMALLEST_MODEL = 1_000_000  # Parameters; below this the matrix products are not where the time goes.
_TYPICAL_TOKENS = 1024  # The layout is chosen for a batch of this size, and serves any.


def suits_onednn(model: torch.nn.Module) -> bool:
    """By the processor and not by a timing, so that one machine gives the same numbers every time.

    torch's default library, Intel's own, leaves AVX-512 unused on other makers' processors. Elsewhere it is as fast.
    """
    is_large = sum(parameter.numel() for parameter in model.parameters()) >= _SMALLEST_MODEL
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    is_intels = "Intel" in cpu_features()
    return is_large and has_avx512 and not is_intels and torch.backends.mkldnn.is_available()


def laid_out(weight: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _TYPICAL_TOKENS)


def onednn_linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


def rerouting(model: torch.nn.Module, *, onednn: bool) -> AbstractContextManager[object]:
    """Within it, a model's own forward pass does its linear layers on oneDNN. It can be entered again and again."""
    return _Reroute(model) if onednn else nullcontext()


class _Reroute(TorchFunctionMode):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self._own = set(model.parameters()) if is_cheap_to_copy(model) else set()
        self._laid_out: dict[torch.Tensor, torch.Tensor] = {}

    def __torch_function__(
        self, func: Callable[..., object], types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        if func is not functional.linear or kwargs or args[0].dtype != torch.float32 or args[0].ndim < 2:
            return func(*args, **(kwargs or {}))
        inputs, weight, *bias = args
        if weight in self._own and weight not in self._laid_out:
            self._laid_out[weight] = laid_out(weight)
        return onednn_linear(inputs, self._laid_out.get(weight, weight), *bias)
