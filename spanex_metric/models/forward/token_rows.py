"""An instance as token ids, and its perturbed rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Operator


class TokenRow(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...] | None


@dataclass
class EncodedTokens:
    layout: Layout
    visible: frozenset[int]
    cut: frozenset[int]
    operator: Operator
    intact: TokenRow
    token_words: Sequence[range]  # Empty for a special token.
    mask_id: int  # 0 where the operator needs none.
    lone_id: int | None  # Stands in when no token at all is left, as a model cannot run on nothing.

    def without(self, words: Collection[int]) -> TokenRow:
        chosen = set(words)
        return self._perturbed([not chosen.isdisjoint(own) for own in self.token_words])

    def only(self, words: Collection[int]) -> TokenRow:
        chosen = set(words)
        return self._perturbed([bool(own) and chosen.isdisjoint(own) for own in self.token_words])

    def _perturbed(self, is_hit: Sequence[bool]) -> TokenRow:
        ids, segments = self.intact
        ids = self.operator.perturb(ids, is_hit, repeat(self.mask_id))
        if segments is not None and len(ids) != len(segments):  # A stand-in keeps its token's segment.
            segments = self.operator.perturb(segments, is_hit, segments)
        if ids:
            return TokenRow(ids, segments)
        if self.lone_id is None:
            raise ValueError("An input has no token left, and the tokenizer has no start or end token to stand in.")
        return TokenRow((self.lone_id,), None if segments is None else (0,))
