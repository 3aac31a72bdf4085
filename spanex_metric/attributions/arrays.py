"""Attributions as arrays, which have a number or a vector for each token."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from spanex_common.messages import log, shown
from spanex_dataset.reading import list_of, score_of
from spanex_metric.core.layout import Layout
from spanex_metric.models.forward.token_rows import EncodedTokens
from spanex_metric.models.forward.tokens import Tokens, own_copy

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_NEGLIGIBLE = 1e-6  # As a share of the largest score.
_CANCELLED = 1e-4  # Under a layer norm, a gradient sums to 0 but for rounding.
_NARROWEST_EMBEDDING = 16


def one_for_each(given: object) -> list[float]:
    """Without a batch axis of one, and summed over an embedding axis."""
    listed = [each.tolist() if hasattr(each, "tolist") else each for each in list_of(given, "scores")]
    if not any(isinstance(each, list | tuple) for each in listed):
        return list(map(score_of, listed))
    try:
        array = np.array(listed, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"The scores {shown(listed)} are no array of numbers. Give one instance's.") from None
    shape = array.shape
    while array.ndim > 1 and len(array) == 1:
        array = array[0]
    if array.ndim > 2:
        raise ValueError(f"The scores have the shape {shape}, which is a batch. Give one instance's, as scores[i].")
    if array.ndim == 2:
        if array.shape[1] > 1:
            _check_embedding_axis(array, shape)
        array = array.sum(1)
    return list(map(score_of, array.tolist()))


def _check_embedding_axis(array: np.ndarray, shape: tuple[int, ...]) -> None:
    """Embeddings are wide, and as wide as hardware likes. With no batch axis, they may be a padded batch."""
    tokens, width = array.shape
    is_padded = bool(((array[:, -1] == 0) & array.any(axis=1)).any())
    may_be_a_batch = len(shape) == 2 and (tokens == width or is_padded)
    if width < _NARROWEST_EMBEDDING or width % 8 or may_be_a_batch:
        raise ValueError(
            f"The scores have the shape {shape}. Of a batch, give one instance's, and of classes, pick one. "
            "If the last axis is an embedding's, sum over it."
        )
    cancels = np.abs(array.sum(1)).max() < _CANCELLED * np.linalg.norm(array, axis=1).max()
    if cancels:
        raise ValueError(
            f"The scores have the shape {shape}, and the last axis sums to 0. If it is of classes, pick one. "
            "If these are plain gradients, take their norm, or multiply them by the embeddings."
        )


def summed_by_word(layout: Layout, scores: list[float], tokenizer: PreTrainedTokenizerBase) -> list[float]:
    """A word that truncation cut off gets 0."""
    encoded, scores = _matched(layout, scores, tokenizer)
    sums = [0.0] * len(layout)
    for score, words in zip(scores, encoded.token_words, strict=True):
        for word in words:
            sums[word] += score / len(words)
    return sums


def _matched(
    layout: Layout, scores: list[float], tokenizer: PreTrainedTokenizerBase
) -> tuple[EncodedTokens, list[float]]:
    """The tokens, truncated as the scores were; and the scores without their padding."""
    own = own_copy("the model", tokenizer)

    def encoded(limit: int) -> EncodedTokens:
        return Tokens(own, limit).encode(layout)

    whole = encoded(2**62)
    count = len(whole.token_words)
    if len(scores) >= count:
        start = len(scores) - count if tokenizer.padding_side == "left" else 0
        if _is_negligible(np.array(scores[:start] + scores[start + count :]), beside=np.array(scores)):
            return whole, scores[start : start + count]
    elif _is_a_limit(len(scores), tokenizer):
        cut = encoded(len(scores))
        _check_strategy(layout.by_part(cut.cut), len(scores), tokenizer)
        return cut, scores
    raise ValueError(_mismatch(scores, tokenizer.convert_ids_to_tokens(list(whole.intact.ids))))


def _check_strategy(cut_words: list[list[int]], length: int, tokenizer: PreTrainedTokenizerBase) -> None:
    """A tokenizer remembers how it last truncated."""
    last = tokenizer.backend_tokenizer.truncation or {}
    strategy = last.get("strategy") if last.get("max_length") == length else None
    in_first, in_second = cut_words
    if (strategy == "only_first" and in_second) or (strategy == "only_second" and in_first):
        raise ValueError(
            f"The tokenizer last truncated with {strategy}, which cuts this pair elsewhere than scoring does. "
            "Explain the tokens that truncation=True gives."
        )
    if strategy is None and in_first and in_second:
        log.warning("Both texts are taken to be cut, as truncation=True does it.")


def _is_a_limit(length: int, tokenizer: PreTrainedTokenizerBase) -> bool:
    """Too few scores may as well be another tokenizer's, so there must be a sign of truncation."""
    return length in (tokenizer.model_max_length, (tokenizer.backend_tokenizer.truncation or {}).get("max_length"))


def _is_negligible(numbers: np.ndarray, *, beside: np.ndarray) -> bool:
    return bool((np.abs(numbers) <= _NEGLIGIBLE * np.abs(beside).max(initial=0)).all())


def _mismatch(scores: list[float], tokens: list[str]) -> str:
    if len(scores) < len(tokens):
        where = f"none from {shown(tokens[len(scores) : len(scores) + 5])} on"
        cure = f"If the input was truncated, set tokenizer.model_max_length = {len(scores)}"
    else:
        where = f"after {shown(tokens[-3:])} come {shown(scores[len(tokens) :])}, where padding would have 0"
        cure = "If the input was padded, keep the scores where its attention_mask is 1"
    return (
        f"There are {len(scores)} scores for {len(tokens)} tokens: {where}. Give one instance's, one for each token of "
        f"tokenizer(premise, hypothesis), special tokens too. {cure}."
    )
