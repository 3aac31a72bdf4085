"""A torch module that the caller has loaded, with its tokenizer."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import torch

from spanex_common.messages import log
from spanex_metric.models.kinds.stored import NO_HEAD
from spanex_metric.models.kinds.token_model import NEEDS_A_PROMPT, is_saved_as_classifier, token_model
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model
from spanex_metric.models.token_classifier import Head
from spanex_metric.models.weights import is_cheap_to_copy, own_precision, placement

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def recognise(
    given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None, head: Head | None = None
) -> Model | None:
    if not isinstance(given, torch.nn.Module):
        return None
    name = name_of(given)
    if is_language_model(given):
        raise ValueError(f"{name} {NEEDS_A_PROMPT}")
    if tokenizer is None:
        raise ValueError(f"{name} is a loaded model, so it needs its tokenizer. Pass tokenizer=...")
    _check_head(name, given)
    return as_it_is(name, given, tokenizer, labels, head)


def as_it_is(
    name: str,
    given: torch.nn.Module,
    tokenizer: PreTrainedTokenizerBase,
    labels: Labels | None,
    head: Head | None = None,
) -> Model:
    """Trained or not."""
    precision = own_precision(given)
    is_copied = precision is not None and is_cheap_to_copy(given)

    def load(*_: object) -> torch.nn.Module:
        return copy.deepcopy(given).float() if is_copied else given

    model = token_model(name, getattr(given, "config", None), tokenizer, labels, load=load, head=head)
    return replace(
        model, device_name=lambda _: placement(given), own_precision=lambda _: None if is_copied else precision
    )


def name_of(module: object) -> str:
    return getattr(getattr(module, "config", None), "name_or_path", None) or type(module).__name__


def is_language_model(module: object) -> bool:
    return bool(getattr(module, "can_generate", bool)())


def _check_head(name: str, module: torch.nn.Module) -> None:
    """A head added to a checkpoint of another kind has a bias of exactly zero until it is trained."""
    config = getattr(module, "config", None)
    linears = [layer for layer in module.modules() if isinstance(layer, torch.nn.Linear)]
    if not linears or not getattr(config, "architectures", None) or is_saved_as_classifier(config):
        return
    bias = linears[-1].bias
    if bias is None or bias.is_meta:
        log.warning("%s was not saved as a classifier. Unless you have trained it since, its head is random.", name)
    elif not bias.any():
        raise ValueError(f"{name} {NO_HEAD}")
