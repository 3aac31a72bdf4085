"""The log-probability of each answer after a prompt, by a language model's own forward pass."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import torch

from spanex_metric.models.forward.borrowing import own_attention, switches_attention
from spanex_metric.models.forward.prompt_tokens import Ids
from spanex_metric.models.forward.token_rows import TokenRow

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def can_share_start(model: PreTrainedModel) -> bool:
    """Not where short probes say nothing of long inputs: with sliding windows, or positions that scale with length."""
    config = model.config.get_text_config()
    has_windows = set(getattr(config, "layer_types", None) or ()) - {"full_attention"}
    scales = any(kind in str(getattr(config, "rope_parameters", "")) for kind in ("dynamic", "longrope"))
    return not (model.config.is_encoder_decoder or has_windows or getattr(config, "sliding_window", None) or scales)


class Answers:
    """For rows of one length. With `shares_start`, the tokens that all of a batch's rows begin with run only once."""

    def __init__(
        self,
        model: PreTrainedModel,
        device: torch.device,
        answers: Sequence[Ids],
        dtype: torch.dtype,
        *,
        shares_start: bool = False,
    ) -> None:
        self._model, self._device, self._answers, self._dtype = model, device, answers, dtype
        self._shares_start, self._switches_attention = shares_start, switches_attention(model)
        inner = model.get_base_model() if hasattr(model, "get_base_model") else model
        parameters = inspect.signature(inner.forward).parameters
        self._can_drop_logits = "logits_to_keep" in parameters
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"

    def __call__(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        prompts = torch.tensor([row.ids for row in rows], device=self._device)
        by_lead: dict[Ids, torch.Tensor] = {}
        sums: dict[Ids, torch.Tensor] = {}
        for answer in sorted(self._answers, key=len, reverse=True):
            lead = answer[:-1]  # One pass serves every answer whose tokens before the last begin it.
            served_by = next((each for each in by_lead if each[: len(lead)] == lead), lead)
            if served_by not in by_lead:
                by_lead[lead] = self._logits(prompts, lead).float().log_softmax(dim=-1)
            sums[answer] = by_lead[served_by][:, range(len(answer)), answer].sum(dim=1)
        return torch.stack([sums[answer] for answer in self._answers], dim=1)

    def _logits(self, prompts: torch.Tensor, lead: Ids) -> torch.Tensor:
        """For the token after the prompt, and after each of `lead`."""
        following = prompts.new_tensor(lead).expand(len(prompts), -1)
        with (
            torch.autocast(self._device.type, self._dtype, enabled=self._dtype != torch.float32),
            own_attention(self._model) if self._switches_attention else nullcontext(),
        ):
            if self._model.config.is_encoder_decoder:
                output = self._decoded(prompts, following)
            else:
                output = self._continued(torch.cat([prompts, following], dim=1), len(lead) + 1)
        return output[:, -len(lead) - 1 :]

    def _decoded(self, prompts: torch.Tensor, following: torch.Tensor) -> torch.Tensor:
        start = getattr(self._model.config, "decoder_start_token_id", None)
        start = self._model.generation_config.decoder_start_token_id if start is None else start
        start = self._model.generation_config.bos_token_id if start is None else start
        decoder_ids = torch.cat([prompts.new_full((len(prompts), 1), start), following], dim=1)
        return self._model(
            input_ids=prompts, attention_mask=torch.ones_like(prompts), decoder_input_ids=decoder_ids, use_cache=False
        ).logits

    def _continued(self, ids: torch.Tensor, wanted: int) -> torch.Tensor:
        options = {"logits_to_keep": wanted} if self._can_drop_logits else {}
        mask = torch.ones_like(ids)
        is_common = (ids == ids[0]).all(dim=0)[:-wanted]
        shared = int(is_common.cumprod(dim=0).sum()) if self._shares_start and len(ids) > 1 else 0
        if not shared:
            return self._model(input_ids=ids, attention_mask=mask, use_cache=False, **options).logits
        start = self._model(input_ids=ids[:1, :shared], attention_mask=mask[:1, :shared], use_cache=True, **options)
        cache = start[self._cache_name]
        cache.batch_repeat_interleave(len(ids))
        return self._model(
            input_ids=ids[:, shared:], attention_mask=mask, **options, **{self._cache_name: cache}
        ).logits
