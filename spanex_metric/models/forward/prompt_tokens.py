"""A filled prompt, and the answers to it, as token ids."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import repeat
from typing import TYPE_CHECKING

from spanex_dataset.segmentation import Words
from spanex_metric.models.prompt import Prompt, Texts
from spanex_metric.models.wording import Ids, Wording, renderer, without_answer

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_GUARD = "\ufdd0"  # Unicode keeps it from ever being a character. It hides a special token's string in a user's text.
_NOWHERE = (0, 0)

Token = tuple[int, tuple[int, int]]  # An id, and where its characters start and end.


class PromptTokens:
    """`tokenizer` must be an `own_copy`."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, prompt: Prompt, *, is_causal: bool) -> None:
        self.tokenizer, self.is_causal = tokenizer, is_causal
        has_chat = prompt.chat and tokenizer.chat_template
        render = renderer(tokenizer.get_chat_template(), tokenizer.special_tokens_map) if has_chat else None
        self.wording = Wording(prompt, render, is_causal=is_causal)
        added = tokenizer.added_tokens_decoder
        self._specials = {token.content: id_ for id_, token in added.items() if token.special}
        longest_first = sorted(self._specials, key=len, reverse=True)
        self._special = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")
        self._before, self._after = self._around()
        self.answers = self._answers()

    def batch(self, rows: Sequence[Texts], stand_in: str | None = None) -> list[Ids]:
        """A special token's string in the texts stays text, unless it is the `stand_in` for masked words."""
        texts = [self.wording.text(self._guarded(row, stand_in)) for row in rows]
        answer, own = (self.wording.answers[0], self.answers[0]) if self.is_causal else ("", ())
        found = []
        for text, ids in zip(texts, self._encoded([text + answer for text in texts]), strict=True):
            found.append(self._whole(without_answer(text, ids, own, self._encode)))
        return found

    def with_turns(self, texts: Texts, answer: str, question: str) -> Ids:
        """Up to the model's reply to a further question, once it has given the answer."""
        return self._whole(self._encode(self.wording.text(self._guarded(texts, None), answer, question)))

    def places(self, texts: Texts) -> list[tuple[int, int]]:
        """For each of the prompt's tokens, where it stands in the wording's text."""
        (ids,), text = self.batch([texts]), self.wording.text(self._guarded(texts, None))
        tokens = self._tokens(text + (self.wording.answers[0] if self.is_causal else ""))
        added = 0 if tuple(id_ for id_, _ in tokens[: len(self._before)]) == self._before else len(self._before)
        return [*[_NOWHERE] * added, *(place for _, place in tokens), *[_NOWHERE] * len(ids)][: len(ids)]

    def sizes(self, words: Words) -> list[float]:
        """How many tokens each word takes."""
        sizes = [0.0] * len(words)
        for _, (start, _) in self._plain_tokens(words.text) if sizes else ():
            sizes[min(bisect_right(words.ends, start), len(words) - 1)] += 1
        return sizes

    def decode(self, ids: Ids) -> str:
        return str(self.tokenizer.decode(list(ids)))

    def _whole(self, ids: Ids) -> Ids:
        """With the start and end tokens, unless the template spells them."""
        ids = ids if ids[: len(self._before)] == self._before else self._before + ids
        ids = ids if ids[len(ids) - len(self._after) :] == self._after else ids + self._after
        return ids or (self.tokenizer.bos_token_id or self.tokenizer.eos_token_id or 0,)

    def _guarded(self, texts: Texts, stand_in: str | None) -> Texts:
        def guarded(special: re.Match[str]) -> str:
            return special.group() if special.group() == stand_in else _GUARD.join(special.group())

        return tuple(text and self._special.sub(guarded, text) for text in texts)

    def _encode(self, text: str) -> Ids:
        return self._encoded([text])[0]

    def _encoded(self, texts: list[str]) -> list[Ids]:
        options = {"add_special_tokens": False, "return_attention_mask": False, "verbose": False}
        found = list(map(tuple, self.tokenizer(texts, **options).input_ids)) if texts else []
        for number, text in enumerate(texts):
            if _GUARD in text:
                found[number] = tuple(id_ for id_, _ in self._tokens(text))
        return found

    def _tokens(self, text: str) -> list[Token]:
        """The template's own special tokens stay special, so only what lies between them is plain text."""
        if _GUARD not in text:
            encoding = self.tokenizer(text, add_special_tokens=False, verbose=False).encodings[0]
            return list(zip(encoding.ids, encoding.offsets, strict=True))
        tokens: list[Token] = []
        done = 0
        for number, guarded in enumerate(self._special.split(text)):
            piece = guarded.replace(_GUARD, "")
            own = [(self._specials[piece], (0, len(piece)))] if number % 2 else self._plain_tokens(piece)
            tokens += [(id_, (done + start, done + end)) for id_, (start, end) in own]
            done += len(piece)
        return tokens

    def _plain_tokens(self, text: str) -> list[Token]:
        """SentencePiece has the special tokens among its own pieces, so those are spelt out."""
        encoding = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False).encodings[0]
        tokens: list[Token] = []
        for id_, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            spelt = text[start:end].strip()
            is_special = self._specials.get(spelt) == id_
            tokens += zip(
                self.tokenizer.convert_tokens_to_ids(list(spelt)) if is_special else [id_], repeat((start, end))
            )
        return tokens

    def _around(self) -> tuple[Ids, Ids]:
        """The tokens before and after a prompt. A causal model's answer follows it with no end token between."""
        if self.wording.chat:
            return (), ()
        encoding = self.tokenizer("Answer:").encodings[0]
        own = [position for position, part in enumerate(encoding.sequence_ids) if part is not None]
        return tuple(encoding.ids[: own[0]]), () if self.is_causal else tuple(encoding.ids[own[-1] + 1 :])

    def _answers(self) -> list[Ids]:
        if self.is_causal:
            answers = self.wording.answer_ids(self._encode)
        else:
            answers = [tuple(id_ for id_, _ in self._plain_tokens(each)) for each in self.wording.answers]
        return self.wording.distinct([() if self.tokenizer.unk_token_id in ids else ids for ids in answers])
