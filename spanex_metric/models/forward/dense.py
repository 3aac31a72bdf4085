"""A transformer's linear layers for the engines that do its layers themselves, and the models that allow that."""

from collections.abc import Collection

import torch
from torch import nn
from torch.nn import functional

from spanex_metric.models.forward.onednn import laid_out, onednn_linear


def is_unaltered(model: nn.Module, class_names: Collection[str]) -> bool:
    """Or else doing its layers would bypass a subclass's, an adapter's or a hook's work."""
    return type(model).__name__ in class_names and all(
        type(module).__module__.startswith(("transformers.", "torch.nn."))
        and not (module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))
        for module in model.modules()
    )


class Dense:
    """A linear layer's product, alone or with the step that follows it."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        self._weight, self._dtype = linear.weight.to(dtype), dtype
        self._bias = None if linear.bias is None else linear.bias.to(dtype)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        return functional.linear(inputs.to(self._dtype), self._weight, self._bias)

    def then_gelu(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.aten.gelu_(self(inputs))

    def then_silu(self, inputs: torch.Tensor) -> torch.Tensor:
        return functional.silu(self(inputs), inplace=True)

    def times(self, inputs: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
        return self(inputs).mul_(gate)

    def plus(self, inputs: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
        """Always in fp32."""
        return self(inputs).float().add_(residual)


class _OneDnnDense(Dense):
    """For fp32. The following step is done while the product is still in the processor's cache."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__(linear, dtype)
        self._weight = laid_out(self._weight)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        return onednn_linear(inputs, self._weight, self._bias)

    def then_gelu(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "gelu", [], "none")

    def then_silu(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "swish", [], "")

    def times(self, inputs: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise.binary(inputs, gate, self._weight, self._bias, "mul")

    def plus(self, inputs: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise.binary(inputs, residual, self._weight, self._bias, "add")


def dense_layers(layers: nn.Module, dtype: torch.dtype, *, onednn: bool) -> dict[nn.Module, Dense]:
    kind = _OneDnnDense if onednn else Dense
    return {module: kind(module, dtype) for module in layers.modules() if isinstance(module, nn.Linear)}
