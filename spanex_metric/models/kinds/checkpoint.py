"""A classifier, or an adapter for one, named by a Hub id or a folder."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import torch
import transformers

from spanex_dataset.schema import LABELS
from spanex_metric.core.settings import Settings
from spanex_metric.models.addresses import is_server
from spanex_metric.models.kinds.stored import NO_HEAD, Stored, stored_model
from spanex_metric.models.kinds.token_model import NEEDS_A_PROMPT, is_saved_as_classifier, token_model
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_OTHER_HEADS = ("ForTokenClassification", "ForMultipleChoice")  # Their weights are also called `classifier`.
_FIRST_CLASS_NAMES = {LABELS: "snli", ("SUPPORTS", "REFUTES", "NOT ENOUGH INFO"): "fever"}


def recognise(given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None) -> Model | None:
    """Reads everything but the weights. A checkpoint that may lack a head is checked now."""
    if not isinstance(given, str | os.PathLike):
        return None
    name, kind = os.fspath(given), transformers.AutoModelForSequenceClassification
    if is_server(name):
        raise ValueError(f"{name} is a server, whose model needs a prompt. Give one, as with --prompt nli.")
    stored = stored_model(name)
    if stored.is_language_model:
        raise ValueError(f"{name} {NEEDS_A_PROMPT}")
    if stored.adapter_task not in (None, "SEQ_CLS"):
        raise ValueError(f"{name} is an adapter for {stored.adapter_task}, so it {NO_HEAD}")
    if not stored.adapter and any(each.endswith(_OTHER_HEADS) for each in stored.config.architectures or ()):
        raise ValueError(f"{name} is a {stored.config.architectures[0]}, so it {NO_HEAD}")

    @cache
    def precision(asked: str) -> str | None:
        """A small model keeps fp32 weights beside the reduced ones, so that its error can be measured."""
        if stored.is_quantised:
            return f"{asked}, quantised"
        return asked if asked != "fp32" and stored.is_large(kind) else None

    def load(settings: Settings, device: torch.device) -> torch.nn.Module:
        return stored.load(kind, settings.precision if precision(settings.precision) else "fp32", device)

    model = token_model(name, stored.config, stored.tokenizer() if tokenizer is None else tokenizer, labels, load=load)
    check_weights = partial(stored.check, kind)
    if not is_saved_as_classifier(stored.config):
        check_weights()
    if stored.adapter and not stored.adapter.find("config.json") and labels is None:
        note = (
            f"{name} has no config.json, so its class names and kind of head are taken from its base. "
            "If they differ, save them beside it with model.config.save_pretrained."
        )
        model = replace(model, notes=(*model.notes, note))
    if tokenizer is None:  # With the caller's, the revision would not say all that decides the scores.
        model = replace(model, revision=stored.revision(), latest_revision=stored.revision)
    task = None if stored.adapter else model.task or _recorded_task(stored)
    return replace(model, task=task, own_precision=precision, check_weights=check_weights)


def _recorded_task(stored: Stored) -> str | None:
    """Our first checkpoints have it in their training record alone. Their class names say when to look for one."""
    task = _FIRST_CLASS_NAMES.get(tuple(name for _, name in sorted(stored.config.id2label.items())))
    if task is None:
        return None
    with suppress(OSError, ValueError, LookupError, TypeError):  # It is someone else's file, or there is none.
        record = json.loads(Path(stored.base.find("training.json") or "").read_bytes())
        if "spanex" in record["versions"] and record["settings"]["task"] == task:
            return task
    return None
