"""A slice of a prefix tree, through a language model's own forward pass."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
import transformers

from spanex_metric.models.forward.answers import parameters_of, without_adapter
from spanex_metric.models.forward.borrowing import one_pass
from spanex_metric.models.forward.onednn import rerouting
from spanex_metric.models.forward.prefix_tree import Held, Slice
from spanex_metric.models.weights import device_of, own_precision

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# Rough arithmetic can hide a fault from the check, so weights that are not in fp32 must be of a kind that is tested.
TESTED_KINDS = ("llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text", "phi3", "olmo2", "gpt2", "gpt_neox")


class StockSlices:
    @staticmethod
    def can_run(model: PreTrainedModel) -> bool:
        """Its tokens must meet only in attention, under the mask and at the positions that it is given."""
        config = model.config.get_text_config()
        only_attends = set(getattr(config, "layer_types", None) or ()) <= {"full_attention", "sliding_attention"}
        has_plain_attention = getattr(config, "_attn_implementation", None) in ("eager", "sdpa")  # Flash takes no mask.
        takes_any_mask = has_plain_attention and getattr(model, "_supports_attention_backend", False)
        scales = any(kind in str(getattr(config, "rope_parameters", "")) for kind in ("dynamic", "longrope"))
        looks_ahead = getattr(config, "use_bidirectional_attention", False) or not getattr(config, "is_causal", True)
        if getattr(model, "_is_stateful", False) or scales or looks_ahead or not (only_attends and takes_any_mask):
            return False
        if not all(map(_treats_all_tokens_alike, getattr(model, "peft_config", {}).values())):
            return False
        is_hooked = any(module._forward_hooks or module._forward_pre_hooks for module in model.modules())
        is_stock = type(without_adapter(model)).__module__.startswith("transformers.") and not is_hooked
        return own_precision(model) is None or (config.model_type in TESTED_KINDS and is_stock)

    def __init__(self, model: PreTrainedModel, dtype: torch.dtype, *, onednn: bool) -> None:
        self._model, self._device = model, device_of(model)
        self._one_pass, self._rerouting = one_pass(model, self._device, dtype), rerouting(model, onednn=onednn)
        self._cache_name = "cache" if "cache" in parameters_of(model) else "past_key_values"

    def __call__(self, part: Slice) -> tuple[torch.Tensor, Held]:
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(part.held):
            cache.update(keys, values, layer)
        unseen = ~part.sees.to(self._device)
        mask = torch.zeros_like(unseen, dtype=self._model.dtype).masked_fill_(unseen, -torch.inf)
        with self._one_pass(), self._rerouting:
            (logits,) = self._model(
                input_ids=part.tokens[None].to(self._device),
                position_ids=part.positions[None].to(self._device),
                attention_mask=mask[None, None],
                logits_to_keep=part.asked,
                use_cache=True,
                **{self._cache_name: cache},
            ).logits
        if len(logits) != len(part.asked):
            raise ValueError("it gives other logits than were asked for")
        return logits, [(layer.keys[:, :, part.kept], layer.values[:, :, part.kept]) for layer in cache.layers]


def _treats_all_tokens_alike(adapter: object) -> bool:
    """An activated LoRA, for one, searches the input for the place at which it sets in."""
    return getattr(adapter, "peft_type", None) in ("LORA", "IA3") and not getattr(
        adapter, "alora_invocation_tokens", None
    )
