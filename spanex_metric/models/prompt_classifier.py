"""Class probabilities from a prompted language model."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch

from spanex_common.messages import shown
from spanex_metric.core.classifier import Classifier, Embedded, Progress, Reply, Sizes, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Operator
from spanex_metric.core.settings import Settings
from spanex_metric.models.embedding import embedded
from spanex_metric.models.forward.answers import Answers
from spanex_metric.models.forward.checking import CheckedEngine
from spanex_metric.models.forward.engines import prompt_engines
from spanex_metric.models.forward.prompt_tokens import FollowUp, Ids, PromptTokens
from spanex_metric.models.forward.quiet import quietly
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.forward.tokens import max_length
from spanex_metric.models.texts import EncodedText, TextRow
from spanex_metric.models.token_classifier import PROBES
from spanex_metric.models.weights import device_of

if TYPE_CHECKING:
    from transformers import PreTrainedModel

_PROBE_TOKENS = 24
# Unicode keeps these from ever being characters. They carry each word's number through the templates.
_OPEN, _NUMBERED, _CLOSE = "\ufdd1", "\ufdd2", "\ufdd3"
_MARKED_WORD = re.compile(f"{_OPEN}([0-9]+){_NUMBERED}(.*?){_CLOSE}", re.DOTALL)


class EncodedPrompt:
    """Words are perturbed in the text, and the prompt is then tokenised. Only the user's texts are ever cut."""

    def __init__(self, layout: Layout, stand_in: str | None, tokens: PromptTokens, limit: int) -> None:
        self._layout, self._stand_in, self._tokens, self._limit = layout, stand_in, tokens, limit
        self._known: dict[TextRow, TokenRow] = {}
        self.text = self._longest_fitting(max(map(len, layout.parts)), np.ones((1, len(layout)), bool))
        self.visible, self.cut = self.text.visible, self.text.cut
        (self.intact,) = self._tokenised([self.text.intact])

    def rows(self, keep: np.ndarray, shared_stay: object) -> list[TokenRow]:
        rows = self._tokenised(self.text.rows(keep))
        for number, row in enumerate(rows):
            if row.length > self._limit:  # Stand-ins may take more tokens than their words did.
                own = keep[[number]]
                (rows[number],) = self._tokenised(self._longest_fitting(max(self.text.kept), own).rows(own))
        return rows

    def _tokenised(self, texts: Sequence[TextRow]) -> list[TokenRow]:
        new = [each for each in dict.fromkeys(texts) if each not in self._known]
        self._known.update(zip(new, map(TokenRow.of, self._tokens.batch(new, self._stand_in)), strict=True))
        return [self._known[each] for each in texts]

    def _cut_to(self, most: int) -> EncodedText:
        """The longer text loses words first."""
        return EncodedText(self._layout, self._stand_in, [min(len(words), most) for words in self._layout.parts])

    def _longest_fitting(self, most: int, keep: np.ndarray) -> EncodedText:
        def is_too_long(count: int) -> bool:
            return self._tokenised(self._cut_to(count).rows(keep))[0].length > self._limit

        fitting = bisect_left(range(most), True, key=is_too_long) - 1 if is_too_long(most) else most
        if fitting < 0:
            raise ValueError(f"The template alone takes more than the model's {self._limit:,} tokens. Shorten it.")
        return self._cut_to(fitting)


