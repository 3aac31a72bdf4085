"""What the kinds that are a torch module with a tokenizer have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch

from spanex_common.messages import log
from spanex_metric.core.settings import Settings
from spanex_metric.models.forward.tokens import own_copy
from spanex_metric.models.labels import Labels, class_names
from spanex_metric.models.model import Model
from spanex_metric.models.token_classifier import TokenClassifier, borrowed

if TYPE_CHECKING:
    from transformers import PreTrainedConfig, PreTrainedTokenizerBase

NO_HEAD = "has no trained classification head. Fine-tune it first (scripts/finetune.py), or name a classifier."


def token_model(
    name: str,
    config: PreTrainedConfig | None,
    tokenizer: PreTrainedTokenizerBase,
    labels: Labels | None,
    *,
    load: Callable[[torch.device], torch.nn.Module],
    device_name: Callable[[torch.device], str],
) -> Model:
    tokenizer = own_copy(name, tokenizer)
    check_has_vocabulary(name, tokenizer)
    problem = getattr(config, "problem_type", None)
    if problem in ("multi_label_classification", "regression"):
        log.warning("%s is a %s model, but is scored as if it chose one class.", name, problem)

    @contextmanager
    def opened(settings: Settings, device: torch.device) -> Iterator[TokenClassifier]:
        with borrowed(load(device)) as module:
            yield TokenClassifier(module, tokenizer, settings)

    return Model(
        name,
        opened,
        device_name,
        labels=class_names(name, config, labels),
        can_mask=tokenizer.mask_token_id is not None,
        can_attend=True,
        can_set_precision=True,
    )


def check_has_vocabulary(name: str, tokenizer: PreTrainedTokenizerBase) -> None:
    if len(tokenizer) <= len(tokenizer.all_special_tokens):  # What transformers makes of a folder with no tokenizer.
        raise ValueError(f"{name} has no tokenizer files. Save the tokenizer there with save_pretrained.")


def is_saved_as_classifier(config: PreTrainedConfig) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in config.architectures or ())
