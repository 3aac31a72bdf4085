"""Tokenise and truncate a pair once, and find each token's words."""

from __future__ import annotations

import copy
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import torch

from spanex_common.messages import shown
from spanex_common.older_libraries import allow_split_words
from spanex_dataset.schema import Span
from spanex_dataset.segmentation import Words
from spanex_metric.core.layout import Layout
from spanex_metric.models.forward.token_rows import EncodedTokens, TokenRow

if TYPE_CHECKING:
    from transformers import BatchEncoding, PreTrainedTokenizerBase

_NO_LIMIT = 1_000_000  # Tokenizers without a limit declare 1e30.


@dataclass(frozen=True)
class Tokens:
    """`tokenizer` must be an `own_copy`."""

    tokenizer: PreTrainedTokenizerBase
    max_length: int

    def encode(self, layout: Layout, mask_id: int | None = None) -> EncodedTokens:
        batch, token_words = self._pre_split(layout) if layout.protocol == "authors" else self._as_text(layout)
        kept = self._kept(batch.sequence_ids(0))
        lost: set[int] = set()
        for index in set(range(len(token_words))).difference(kept):
            lost.update(token_words[index])
        token_words = [token_words[index] for index in kept]
        hidden = lost.difference(*token_words)

        def column(name: str) -> tuple[int, ...]:
            return tuple(map(batch[name][0].__getitem__, kept))

        lone_ids = (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id, self.tokenizer.unk_token_id)
        return EncodedTokens(
            visible=frozenset(range(len(layout))) - hidden,
            cut=frozenset(lost),
            intact=TokenRow.of(column("input_ids"), column("token_type_ids") if "token_type_ids" in batch else None),
            token_words=token_words,
            mask_id=mask_id,
            lone_id=next((each for each in lone_ids if each is not None), None),
        )

    def _as_text(self, layout: Layout) -> tuple[BatchEncoding, list[range]]:
        batch = self._tokenize([words.text for words in layout.parts], is_split=False)
        token_words = []
        for part, offsets in zip(batch.sequence_ids(0), batch.encodings[0].offsets, strict=True):
            if part is None:
                token_words.append(range(0))
            else:
                token_words.append(layout.positions(part)[_words_of_token(layout.parts[part], Span(*offsets))])
        return batch, token_words

    def _pre_split(self, layout: Layout) -> tuple[BatchEncoding, list[range]]:
        parts = []
        for words in layout.parts:
            parts.append([self._prefix + word for word in words.strings()])
        batch = self._tokenize(parts, is_split=True)
        token_words = []
        for part, word in zip(batch.sequence_ids(0), batch.word_ids(0), strict=True):
            token_words.append(range(0) if part is None else layout.positions(part)[word : word + 1])
        return batch, token_words

    def _tokenize(self, parts: Sequence[str | list[str]], *, is_split: bool) -> BatchEncoding:
        batches = [[part] for part in parts]  # Outside a batch, an empty second text drops the pair format.
        return self.tokenizer(*batches, is_split_into_words=is_split, split_special_tokens=True, verbose=False)

    @cached_property
    def _prefix(self) -> str:
        """What `add_prefix_space=True` puts before each word of a byte-level BPE."""
        return " " if "ByteLevel" in repr(self.tokenizer.backend_tokenizer.pre_tokenizer) else ""

    def _kept(self, parts: Sequence[int | None]) -> list[int]:
        """The tokens that `truncation=True` keeps. The tokenizer's own takes quadratic time on two long texts."""
        if len(parts) <= self.max_length:
            return list(range(len(parts)))
        tokens_of: dict[int | None, list[int]] = {None: [], 0: [], 1: []}
        for index, part in enumerate(parts):
            tokens_of[part].append(index)
        kept = tokens_of.pop(None)
        room = max(0, self.max_length - len(kept))
        shorter, longer = sorted(tokens_of.values(), key=len)
        share = min(len(shorter), room // 2)
        for side, count in ((shorter, share), (longer, room - share)):
            kept += side[len(side) - count :] if self.tokenizer.truncation_side == "left" else side[:count]
        return sorted(kept)


def own_copy(name: str, tokenizer: PreTrainedTokenizerBase) -> PreTrainedTokenizerBase:
    """Calling a tokenizer changes its backend's truncation and special-token settings, so that part is copied."""
    if not getattr(tokenizer, "is_fast", False):
        raise ValueError(
            f"The tokenizer of {name}, {type(tokenizer).__name__}, gives no character offsets. "
            "Use a fast tokenizer, or pass a function from text pairs to probabilities as the model."
        )
    own, backend = copy.copy(tokenizer), tokenizer.backend_tokenizer
    for key, value in vars(tokenizer).items():
        if value is backend:
            vars(own)[key] = copy.deepcopy(backend)
        elif isinstance(value, dict):  # Its special tokens are in one.
            vars(own)[key] = copy.copy(value)
    allow_split_words(own)
    return own


def stand_in_id(tokenizer: PreTrainedTokenizerBase, mask_with: str | None) -> int | None:
    """Each token is replaced by one, so that the input keeps its length."""
    if mask_with is None:
        return tokenizer.mask_token_id
    exact = tokenizer.backend_tokenizer.token_to_id(mask_with)
    ids = tokenizer(mask_with, add_special_tokens=False).input_ids
    if exact is None and (len(ids) != 1 or ids == [tokenizer.unk_token_id]):
        tokens = tokenizer.convert_ids_to_tokens(ids)
        raise ValueError(
            f"mask_with is {shown(mask_with)}, which its tokenizer reads as {shown(tokens)}. "
            f"Give one token of its vocabulary, such as {shown(tokenizer.unk_token or '_')}."
        )
    return int(ids[0] if exact is None else exact)


def max_length(tokenizer: PreTrainedTokenizerBase, model: torch.nn.Module, asked: int | None = None) -> int:
    """`asked` replaces the tokenizer's limit, but not the model's."""
    limits = [asked or tokenizer.model_max_length, _NO_LIMIT]
    config = getattr(model, "config", None)
    positions = getattr(getattr(config, "text_config", None) or config, "max_position_embeddings", None)
    if isinstance(positions, int) and positions > 0:
        tables = (module for name, module in model.named_modules() if name.endswith("embeddings.position_embeddings"))
        padding = getattr(next(tables, None), "padding_idx", None)  # RoBERTa's positions start after it.
        # An adapter's soft prompt takes positions too.
        virtual = getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None) or 0
        limits.append((positions if padding is None else positions - padding - 1) - virtual)
    return int(min(limits))


def _words_of_token(words: Words, token: Span) -> slice:
    overlapped = words.overlapping(token)
    if overlapped:
        return slice(overlapped.start, overlapped.stop)
    # Whitespace goes with the next word, and at the end of a text with the last.
    following = max(0, min(bisect_right(words.ends, token.start), len(words) - 1))
    return slice(following, following + 1)
