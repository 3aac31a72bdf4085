"""What the kinds that are a classifier module with a tokenizer have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch

from spanex_metric.core.settings import Settings
from spanex_metric.models.forward.borrowing import borrowed
from spanex_metric.models.forward.tokens import own_copy, stand_in_id
from spanex_metric.models.labels import Labels, class_names, known_task
from spanex_metric.models.model import Model
from spanex_metric.models.token_classifier import Head, TokenClassifier
from spanex_metric.models.weights import device_of

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedTokenizerBase

NEEDS_A_PROMPT = (
    "is a language model, and has no trained classification head. Give it a prompt, as with --prompt nli "
    "(in Python, prompt='nli' or spanex_metric.Prompted), or fine-tune it first (scripts/finetune.py)."
)


def token_model(
    name: str,
    config: PreTrainedConfig | None,
    tokenizer: PreTrainedTokenizerBase,
    labels: Labels | None,
    *,
    load: Callable[[Settings, torch.device], torch.nn.Module],
    head: Head | None = None,
) -> Model:
    """`head` is by default what the config says."""
    tokenizer = own_copy(name, tokenizer)
    check_has_vocabulary(name, tokenizer)
    if head is None:
        head = head_of(name, config)

    @contextmanager
    def opened(settings: Settings, device: torch.device) -> Iterator[TokenClassifier]:
        module = load(settings, device)
        with borrowed(module, device_of(module)):
            yield TokenClassifier(module, tokenizer, settings, head)

    notes = []
    if getattr(config, "num_labels", None) == 1 and not head.is_multi_label:
        notes.append(f"{name} has one output, which is read as the logit of class 1. That is wrong for a regression.")
    return Model(
        name,
        opened,
        device_name=lambda device: device.type,
        labels=class_names(name, config, labels),
        task=known_task(name, config),
        can_mask=tokenizer.mask_token_id is not None,
        check_stand_in=lambda text: stand_in_id(tokenizer, text),
        takes_tokens=True,
        can_attend=True,
        has_gradients=True,
        can_set_precision=True,
        notes=tuple(notes),
    )


def head_of(name: str, config: PreTrainedConfig | None) -> Head:
    problem = getattr(config, "problem_type", None)
    if problem == "regression":
        raise ValueError(
            f"{name} is a regression model, and the scores need class probabilities. Pass a function that scales its "
            "output to between 0 and 1, such as lambda pairs: similarity(pairs).clip(0, 5) / 5, with "
            "target='LABEL_1': the scores are then drops in that output. If it is a logit, unset config.problem_type."
        )
    return Head(is_multi_label=problem == "multi_label_classification")


def check_has_vocabulary(name: str, tokenizer: PreTrainedTokenizerBase) -> None:
    if len(tokenizer) <= len(tokenizer.all_special_tokens):  # What transformers makes of a folder with no tokenizer.
        raise ValueError(f"{name} has no tokenizer files. Save the tokenizer there with save_pretrained.")


def is_saved_as_classifier(config: PreTrainedConfig) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in config.architectures or ())