class PromptClassifier(Classifier[TokenRow]):
    """Use it while the model is `borrowed`."""

    def __init__(self, model: PreTrainedModel, tokens: PromptTokens, settings: Settings) -> None:
        answers = tokens.answers
        limit = max_length(tokens.tokenizer, model) - (max(map(len, answers)) - 1 if tokens.is_causal else 0)
        self._model, self._tokens, self._mask_with, self._limit = model, tokens, settings.mask_with, limit
        # An answer that begins with another one is part of that one's probability.
        self._is_shortest = [not _extends_another(answer, answers) for answer in answers]
        self._answer_mass: dict[TokenRow, float | None] = {}  # Kept for intact rows only, once they have run.

        # Two rows of one length that begin alike, and a shorter one that does not.
        probe = self._encoded(Layout.of(PROBES[0])).intact.ids[-_PROBE_TOKENS:]
        with_another_end = (*probe[:-3], *reversed(probe[-3:]))
        probes = [TokenRow.of(ids) for ids in (probe, with_another_end, probe[1:] or probe)]
        engines = prompt_engines(model, answers, settings.batch_tokens)
        self._engine = CheckedEngine(engines, model, probes, settings.precision)
        self.cure_for_nan = self._engine.cure_for_nan

    @property
    def engine(self) -> str:
        return self._engine.name

    def encode(self, layout: Layout, operator: Operator) -> EncodedPrompt:
        encoded = EncodedPrompt(layout, self._mask_with if operator.needs_mask else None, self._tokens, self._limit)
        self._answer_mass.setdefault(encoded.intact, None)
        return encoded

    def probabilities(
        self, rows: Sequence[TokenRow], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        logits = self._engine.outputs(rows, progress, fp32=fp32)
        for row, mass in zip(rows, logits[:, self._is_shortest].exp().sum(dim=1).tolist(), strict=True):
            if row in self._answer_mass:
                self._answer_mass[row] = mass
        return logits.softmax(dim=1).numpy()

    def answer_mass(self, intact: TokenRow) -> float | None:
        return self._answer_mass[intact]

    def sizes(self, layout: Layout) -> Sizes:
        first, *second = layout.parts
        tokens = [0] * len(first)
        encoding = self._tokens.tokenizer(
            first.text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        for start, _ in encoding.encodings[0].offsets if tokens else ():
            tokens[min(bisect_right(first.ends, start), len(first) - 1)] += 1
        return Sizes.of(tokens, self._limit, len(self._tokens.ids("", second[0].text if second else None)))

    def shown(self, row: TokenRow) -> str:
        return shown(self._tokens.tokenizer.decode(list(row.ids)), 300)

    def embedded(self, layout: Layout) -> Embedded[torch.Tensor]:
        answers = Answers(self._model, device_of(self._model), self._tokens.answers)

        def probabilities_of(rows: Sequence[TokenRow]) -> torch.Tensor:
            return answers(rows).cpu().double().softmax(dim=1)

        encoded = self._encoded(layout)
        words = token_words(self._tokens, encoded.text)
        return embedded(self._model, self._tokens.tokenizer, encoded.intact, words, probabilities_of)

    def reply(self, layout: Layout, answer: int, question: str, most_tokens: int) -> Reply:
        """Greedy. Texts that fill the model's context are cut to make room."""
        tokens = self._tokens
        follow_up = FollowUp(list(tokens.prompt.answers.values())[answer], question)
        room = len(tokens.ids("", "", follow_up=follow_up)) - len(tokens.ids("", "")) + most_tokens
        texts = self._encoded(layout, room).text.intact
        ids = torch.tensor([tokens.ids(*texts, follow_up=follow_up)], device=device_of(self._model))
        with quietly():
            (output,) = self._model.generate(
                input_ids=ids,
                attention_mask=torch.ones_like(ids),
                max_new_tokens=most_tokens,
                do_sample=False,
                num_beams=1,
            )
        new = output[ids.shape[1] if tokens.is_causal else 1 :]
        return Reply(tokens.tokenizer.decode(new, skip_special_tokens=True), len(new))

    def _encoded(self, layout: Layout, room: int = 0) -> EncodedPrompt:
        return EncodedPrompt(layout, None, self._tokens, self._limit - room)


def _extends_another(answer: Ids, answers: Sequence[Ids]) -> bool:
    return any(other != answer and answer[: len(other)] == other for other in answers)


def token_words(tokens: PromptTokens, encoded: EncodedText) -> list[set[int]]:
    """The user's words that each token of the intact prompt belongs to. The template's own tokens have none."""
    first, second = encoded.intact
    marked_first = _marked(encoded, 0, first)
    marked = tokens.text(marked_first, None if second is None else _marked(encoded, 1, second))
    if _MARKED_WORD.sub(r"\2", marked) != tokens.text(first, second):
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
    for _, (start, end) in tokens.tokens(first, second):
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
