"""A prompted language model in this process, which also gives gradients and replies."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING
from unittest.mock import patch

import numpy as np
import torch
import transformers

from spanex_metric.core.classifier import Embedded, Progress, Reply
from spanex_metric.core.layout import Layout
from spanex_metric.core.settings import Settings
from spanex_metric.models.embedding import embedded
from spanex_metric.models.forward.answers import Answers, without_adapter
from spanex_metric.models.forward.checking import CheckedEngine
from spanex_metric.models.forward.engines import prompt_engines
from spanex_metric.models.forward.prompt_tokens import PromptTokens
from spanex_metric.models.forward.quiet import quietly
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.forward.tokens import max_length
from spanex_metric.models.prompt_classifier import EncodedPrompt, PromptClassifier
from spanex_metric.models.texts import EncodedText
from spanex_metric.models.token_classifier import PROBES
from spanex_metric.models.weights import device_of

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_PROBE_TOKENS = 24
_TOKEN_SETTINGS = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id", "forced_bos_token_id")
# Unicode keeps these from ever being characters. They carry each word's number through the templates.
_OPEN, _NUMBERED, _CLOSE = "\ufdd1", "\ufdd2", "\ufdd3"
_MARKED_WORD = re.compile(f"{_OPEN}([0-9]+){_NUMBERED}(.*?){_CLOSE}", re.DOTALL)


class LocalLanguageModel(PromptClassifier):
    """Use it while the model is `borrowed`."""

    def __init__(self, model: PreTrainedModel, tokens: PromptTokens, settings: Settings) -> None:
        limit = max_length(tokens.tokenizer, model) - (max(map(len, tokens.answers)) - 1 if tokens.is_causal else 0)
        super().__init__(tokens, limit, settings.mask_with)
        self._model, self._tokens = model, tokens

        # Two rows of one length that begin alike, and a shorter one that does not.
        probe = self._encoded(Layout.of(PROBES[0])).intact.ids[-_PROBE_TOKENS:]
        with_another_end = (*probe[:-3], *reversed(probe[-3:]))
        probes = [TokenRow.of(ids) for ids in (probe, with_another_end, probe[1:] or probe)]
        engines = prompt_engines(model, tokens.answers, settings.batch_tokens)
        self._engine = CheckedEngine(engines, model, probes, settings.precision)
        self.cure_for_nan = self._engine.cure_for_nan

    @property
    def engine(self) -> str:
        return self._engine.name

    def _log_probabilities(self, rows: Sequence[TokenRow], progress: Progress, *, fp32: bool) -> np.ndarray:
        return self._engine.outputs(rows, progress, fp32=fp32).numpy()

    def embedded(self, layout: Layout) -> Embedded[torch.Tensor]:
        answers = Answers(self._model, device_of(self._model), self._tokens.answers)

        def probabilities_of(rows: Sequence[TokenRow]) -> torch.Tensor:
            return answers(rows).cpu().double().softmax(dim=1)

        encoded = self._encoded(layout)
        words = _token_words(self._tokens, encoded.text, encoded.further)
        return embedded(self._model, self._tokens.tokenizer, encoded.intact, words, probabilities_of)

    def reply(self, layout: Layout, answer: int, question: str, most_tokens: int) -> Reply:
        """Texts that fill the model's context are cut to make room."""
        tokens, prompt = self._tokens, self._tokens.wording.prompt
        turns, blank = (list(prompt.answers.values())[answer], question), ("", "", *prompt.further_texts(()))
        encoded = self._encoded(
            layout, len(tokens.with_turns(blank, *turns)) - len(tokens.batch([blank])[0]) + most_tokens
        )
        ids = tokens.with_turns((*encoded.text.intact, *encoded.further), *turns)
        new = self._greedy(ids, most_tokens)[len(ids) if tokens.is_causal else 1 :]
        return Reply(tokens.tokenizer.decode(new, skip_special_tokens=True), len(new))

    def _greedy(self, ids: Sequence[int], most_tokens: int) -> torch.Tensor:
        """`generate` would take a penalty on repeats from the model's own config, and quoting is repeating."""
        inner, inputs = without_adapter(self._model), torch.tensor([ids], device=device_of(self._model))
        plain = transformers.GenerationConfig(
            **{name: getattr(inner.generation_config, name) for name in _TOKEN_SETTINGS}
        )
        with quietly(), patch.object(inner, "generation_config", plain):
            return self._model.generate(
                input_ids=inputs, attention_mask=torch.ones_like(inputs), max_new_tokens=most_tokens
            )[0]

    def _encoded(self, layout: Layout, room: int = 0) -> EncodedPrompt:
        return EncodedPrompt(layout, None, self._tokens, self._limit - room)


def _token_words(tokens: PromptTokens, encoded: EncodedText, further: Sequence[str]) -> list[set[int]]:
    """The user's words that each token of the intact prompt belongs to. The template's own tokens have none."""
    first, second = encoded.intact
    marked_second = None if second is None else _marked(encoded, 1, second)
    marked = tokens.wording.text((_marked(encoded, 0, first), marked_second, *further))
    if _MARKED_WORD.sub(r"\2", marked) != tokens.wording.text((first, second, *further)):
        raise ValueError(
            "the chat template rewrites the text, so its tokens cannot be traced to words. Give chat=False"
        )

    words_at: dict[int, set[int]] = defaultdict(set)
    removed = 0
    for match in _MARKED_WORD.finditer(marked):
        start = match.start() - removed
        removed += len(match[0]) - len(match[2])
        for character in range(start, start + len(match[2])):
            words_at[character].add(int(match[1]))
    found = []
    for start, end in tokens.places((first, second, *further)):
        found.append(set().union(*(words_at[character] for character in range(start, end))))
    return found


def _marked(encoded: EncodedText, part: int, text: str) -> str:
    """`text` is the part's own, or its beginning."""
    words, pieces, done = encoded.layout.parts[part], [], 0
    for place, position in enumerate(encoded.layout.positions(part)[: encoded.kept[part]]):
        start, end = words.starts[place], words.ends[place]
        pieces.append(f"{text[done:start]}{_OPEN}{position}{_NUMBERED}{text[start:end]}{_CLOSE}")
        done = end
    return "".join([*pieces, text[done:]])
