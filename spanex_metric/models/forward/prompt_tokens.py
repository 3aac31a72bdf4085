"""A filled prompt, and the answers to it, as token ids."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from spanex_common.messages import first_line, shown
from spanex_metric.models.prompt import Prompt

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_GUARD = "\ufdd0"  # Unicode keeps it from ever being a character. It hides a special token's string in a user's text.
_STEM = "Answer:"

Ids = tuple[int, ...]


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

    def in_chat(self, content: str) -> str:
        turn = [{"role": "user", "content": content}]
        try:
            return str(self.tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True))
        except Exception as error:  # A template is a program, and may raise anything.
            raise ValueError(f"its chat template fails ({first_line(error)}). Give chat=False") from None

    def ids(self, first: str, second: str | None, stand_in: str | None = None) -> Ids:
        """A special token's string in the texts stays text, unless it is the `stand_in` for masked words."""

        def guarded(special: re.Match[str]) -> str:
            return special.group() if special.group() == stand_in else _GUARD.join(special.group())

        texts = [text and self._special.sub(guarded, text) for text in (first, second)]
        content = self.prompt.filled(texts[0] or "", texts[1])
        text = self.in_chat(content) if self.is_chat else content
        ids: list[int] = []
        if texts == [first, second]:
            ids += self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids
        else:  # The template's own special tokens stay special, so only what lies between them is plain text.
            for number, piece in enumerate(self._special.split(text)):
                ids += [self._specials[piece]] if number % 2 else self._plain(piece.replace(_GUARD, ""))
        return (*self._before, *ids, *self._after)

    def _plain(self, text: str) -> Ids:
        """SentencePiece has the special tokens among its own pieces, so those are spelt out."""
        encoding = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False).encodings[0]
        ids: list[int] = []
        for id_, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            spelt = text[start:end].strip()
            is_special = self._specials.get(spelt) == id_
            ids += self.tokenizer.convert_tokens_to_ids(list(spelt)) if is_special else [id_]
        return tuple(ids)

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
