"""A zero-shot-classification pipeline, which is asked itself."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch

from spanex_common.messages import shown
from spanex_metric.core.layout import Layout
from spanex_metric.core.settings import Settings
from spanex_metric.models.forward.borrowing import borrowed, own_attention
from spanex_metric.models.forward.quiet import quietly
from spanex_metric.models.forward.tokens import max_length, own_copy
from spanex_metric.models.kinds import loaded
from spanex_metric.models.kinds.function import FunctionClassifier
from spanex_metric.models.kinds.pipeline import Pipeline, is_pipeline, options_of
from spanex_metric.models.labels import Labels, class_names, listed_names
from spanex_metric.models.model import Model
from spanex_metric.models.texts import TextRow
from spanex_metric.models.weights import device_of, own_precision, placement

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_DEFAULT_TEMPLATE = "This example is {}."


def recognise(given: object, tokenizer: PreTrainedTokenizerBase | None, labels: Labels | None) -> Model | None:
    """The candidates are the pipeline's own, or else `labels`."""
    if not (is_pipeline(given) and hasattr(given, "entailment_id")):
        return None
    name, options = loaded.name_of(given.model), options_of(given)
    names = None if labels is None else listed_names(name, labels)
    candidates = list(options.get("candidate_labels") or names or ())
    if not candidates or len(set(candidates)) < len(candidates):
        raise ValueError(
            f"The zero-shot pipeline of {name} has the candidate labels {shown(candidates)}. "
            "Give distinct ones, as pipeline(..., candidate_labels=[...]) or as labels=[...]."
        )
    if names and set(names) != set(candidates):
        raise ValueError(f"The classes of {name} are its candidate labels, {shown(candidates)}. Leave out labels.")
    classes = [f"not {candidates[0]}", *candidates] if len(candidates) == 1 else candidates
    template, is_multi_label = options.get("hypothesis_template", _DEFAULT_TEMPLATE), bool(options.get("multi_label"))

    @contextmanager
    def opened(settings: Settings, _: torch.device) -> Iterator[FunctionClassifier]:
        with borrowed(given.model, device_of(given.model)):
            yield _ZeroShot(given, candidates, template, settings, is_multi_label=is_multi_label)

    return Model(
        name,
        opened,
        device_name=lambda _: placement(given.model),
        labels=class_names(name, None, classes),
        own_precision=lambda _: own_precision(given.model),
        text_count=1,
        prompt={"template": template, "answers": dict(zip(candidates, candidates, strict=True))},
    )


class _ZeroShot(FunctionClassifier):
    engine = "pipeline"

    def __init__(
        self, pipeline: Pipeline, candidates: list[str], template: str, settings: Settings, *, is_multi_label: bool
    ) -> None:
        super().__init__(self._ask, settings, are_independent=is_multi_label and len(candidates) > 1)
        self._pipeline, self._candidates = copy.copy(pipeline), candidates
        tokenizer = self._pipeline.tokenizer = own_copy("the pipeline", pipeline.tokenizer)
        tokenizer.model_max_length = max_length(tokenizer, pipeline.model)
        hypotheses = tokenizer(list(map(template.format, candidates)), add_special_tokens=False).input_ids
        # The most tokens of a text that the pipeline keeps for any candidate.
        self._room = tokenizer.model_max_length - tokenizer.num_special_tokens_to_add(True) - min(map(len, hypotheses))

    def _kept(self, layout: Layout) -> list[int]:
        """Words that the pipeline would cut are left out, so that deleting others does not bring them in."""
        (words,) = layout.parts
        tokens = self._pipeline.tokenizer(words.text, add_special_tokens=False, verbose=False).encodings[0]
        if len(tokens) <= self._room or self._pipeline.tokenizer.truncation_side == "left":
            return [len(words)]
        end = tokens.offsets[self._room - 1][1]
        return [sum(start < end for start in words.starts)]

    def _ask(self, pairs: Sequence[TextRow]) -> list[list[float]]:
        rows = []
        for text, _ in pairs:
            # One input at a time, as padding changes some models' answers. The pipeline refuses an empty text.
            with quietly(), own_attention(self._pipeline.model):
                answer = self._pipeline(text or " ", self._candidates, batch_size=1)
            scores = dict(zip(answer["labels"], answer["scores"], strict=True))
            rows.append([scores[candidate] for candidate in self._candidates])
        return rows
