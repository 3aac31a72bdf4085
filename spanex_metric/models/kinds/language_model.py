"""A prompted language model, by name or loaded."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import torch
import transformers

from spanex_common.messages import located, shown
from spanex_metric.core.settings import Settings
from spanex_metric.models.addresses import is_server
from spanex_metric.models.forward.borrowing import borrowed
from spanex_metric.models.forward.prompt_tokens import PromptTokens
from spanex_metric.models.forward.tokens import own_copy
from spanex_metric.models.kinds import loaded, server
from spanex_metric.models.kinds.pipeline import is_pipeline
from spanex_metric.models.kinds.stored import stored_model
from spanex_metric.models.kinds.token_model import check_has_vocabulary
from spanex_metric.models.labels import Labels, class_names
from spanex_metric.models.local_language_model import LocalLanguageModel
from spanex_metric.models.model import Model
from spanex_metric.models.prompt import Prompt, Prompted
from spanex_metric.models.prompt_classifier import PromptClassifier, where_it_answers
from spanex_metric.models.weights import device_of, own_precision, placement

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedTokenizerBase

_WRITES_NO_TEXT = "is no language model, so it cannot be prompted. Score a classifier without a prompt."


def recognise(given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None) -> Model | None:
    if not isinstance(given, Prompted):
        return None
    inner, tokenizer = given._model, tokenizer if given._tokenizer is None else given._tokenizer
    if is_pipeline(inner):
        inner, tokenizer = inner.model, inner.tokenizer if tokenizer is None else tokenizer
    if is_server(inner):
        model = server.of(inner, given._prompt)
    elif isinstance(inner, str | os.PathLike):
        model = _by_name(os.fspath(inner), tokenizer, given._prompt)
    else:
        model = _as_loaded(inner, tokenizer, given._prompt)
    if labels is not None and class_names(model.name, None, labels) != model.labels:
        raise ValueError(
            f"The classes of {model.name} are those of its prompt, {shown(model.labels)}. Leave out --labels."
        )
    return model


def is_language_model(given: object) -> bool:
    if isinstance(given, str | os.PathLike):
        return is_server(given) or stored_model(os.fspath(given)).is_language_model
    return loaded.is_language_model(given.model if is_pipeline(given) else given)


def _by_name(name: str, tokenizer: PreTrainedTokenizerBase | None, prompt: Prompt) -> Model:
    stored = stored_model(name)
    if not stored.is_language_model:
        raise ValueError(f"{name} {_WRITES_NO_TEXT}")
    kind = _kind_of(stored.config)

    def precision(asked: str) -> str | None:
        if stored.is_quantised:
            return f"{asked}, quantised"
        return None if asked == "fp32" else asked

    def load(settings: Settings, device: torch.device) -> torch.nn.Module:
        return stored.load(kind, settings.precision, device)

    model = _model(name, stored.config, stored.tokenizer() if tokenizer is None else tokenizer, prompt, load)
    if tokenizer is None:
        model = replace(model, revision=stored.revision(), latest_revision=stored.revision)
    return replace(model, own_precision=precision, check_weights=partial(stored.check, kind))


def _kind_of(config: PreTrainedConfig) -> type:
    """A vision-language model is loaded whole, and is given no image."""
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING and hasattr(config, "vision_config")
    return transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM


def _as_loaded(module: object, tokenizer: PreTrainedTokenizerBase | None, prompt: Prompt) -> Model:
    name = loaded.name_of(module)
    if not (isinstance(module, torch.nn.Module) and loaded.is_language_model(module)):
        raise ValueError(f"{name} {_WRITES_NO_TEXT}")
    if tokenizer is None:
        raise ValueError(f"{name} is a loaded model, so it needs its tokenizer. Pass tokenizer=...")
    model = _model(name, module.config, tokenizer, prompt, lambda *_: module)
    return replace(model, device_name=lambda _: placement(module), own_precision=lambda _: own_precision(module))


def _model(
    name: str,
    config: PreTrainedConfig,
    tokenizer: PreTrainedTokenizerBase,
    prompt: Prompt,
    load: Callable[[Settings, torch.device], torch.nn.Module],
) -> Model:
    check_has_vocabulary(name, tokenizer)
    tokens_for = partial(PromptTokens, own_copy(name, tokenizer), is_causal=not config.is_encoder_decoder)
    with located(name):
        tokens = tokens_for(prompt)

    @contextmanager
    def opened(settings: Settings, device: torch.device) -> Iterator[PromptClassifier]:
        module = load(settings, device)
        with borrowed(module, device_of(module)):

            def local(own: Prompt) -> LocalLanguageModel:
                return LocalLanguageModel(module, tokens if own is prompt else tokens_for(own), settings)

            yield where_it_answers(local, prompt)

    return Model(
        name,
        opened,
        device_name=lambda device: device.type,
        labels=class_names(name, None, list(prompt.answers)),
        has_gradients=True,
        can_reply=True,
        can_set_precision=True,
        text_count=prompt.text_count,
        prompt=tokens.wording.record,
        check_instance=prompt.check_instance,
    )
