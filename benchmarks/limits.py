"""The least time that some rows could take: their matrix products at the best rate that the machine reaches."""

import timeit
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch.overrides import TorchFunctionMode
from transformers import PreTrainedModel

from spanex_metric.models.forward.onednn import laid_out, onednn_linear


class FlopCounter(TorchFunctionMode):
    """Of the products that are really made. torch's own counter knows neither oneDNN's nor the CPU's attention."""

    flops = 0

    def __torch_function__(
        self, func: Callable[..., torch.Tensor], types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        result, name = func(*args, **(kwargs or {})), getattr(func, "__name__", "")
        if name in ("linear", "bmm", "matmul") or name.startswith("_linear_pointwise"):
            self.flops += 2 * result.numel() * args[0].shape[-1]
        elif name == "einsum":
            self.flops += 2 * result.numel() * args[1].shape[-1]
        elif name == "scaled_dot_product_attention":
            self.flops += 4 * result.numel() * args[1].shape[-2]
        return result


def stock_flops(model: PreTrainedModel, lengths: Sequence[int]) -> int:
    """Of every token in every layer, with neither padding nor DeBERTa's relative positions."""
    (layers,) = (module for module in model.modules() if isinstance(module, torch.nn.ModuleList))
    weights = sum(module.weight.numel() for module in layers.modules() if isinstance(module, torch.nn.Linear))
    return sum(2 * weights * length + 4 * len(layers) * model.config.hidden_size * length**2 for length in lengths)


def best_matrix_rate(device: torch.device) -> float:
    rates = []
    for rows, inner, columns in ((1024, 768, 3072), (4096, 768, 3072), (2048, 3072, 768), (2048, 2048, 2048)):
        inputs, weight = torch.randn(rows, inner, device=device), torch.randn(columns, inner, device=device)
        products = [partial(torch.nn.functional.linear, inputs, weight)]
        if device.type == "cpu" and torch.backends.mkldnn.is_available():
            products.append(partial(onednn_linear, inputs, laid_out(weight)))
        for product in products:
            seconds = min(timeit.repeat(partial(_finished, product), number=1, repeat=6))
            rates.append(2 * rows * inner * columns / seconds)
    return max(rates)


def _finished(product: Callable[[], torch.Tensor]) -> float:
    return float(product()[0, 0])
