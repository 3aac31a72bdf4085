"""A loaded module's weights: where they are, in what type, and whether they may be copied to fp32."""

from itertools import chain

import torch

from spanex_metric.models.hardware import DTYPES

LARGE = 500_000_000  # Parameters. The large encoders are below it, and take under 2 GB in fp32.


def device_of(module: torch.nn.Module) -> torch.device:
    """Where its inputs go. Weights that a `device_map` keeps on disk are nowhere."""
    devices = (tensor.device for tensor in chain(module.parameters(), module.buffers()))
    return next((device for device in devices if device.type != "meta"), torch.device("cpu"))


def placement(module: torch.nn.Module) -> str:
    places = sorted({str(place) for place in _device_map(module).values()})
    return f"device_map: {', '.join(places)}" if places else device_of(module).type


def own_precision(module: torch.nn.Module) -> str | None:
    """What it runs in, if that is not plain fp32."""
    names = {dtype: name for name, dtype in DTYPES.items()}
    dtypes = {parameter.dtype for parameter in module.parameters() if parameter.is_floating_point()}
    found = "+".join(sorted(names.get(dtype, str(dtype).removeprefix("torch.")) for dtype in dtypes)) or "fp32"
    if _is_quantised(module):
        return f"{found}, quantised"
    return None if found == "fp32" else found


def is_cheap_to_copy(module: torch.nn.Module) -> bool:
    is_small = sum(parameter.numel() for parameter in module.parameters()) < LARGE
    return is_small and not _is_quantised(module) and not _device_map(module)


def _device_map(module: torch.nn.Module) -> dict[str, object]:
    return getattr(module, "hf_device_map", None) or {}


def _is_quantised(module: torch.nn.Module) -> bool:
    if getattr(getattr(module, "config", None), "quantization_config", None) is not None:
        return True
    kinds = {type(each).__module__ for each in chain(module.modules(), module.parameters())}
    return any("quant" in kind or kind.startswith(("bitsandbytes", "torchao")) for kind in kinds)
