"""A torch module that the caller has loaded, with its tokenizer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch

from spanex_common.messages import log
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model
from spanex_metric.models.token_classifier import device_of
from spanex_metric.models.token_model import NO_HEAD, is_saved_as_classifier, token_model

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def recognise(given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None) -> Model | None:
    if not isinstance(given, torch.nn.Module):
        return None
    config = getattr(given, "config", None)
    name = getattr(config, "name_or_path", None) or type(given).__name__
    if tokenizer is None:
        raise ValueError(f"{name} is a loaded model, so it needs its tokenizer. Pass tokenizer=...")
    _check_head(name, given)
    return token_model(
        name, config, tokenizer, labels, load=lambda _: given, device_name=lambda _: device_of(given).type
    )


def _check_head(name: str, module: torch.nn.Module) -> None:
    """A head added to a checkpoint of another kind has a bias of exactly zero until it is trained."""
    config = getattr(module, "config", None)
    linears = [layer for layer in module.modules() if isinstance(layer, torch.nn.Linear)]
    if not linears or not getattr(config, "architectures", None) or is_saved_as_classifier(config):
        return
    bias = linears[-1].bias
    if bias is None:
        log.warning("%s was not saved as a classifier. Unless you have trained it since, its head is random.", name)
    elif not bias.any():
        raise ValueError(f"{name} {NO_HEAD}")
