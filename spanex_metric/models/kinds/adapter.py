"""A stored PEFT adapter. `peft` is imported only when one is met."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_PREFIX = re.compile(r"^base_model\.(model\.)?")
_HEAD = re.compile(r"((classifier|classification_head)(\.out_proj)?|score)\.weight")


def class_count(place: str, commit: str | None) -> int | None:
    """The size of the head that it brings, which neither its config nor its base's records."""
    for name, weight in _weights(place, commit).items():
        if _HEAD.fullmatch(name):
            return len(weight)
    return None


def put_on(base: PreTrainedModel, place: str, commit: str | None, vocabulary: int) -> tuple[torch.nn.Module, set[str]]:
    """The model as `peft` loads it, and the names of the base's weights that the adapter brings itself."""
    import peft

    has_no_weights = base.device.type == "meta"
    if vocabulary > len(base.get_input_embeddings().weight):
        base.resize_token_embeddings(vocabulary, mean_resizing=not has_no_weights)
    module = peft.PeftModel.from_pretrained(base, place, revision=commit, low_cpu_mem_usage=has_no_weights)
    return module, set(_weights(place, commit))


def _weights(place: str, commit: str | None) -> dict[str, torch.Tensor]:
    import peft

    weights = peft.load_peft_weights(place, device="cpu", revision=commit)
    return {_PREFIX.sub("", name): weight for name, weight in weights.items()}
