"""A linear layer's product, alone or with the step that follows it in a transformer."""

import torch
from torch.nn import functional

from spanex_metric.models.forward.onednn import laid_out, onednn_linear


class Dense:
    def __init__(self, linear: torch.nn.Linear, dtype: torch.dtype) -> None:
        self._weight, self._bias, self._dtype = linear.weight.to(dtype), linear.bias.to(dtype), dtype

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        return functional.linear(inputs.to(self._dtype), self._weight, self._bias)

    def then_gelu(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.aten.gelu_(self(inputs))

    def plus(self, inputs: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
        """Always in fp32."""
        return self(inputs).float().add_(residual)


class OneDnnDense(Dense):
    """For fp32. The following step is done while the product is still in the processor's cache."""

    def __init__(self, linear: torch.nn.Linear, dtype: torch.dtype) -> None:
        super().__init__(linear, dtype)
        self._weight = laid_out(self._weight)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        return onednn_linear(inputs, self._weight, self._bias)

    def then_gelu(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "gelu", [], "none")

    def plus(self, inputs: torch.Tensor, residual: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise.binary(inputs, residual, self._weight, self._bias, "add")
