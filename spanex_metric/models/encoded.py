"""One instance as a model takes it in, ready to be perturbed."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spanex_metric.core.layout import Layout


class TokenRow(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...] | None


@dataclass(frozen=True)
class Encoded:
    layout: Layout
    visible: frozenset[int]  # The words that reach the model, wholly or in part.
    cut: frozenset[int]  # The words that truncation removed, wholly or in part.

    def without(self, words: Collection[int]) -> Hashable:
        """The model's input with these words perturbed."""
        raise NotImplementedError

    def only(self, words: Collection[int]) -> Hashable:
        """The model's input with everything else perturbed."""
        return self.without(self.visible.difference(words))


@dataclass(frozen=True)
class EncodedText(Encoded):
    """For a model that is a function of text, where words can only be deleted."""

    def without(self, words: Collection[int]) -> tuple[str, str | None]:
        gone = set(words)
        texts = [self._text(part, gone) for part in range(len(self.layout.parts))]
        return texts[0], texts[1] if len(texts) > 1 else None

    def _text(self, part: int, gone: set[int]) -> str:
        words = self.layout.parts[part]
        kept = [index for index, position in enumerate(self.layout.positions(part)) if position not in gone]
        if len(kept) == len(words):
            return words.text
        pieces = []
        for previous, index in zip([None, *kept], kept, strict=False):
            if previous is not None:
                gap = words.text[words.ends[index - 1] : words.starts[index]]
                pieces.append(gap if gap or previous == index - 1 else " ")  # Strangers must not fuse into one word.
            pieces.append(words.text[words.starts[index] : words.ends[index]])
        return "".join(pieces)


@dataclass(frozen=True)
class EncodedTokens(Encoded):
    intact: TokenRow
    token_words: Sequence[range]  # Empty for a special token.
    mask_id: int | None  # None deletes.
    lone_id: int | None  # Stands in when no token at all is left, as a model cannot run on nothing.

    def without(self, words: Collection[int]) -> TokenRow:
        chosen = set(words)
        return self._perturbed([not chosen.isdisjoint(own) for own in self.token_words])

    def only(self, words: Collection[int]) -> TokenRow:
        chosen = set(words)
        return self._perturbed([bool(own) and chosen.isdisjoint(own) for own in self.token_words])

    def _perturbed(self, is_hit: Sequence[bool]) -> TokenRow:
        ids, segments = self.intact
        if self.mask_id is not None:
            ids = tuple(self.mask_id if hit else token for token, hit in zip(ids, is_hit, strict=True))
        else:
            ids = tuple(token for token, hit in zip(ids, is_hit, strict=True) if not hit)
            segments = segments and tuple(segment for segment, hit in zip(segments, is_hit, strict=True) if not hit)
        if ids:
            return TokenRow(ids, segments)
        if self.lone_id is None:
            raise ValueError("An input has no token left, and the tokenizer has no start or end token to stand in.")
        return TokenRow((self.lone_id,), None if segments is None else (0,))
