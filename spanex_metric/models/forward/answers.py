"""The log-probability of each answer after a prompt, by a language model's own forward pass."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import torch

from spanex_metric.models.forward.borrowing import one_pass
from spanex_metric.models.forward.token_rows import Padded, TokenRow
from spanex_metric.models.wording import Ids

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def without_adapter(model: PreTrainedModel) -> PreTrainedModel:
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def parameters_of(model: PreTrainedModel) -> Collection[str]:
    """The names that its forward pass takes. An adapter hands them on."""
    return inspect.signature(without_adapter(model).forward).parameters.keys()


class Answers:
    """For rows of one length."""

    def __init__(
        self, model: PreTrainedModel, device: torch.device, answers: Sequence[Ids], dtype: torch.dtype = torch.float32
    ) -> None:
        self._model, self._device, self._answers = model, device, answers
        self._one_pass = one_pass(model, device, dtype)
        self._can_drop_logits = "logits_to_keep" in parameters_of(model)

    def __call__(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        inputs = self._inputs(Padded.of(rows).ids.to(self._device))
        by_lead: dict[Ids, torch.Tensor] = {}
        sums: dict[Ids, torch.Tensor] = {}
        for answer in sorted(self._answers, key=len, reverse=True):
            lead = answer[:-1]  # One pass serves every answer whose tokens before the last begin it.
            served_by = next((each for each in by_lead if each[: len(lead)] == lead), lead)
            if served_by not in by_lead:
                by_lead[lead] = self._logits(inputs, lead).float().log_softmax(dim=-1)
            sums[answer] = by_lead[served_by][:, range(len(answer)), answer].sum(dim=1)
        return torch.stack([sums[answer] for answer in self._answers], dim=1)

    def _inputs(self, prompts: torch.Tensor) -> dict[str, torch.Tensor]:
        """What is the same for all answers."""
        return {"input_ids": prompts, "attention_mask": torch.ones_like(prompts)}

    def _logits(self, inputs: dict[str, torch.Tensor], lead: Ids) -> torch.Tensor:
        """For the token after the prompt, and after each of `lead`."""
        prompts, wanted = inputs["input_ids"], len(lead) + 1
        with self._one_pass():
            if self._model.config.is_encoder_decoder:
                decoder_ids = prompts.new_tensor([self._decoder_start(), *lead]).repeat(len(prompts), 1)
                output = self._model(**inputs, decoder_input_ids=decoder_ids, use_cache=False)
            else:
                ids = torch.cat([prompts, prompts.new_tensor(lead).expand(len(prompts), -1)], dim=1)
                options = {"logits_to_keep": wanted} if self._can_drop_logits else {}
                output = self._model(**self._inputs(ids), use_cache=False, **options)
        return output.logits[:, -wanted:]

    def _decoder_start(self) -> int:
        start = getattr(self._model.config, "decoder_start_token_id", None)
        start = self._model.generation_config.decoder_start_token_id if start is None else start
        return int(self._model.generation_config.bos_token_id if start is None else start)


class EncodedOnce(Answers):
    """A sequence-to-sequence model's answers, with one pass of its encoder for them all."""

    def _inputs(self, prompts: torch.Tensor) -> dict[str, torch.Tensor]:
        inputs = super()._inputs(prompts)
        with self._one_pass():
            return {**inputs, "encoder_outputs": self._model.get_encoder()(**inputs)}
