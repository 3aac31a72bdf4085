"""An instance as token ids, and its perturbed rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

_NO_SEGMENT = -1
_TOKEN_BYTES = 8


class TokenRow(bytes):
    """Each token's id and segment as two int32. Bytes are cut from an array, compared and joined again at C's speed."""

    __slots__ = ()

    @classmethod
    def of(cls, ids: Sequence[int], segments: Sequence[int] | None = None) -> "TokenRow":
        return cls(np.array([ids, segments or [_NO_SEGMENT] * len(ids)], np.int32).T.tobytes())

    @property
    def length(self) -> int:
        return len(self) // _TOKEN_BYTES

    @property
    def ids(self) -> tuple[int, ...]:
        return tuple(_tokens(self)[:, 0].tolist())

    @property
    def segments(self) -> tuple[int, ...] | None:
        segments = tuple(_tokens(self)[:, 1].tolist())
        return None if _NO_SEGMENT in segments else segments


class Padded(NamedTuple):
    """Rows as a model takes them."""

    ids: torch.Tensor
    segments: torch.Tensor | None
    mask: torch.Tensor

    @classmethod
    def of(cls, rows: Sequence[TokenRow], pad_id: int = 0) -> "Padded":
        lengths, tokens = np.array(list(map(len, rows))) // _TOKEN_BYTES, _tokens(b"".join(rows))
        is_token = np.arange(lengths.max()) < lengths[:, None]
        ids, segments = np.full(is_token.shape, pad_id), np.zeros(is_token.shape, int)
        ids[is_token], segments[is_token] = tokens.T
        has_segments = tokens[0, 1] != _NO_SEGMENT
        mask = torch.from_numpy(is_token.astype(int))
        return cls(torch.from_numpy(ids), torch.from_numpy(segments) if has_segments else None, mask)


@dataclass
class EncodedTokens:
    visible: frozenset[int]
    cut: frozenset[int]
    intact: TokenRow
    token_words: Sequence[range]  # Empty for a special token.
    mask_id: int | None  # Without one, tokens are deleted.
    lone_id: int | None  # Stands in when no token at all is left, as a model cannot run on nothing.

    def rows(self, keep: np.ndarray, shared_stay: np.ndarray | bool) -> list[TokenRow]:
        places, words = self._words_of_tokens
        are_kept, stays = keep[:, words], np.ones((len(keep), self.intact.length), bool)
        stays[:, places] = np.where(np.reshape(shared_stay, (-1, 1)), are_kept.any(axis=1), are_kept.all(axis=1))
        tokens = np.tile(_tokens(self.intact), (len(keep), 1, 1))
        if self.mask_id is None:
            tokens, lengths = tokens[stays], stays.sum(axis=1)
        else:
            tokens[~stays, 0], lengths = self.mask_id, np.full(len(keep), self.intact.length)
        content, ends = tokens.tobytes(), (_TOKEN_BYTES * lengths.cumsum()).tolist()
        return [TokenRow(content[start:end]) or self.lone_row() for start, end in pairwise([0, *ends])]

    def lone_row(self) -> TokenRow:
        if self.lone_id is None:
            raise ValueError("An input has no token left, and the tokenizer has no start or end token to stand in.")
        return TokenRow.of([self.lone_id], None if self.intact.segments is None else [0])

    @cached_property
    def _words_of_tokens(self) -> tuple[list[int], np.ndarray]:
        """The places of the tokens that have words, and a column of words for each, filled up with its last."""
        places = [place for place, own in enumerate(self.token_words) if own]
        firsts = np.array([self.token_words[place][0] for place in places], int)
        lasts = np.array([self.token_words[place][-1] for place in places], int)
        return places, np.minimum(firsts + np.arange((lasts - firsts).max(initial=0) + 1)[:, None], lasts)


def _tokens(content: bytes) -> np.ndarray:
    return np.frombuffer(content, np.int32).reshape(-1, 2)
