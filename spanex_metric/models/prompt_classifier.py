"""Class probabilities from a prompted language model, in this process or behind a server."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from spanex_common.messages import log, shown
from spanex_dataset.schema import Instance
from spanex_dataset.segmentation import Words
from spanex_metric.core.classifier import Classifier, Progress, Sizes, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import OPERATORS, Operator
from spanex_metric.models.forward.token_rows import TokenRow
from spanex_metric.models.prompt import Prompt, Texts
from spanex_metric.models.texts import EncodedText, TextRow
from spanex_metric.models.wording import Ids, Wording

_ANSWERS = 0.05  # With less of its probability on the answers, a model does not.


class Tokeniser(Protocol):
    """From the texts that fill a prompt to the tokens before the answer."""

    wording: Wording
    answers: list[Ids]

    def batch(self, rows: Sequence[Texts], stand_in: str | None = None) -> list[Ids]: ...

    def sizes(self, words: Words) -> list[float]: ...

    def decode(self, ids: Ids) -> str: ...


class EncodedPrompt:
    """Words are perturbed in the text, and the prompt is then tokenised. Only the user's texts are ever cut."""

    def __init__(self, layout: Layout, stand_in: str | None, tokens: Tokeniser, limit: int) -> None:
        self._layout, self._stand_in, self._tokens, self._limit = layout, stand_in, tokens, limit
        self.further = tokens.wording.prompt.further_texts(layout.prompt_fields)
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
        found = self._tokens.batch([(*each, *self.further) for each in new], self._stand_in)
        self._known.update(zip(new, map(TokenRow.of, found), strict=True))
        return [self._known[each] for each in texts]

    def _cut_to(self, most: int) -> EncodedText:
        """The longer text loses words first."""
        return EncodedText(self._layout, self._stand_in, [min(len(words), most) for words in self._layout.parts])

    def _longest_fitting(self, most: int, keep: np.ndarray) -> EncodedText:
        def is_too_long(count: int) -> bool:
            return self._tokenised(self._cut_to(count).rows(keep))[0].length > self._limit

        fitting = bisect_left(range(most), True, key=is_too_long) - 1 if is_too_long(most) else most
        if fitting < 0:
            what = "The template with its further fields" if self.further else "The template alone"
            raise ValueError(f"{what} takes more than the model's {self._limit:,} tokens. Shorten it.")
        return self._cut_to(fitting)


class PromptClassifier(Classifier[TokenRow]):
    """`limit` is the most tokens of a prompt."""

    def __init__(self, tokens: Tokeniser, limit: int, mask_with: str | None) -> None:
        self._tokeniser, self._limit, self._mask_with = tokens, limit, mask_with
        self.opens_a_thought = bool(tokens.wording.chat and tokens.wording.chat.opens_a_thought)
        # An answer that begins with another one is part of that one's probability.
        self._is_shortest = [not _extends_another(answer, tokens.answers) for answer in tokens.answers]
        self._answer_mass: dict[TokenRow, float | None] = {}  # Kept for intact rows only, once they have run.

    def _log_probabilities(self, rows: Sequence[TokenRow], progress: Progress, *, fp32: bool) -> np.ndarray:
        """Of each answer. Unless its `_answer_mass` is kept, a row's may all be off by the same amount."""
        raise NotImplementedError

    def encode(self, layout: Layout, operator: Operator) -> EncodedPrompt:
        encoded = EncodedPrompt(layout, self._mask_with if operator.needs_mask else None, self._tokeniser, self._limit)
        self._answer_mass.setdefault(encoded.intact, None)
        return encoded

    def probabilities(
        self, rows: Sequence[TokenRow], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        logits = self._log_probabilities(rows, progress, fp32=fp32)
        for row, mass in zip(rows, np.exp(logits[:, self._is_shortest]).sum(axis=1).tolist(), strict=True):
            if row in self._answer_mass:
                self._answer_mass[row] = mass
        return softmax(logits)

    def mass_on_a_probe(self) -> float:
        row = self.encode(Layout.of(Instance("A dog sleeps.", "A cat runs.")), OPERATORS["delete"]).intact
        self.probabilities([row])
        return self._answer_mass[row] or 0

    def answer_mass(self, intact: TokenRow) -> float | None:
        return self._answer_mass[intact]

    def sizes(self, layout: Layout) -> Sizes:
        first, *second = layout.parts
        further = self._tokeniser.wording.prompt.further_texts(layout.prompt_fields)
        (others,) = self._tokeniser.batch([("", second[0].text if second else None, *further)])
        return Sizes.of(self._tokeniser.sizes(first), self._limit, len(others))

    def shown(self, row: TokenRow) -> str:
        return shown(self._tokeniser.decode(row.ids), 300)


def where_it_answers(classifier_for: Callable[[Prompt], PromptClassifier], prompt: Prompt) -> PromptClassifier:
    """A finished turn may be shown without its thought, though the model never answers without one."""
    plain = classifier_for(prompt)
    if not plain.opens_a_thought:
        return plain
    mass = plain.mass_on_a_probe()
    if mass >= _ANSWERS:
        return plain
    closed = classifier_for(replace(prompt, closes_a_thought=True))
    if closed.mass_on_a_probe() < max(_ANSWERS, 10 * mass):
        return plain
    log.warning("The model answers only after a thought, so it is given an empty one.")
    return closed


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _extends_another(answer: Ids, answers: Sequence[Ids]) -> bool:
    return any(other != answer and answer[: len(other)] == other for other in answers)
