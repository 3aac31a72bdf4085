"""Run a caller's module, and give it back as it was."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING

import torch

from spanex_metric.models.forward.quiet import quietly

if TYPE_CHECKING:
    from transformers import PreTrainedConfig

# transformers hooks every layer for good when it is first asked for attention, and marks the model so.
_HOOKED = "_output_capturing_hooks_installed"
# For mixed precision, accelerate wraps a model's forward pass in autocast for good, and keeps its own here.
_BEFORE_AUTOCAST = "_original_forward"
# With this, `eval` would fetch other kernels from the Hub, and swap them into the model.
_KERNELS = "_use_kernels"


@contextmanager
def borrowed(model: torch.nn.Module, device: torch.device) -> Iterator[None]:
    """Without dropout, gradients or the caller's autocast."""
    config: PreTrainedConfig = getattr(model, "config", None)
    with ExitStack() as stack:
        for module in model.modules():
            stack.callback(_put_back, module, module.training, set(module._forward_hooks), _HOOKED in vars(module))
            if _BEFORE_AUTOCAST in vars(module):
                stack.callback(setattr, module, "forward", module.forward)
                module.forward = vars(module)[_BEFORE_AUTOCAST]
            if vars(module).get(_KERNELS):
                stack.callback(setattr, module, _KERNELS, True)
                setattr(module, _KERNELS, False)
        model.eval()
        # GPT-2 refuses batches without a pad token. No token has this id, and such batches get no padding.
        if getattr(config, "pad_token_id", 0) is None and not getattr(model, "can_generate", bool)():
            config.pad_token_id = -1
            stack.callback(setattr, config, "pad_token_id", None)
        with torch.no_grad(), torch.autocast(device.type, enabled=False):
            yield


def switches_attention(model: torch.nn.Module) -> bool:
    """BigBird goes over to full attention for good once it meets a short input."""
    return any(hasattr(module, "set_attention_type") for module in model.modules())


def one_pass(
    model: torch.nn.Module, device: torch.device, dtype: torch.dtype
) -> Callable[[], AbstractContextManager[None]]:
    """Makes the context for each call of the model, in which it computes in `dtype`."""
    switches = switches_attention(model)

    @contextmanager
    def context() -> Iterator[None]:
        with (
            torch.autocast(device.type, dtype, enabled=dtype != torch.float32),
            own_attention(model) if switches else nullcontext(),
        ):
            yield

    return context


@contextmanager
def own_attention(model: torch.nn.Module) -> Iterator[None]:
    """Around one forward pass of such a model, so that the next finds it as the first did."""
    switching = [module for module in model.modules() if hasattr(module, "set_attention_type")]
    before = [(module, vars(module).get("attention_type"), dict(module._modules)) for module in switching]
    try:
        with quietly(), torch.random.fork_rng(devices=[]):  # It makes new layers, and initialises them at random.
            yield
    finally:
        for module, attention_type, children in before:
            vars(module)["attention_type"] = attention_type
            module._modules.update(children)


def _put_back(module: torch.nn.Module, was_training: bool, hooks: set[int], was_hooked: bool) -> None:
    module.training = was_training
    for key, hook in list(module._forward_hooks.items()):
        if key not in hooks and getattr(hook, "__module__", "").startswith("transformers."):
            del module._forward_hooks[key]
    if not was_hooked:
        vars(module).pop(_HOOKED, None)
