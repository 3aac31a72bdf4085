"""Class probabilities for token rows, from a torch module."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import torch

from spanex_common.messages import log
from spanex_dataset.schema import Instance
from spanex_metric.core.classifier import Progress, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.settings import Settings
from spanex_metric.models.forward.engines import fastest_engine
from spanex_metric.models.forward.hardware import DTYPES, is_native
from spanex_metric.models.forward.stock import Stock
from spanex_metric.models.forward.token_rows import EncodedTokens, TokenRow
from spanex_metric.models.forward.tokens import Tokens, max_length
from spanex_metric.models.word_attention import word_attention

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedTokenizerBase

_PROBES = (
    Instance("Two women are running in a park near the old river, and it is not raining.", "Nobody is outside."),
    Instance("A dog sleeps.", "A cat runs."),
    Instance("A cat runs.", "A dog sleeps."),
)


class TokenClassifier:
    """Use it inside `borrowed(model)`."""

    def __init__(self, model: torch.nn.Module, tokenizer: PreTrainedTokenizerBase, settings: Settings) -> None:
        config, device = getattr(model, "config", None), device_of(model)
        self._protocol = settings.protocol
        self._tokens = Tokens(tokenizer, max_length(tokenizer, model), settings.chosen_operator)
        self._vocabulary = getattr(config, "vocab_size", None)
        if not is_native(settings.precision, device):
            log.warning("This %s has no %s arithmetic, so fp32 would be faster.", device.type, settings.precision)

        pad_id = getattr(config, "pad_token_id", tokenizer.pad_token_id)
        pad_id = None if pad_id is None or pad_id < 0 else pad_id
        self._stock = Stock(model, device, pad_id)
        probes = [self.encode(instance).without(()) for instance in _PROBES]
        if any(probes[0].segments or ()) and "token_type_ids" not in self._stock.optional_inputs:
            log.warning("%s.forward has no token_type_ids, so it gets no segment ids.", type(model).__name__)
        engine = fastest_engine(model, device, pad_id, probes, settings.batch_tokens)
        self.engine = engine.name
        self._fp32, self._chosen = engine.batcher(torch.float32), engine.batcher(DTYPES[settings.precision])

    def encode(self, instance: Instance) -> EncodedTokens:
        encoded = self._tokens.encode(Layout.of(instance, self._protocol))
        highest = max((*encoded.intact.ids, encoded.mask_id))
        if self._vocabulary and highest >= self._vocabulary:
            raise ValueError(
                f"The tokenizer gives id {highest}, but the model has {self._vocabulary}. Use the model's own."
            )
        return encoded

    def probabilities(
        self, rows: Sequence[TokenRow], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        logits = (self._fp32 if fp32 else self._chosen).logits(rows, progress).double()
        if logits.shape[1] == 1:  # A softmax over (0, logit) is the sigmoid.
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        probabilities = logits.softmax(dim=1)
        if not probabilities.isfinite().all():
            raise ValueError("The model's output is not a number. Use --precision fp32, or check its weights.")
        return probabilities.numpy()

    def attention(self, instance: Instance, layer: int, head: int | None) -> np.ndarray:
        return word_attention(self._stock, self.encode(instance), layer, head)


@contextmanager
def borrowed(model: torch.nn.Module) -> Iterator[torch.nn.Module]:
    """The model in fp32 and without dropout or gradients; whatever that changes in it is put back afterwards."""
    if any(parameter.is_floating_point() and parameter.dtype != torch.float32 for parameter in model.parameters()):
        model = copy.deepcopy(model).float()
    modes = [(module, module.training) for module in model.modules()]
    config: PreTrainedConfig = getattr(model, "config", None)
    lacks_pad = getattr(config, "pad_token_id", 0) is None
    try:
        model.eval()
        if lacks_pad:  # GPT-2 refuses batches without one. No token has this id, and such batches get no padding.
            config.pad_token_id = -1
        with torch.no_grad(), torch.autocast(device_of(model).type, enabled=False):
            yield model
    finally:
        if lacks_pad:
            config.pad_token_id = None
        for module, mode in modes:
            module.training = mode


def device_of(model: torch.nn.Module) -> torch.device:
    return next((tensor.device for tensor in (*model.parameters(), *model.buffers())), torch.device("cpu"))
