"""A filled prompt, and the answers to it, as token ids."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import cycle, repeat
from typing import TYPE_CHECKING, NamedTuple

from spanex_common.messages import first_line, shown
from spanex_metric.models.prompt import Prompt

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_GUARD = "\ufdd0"  # Unicode keeps it from ever being a character. It hides a special token's string in a user's text.
_STEM = "Answer:"
_NOWHERE = (0, 0)

Ids = tuple[int, ...]
Token = tuple[int, tuple[int, int]]  # An id, and where its characters start and end.


class FollowUp(NamedTuple):
    """The model's answer to the prompt, and what it is asked next."""

    answer: str
    question: str


class PromptTokens:
    """`tokenizer` must be an `own_copy`."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, prompt: Prompt, *, is_causal: bool) -> None:
        self.tokenizer, self.prompt, self.is_causal = tokenizer, prompt, is_causal
        self.is_chat = prompt.chat and bool(tokenizer.chat_template)
        added = tokenizer.added_tokens_decoder
        self._specials = {token.content: id_ for id_, token in added.items() if token.special}
        longest_first = sorted(self._specials, key=len, reverse=True)
        self._special = re.compile(f"({'|'.join(map(re.escape, longest_first)) or '(?!)'})")
        self._before, self._after = self._around()
        self.answers = self._answers()

    def in_chat(self, *contents: str) -> str:
        """The user's and the model's turns, in turn."""
        return self._in_chats([contents])[0]

    def text(self, first: str, second: str | None, follow_up: FollowUp | None = None) -> str:
        content = self.prompt.filled(first, second)
        if self.is_chat:
            return self.in_chat(content, *follow_up or ())
        return f"{content} {follow_up.answer}\n{follow_up.question}\n" if follow_up else content

    def ids(
        self, first: str, second: str | None, stand_in: str | None = None, follow_up: FollowUp | None = None
    ) -> Ids:
        """A special token's string in the texts stays text, unless it is the `stand_in` for masked words."""
        return tuple(id_ for id_, _ in self.tokens(first, second, stand_in, follow_up))

    def batch(self, pairs: Sequence[tuple[str, str | None]], stand_in: str | None) -> list[Ids]:
        """The `ids` of many, which is quicker."""
        plain = [pair for pair in pairs if self._guarded(pair, stand_in) == pair]
        found = {}
        if plain:
            contents = [self.prompt.filled(*pair) for pair in plain]
            texts = self._in_chats([[content] for content in contents]) if self.is_chat else contents
            encoded = self.tokenizer(texts, add_special_tokens=False, return_attention_mask=False, verbose=False)
            for pair, ids in zip(plain, encoded.input_ids, strict=True):
                found[pair] = (*self._before, *ids, *self._after)
        return [found.get(pair) or self.ids(*pair, stand_in) for pair in pairs]

    def tokens(
        self, first: str, second: str | None, stand_in: str | None = None, follow_up: FollowUp | None = None
    ) -> list[Token]:
        """The same ids, each with its place in the `text`."""
        texts = self._guarded((first, second), stand_in)
        text = self.text(*texts, follow_up)
        if texts == (first, second):
            encoding = self.tokenizer(text, add_special_tokens=False, verbose=False).encodings[0]
            tokens = list(zip(encoding.ids, encoding.offsets, strict=True))
        else:
            tokens = self._piece_by_piece(text)
        return [*zip(self._before, repeat(_NOWHERE)), *tokens, *zip(self._after, repeat(_NOWHERE))]

    def _guarded(self, pair: tuple[str, str | None], stand_in: str | None) -> tuple[str, str | None]:
        def guarded(special: re.Match[str]) -> str:
            return special.group() if special.group() == stand_in else _GUARD.join(special.group())

        return self._special.sub(guarded, pair[0]), pair[1] and self._special.sub(guarded, pair[1])

    def _in_chats(self, chats: Sequence[Sequence[str]]) -> list[str]:
        turns = []
        for chat in chats:
            turns.append([{"role": role, "content": text} for role, text in zip(cycle(("user", "assistant")), chat)])
        try:
            return list(self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True))
        except Exception as error:  # A template is a program, and may raise anything.
            raise ValueError(f"its chat template fails ({first_line(error)}). Give chat=False") from None

    def _piece_by_piece(self, text: str) -> list[Token]:
        """The template's own special tokens stay special, so only what lies between them is plain text."""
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

    def _plain(self, text: str) -> Ids:
        return tuple(id_ for id_, _ in self._plain_tokens(text))

    def _around(self) -> tuple[Ids, Ids]:
        """The tokens before and after a prompt. A causal model's answer follows it with no end token between."""
        if self.is_chat:
            return (), ()
        encoding = self.tokenizer(_STEM).encodings[0]
        own = [position for position, part in enumerate(encoding.sequence_ids) if part is not None]
        return tuple(encoding.ids[: own[0]]), () if self.is_causal else tuple(encoding.ids[own[-1] + 1 :])

    def _answers(self) -> list[Ids]:
        by_ids: dict[Ids, str] = {}
        for answer in self.prompt.answers.values():
            if self.is_causal and not self.is_chat:  # After a text, as a lone space may be a token of its own.
                ids = self._plain(f"{_STEM} {answer.removeprefix(' ')}")[len(self._plain(_STEM)) :]
            else:
                ids = self._plain(answer)
            is_unknown = self.tokenizer.unk_token_id in ids
            if not ids or is_unknown:
                raise ValueError(f"its tokenizer has no tokens for the answer {shown(answer)}. Choose another")
            if ids in by_ids:
                raise ValueError(
                    f"the answers {shown(by_ids[ids])} and {shown(answer)} have the same tokens. Change one"
                )
            by_ids[ids] = answer
        return list(by_ids)
