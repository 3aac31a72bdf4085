"""Turn one score for each word or token, as captum and SHAP give, into a ranked explanation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from spanex_common.arguments import Json
from spanex_dataset.reading import credited, list_of, parse_row, ranked_words, score_of
from spanex_dataset.schema import Instance, interaction_row
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import OPERATORS
from spanex_metric.models.forward.tokens import Tokens, own_copy

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def rank_words(
    instance: object,
    scores: Iterable[float],
    *,
    tokenizer: PreTrainedTokenizerBase | None = None,
    name: str = "word_scores",
) -> list[Json]:
    """One scored interaction for each word of an instance.

    Args:
        instance: One row.
        scores: One number for each word, Part 1 first. With `tokenizer`, one for each token of the encoded pair,
            special tokens too; a word then gets the sum of its tokens'.
        tokenizer: The tokenizer whose tokens `scores` are for.
        name: The explainer's name in results.
    """
    parsed = parse_row(instance)
    if tokenizer is not None:
        token_scores = [score_of(each) for each in list_of(scores, "scores")]
        scores = _summed_by_word(parsed, token_scores, tokenizer)
    return [interaction_row(each, parsed) for each in credited(ranked_words(scores, parsed), name)]


def _summed_by_word(instance: Instance, scores: list[float], tokenizer: PreTrainedTokenizerBase) -> list[float]:
    tokens = Tokens(own_copy("the model", tokenizer), tokenizer.model_max_length, OPERATORS["delete"])
    encoded = tokens.encode(Layout.of(instance))
    if len(scores) != len(encoded.token_words):
        raise ValueError(
            f"There are {len(scores)} scores for {len(encoded.token_words)} tokens. Give one for each token of "
            "tokenizer(premise, hypothesis, truncation=True, split_special_tokens=True), without padding."
        )
    sums = [0.0] * len(encoded.layout)
    for score, words in zip(scores, encoded.token_words, strict=True):
        for word in words:
            sums[word] += score / len(words)
    return sums
