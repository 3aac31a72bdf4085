"""Class probabilities for token rows, from a torch module."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch

from spanex_common.messages import log, shown
from spanex_dataset.schema import Instance
from spanex_metric.core.classifier import Classifier, Embedded, Progress, Sizes, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import OPERATORS, Operator
from spanex_metric.core.settings import Settings
from spanex_metric.models.embedding import embedded
from spanex_metric.models.forward.checking import CheckedEngine
from spanex_metric.models.forward.ending import ending_of
from spanex_metric.models.forward.engines import classifier_engines
from spanex_metric.models.forward.stock import Stock
from spanex_metric.models.forward.token_rows import EncodedTokens, TokenRow
from spanex_metric.models.forward.tokens import Tokens, max_length, stand_in_id
from spanex_metric.models.weights import device_of
from spanex_metric.models.word_attention import word_attention

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

# Rows of different lengths, and two of one length.
PROBES = (
    Instance("Two women are running in a park near the old river, and it is not raining.", "Nobody is outside."),
    Instance("A dog sleeps.", "A cat runs."),
    Instance("A cat runs.", "A dog sleeps."),
)


class Head(NamedTuple):
    """How the model's owner, such as a pipeline, runs it."""

    is_multi_label: bool = False
    max_length: int | None = None
    truncates: bool = False


class TokenClassifier(Classifier[TokenRow]):
    """Use it while the model is `borrowed`."""

    def __init__(
        self, model: torch.nn.Module, tokenizer: PreTrainedTokenizerBase, settings: Settings, head: Head
    ) -> None:
        config, device = getattr(model, "config", None), device_of(model)
        self._tokens = Tokens(tokenizer, max_length(tokenizer, model, head.max_length))
        self._truncates = head.truncates
        self._mask_id = stand_in_id(tokenizer, settings.mask_with)
        self._vocabulary = getattr(config, "vocab_size", None)

        pad_id = getattr(config, "pad_token_id", tokenizer.pad_token_id)
        pad_id = None if pad_id is None or pad_id < 0 else pad_id
        self._stock = Stock(model, device, pad_id)
        probes = [self.encode(Layout.of(instance)).intact for instance in PROBES]
        if any(probes[0].segments or ()) and "token_type_ids" not in self._stock.optional_inputs:
            log.warning("%s.forward has no token_type_ids, so it gets no segment ids.", type(model).__name__)
        self._stock.check_callable(probes[0])
        self._ending = ending_of(self._stock, probes)
        is_multi_label = self._ending == "sigmoid" or (head.is_multi_label and not self._ending)
        self.are_independent = is_multi_label and self._stock(probes[:1]).shape[1] > 1

        engines = classifier_engines(model, pad_id, settings.batch_tokens)
        self._engine = CheckedEngine(engines, model, probes, settings.precision)
        self.cure_for_nan = self._engine.cure_for_nan

    @property
    def engine(self) -> str:
        return self._engine.name

    def encode(self, layout: Layout, operator: Operator = OPERATORS["delete"]) -> EncodedTokens:
        encoded = self._tokens.encode(layout, self._mask_id if operator.needs_mask else None)
        encoded.intact = encoded.intact or encoded.lone_row()
        highest = max((*encoded.intact.ids, encoded.mask_id or 0))
        if self._vocabulary and highest >= self._vocabulary:
            raise ValueError(
                f"The tokenizer gives id {highest}, but the model has {self._vocabulary}. Use the model's own."
            )
        return encoded

    def probabilities(
        self, rows: Sequence[TokenRow], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        return self._as_probabilities(self._engine.outputs(rows, progress, fp32=fp32)).numpy()

    def attention(self, layout: Layout, layer: int, head: int | None) -> np.ndarray:
        return word_attention(self._stock, self.encode(layout), layer, head)

    def sizes(self, layout: Layout) -> Sizes | None:
        if self._truncates:
            return None
        token_words = replace(self._tokens, max_length=sys.maxsize).encode(layout).token_words
        tokens = [0] * len(layout.parts[0])
        for words in token_words:
            if words and words[0] < len(tokens):
                tokens[words[0]] += 1
        return Sizes.of(tokens, self._tokens.max_length, len(token_words) - sum(tokens))

    def shown(self, row: TokenRow) -> str:
        return shown(self._tokens.tokenizer.decode(list(row.ids)), 300)

    def embedded(self, layout: Layout) -> Embedded[torch.Tensor]:
        def probabilities_of(rows: Sequence[TokenRow]) -> torch.Tensor:
            return self._as_probabilities(self._stock(rows).cpu().double())

        encoded = self.encode(layout)
        return embedded(
            self._stock.model, self._tokens.tokenizer, encoded.intact, encoded.token_words, probabilities_of
        )

    def _as_probabilities(self, output: torch.Tensor) -> torch.Tensor:
        self.has_one_output = output.shape[1] == 1
        if self._ending:
            return output if output.shape[1] > 1 else torch.cat([1 - output, output], dim=1)
        if self.are_independent:
            return output.sigmoid()
        if output.shape[1] == 1:  # A softmax over (0, logit) is the sigmoid.
            output = torch.cat([torch.zeros_like(output), output], dim=1)
        return output.softmax(dim=1)
