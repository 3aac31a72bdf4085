"""Turn one score for each word or token, as captum and SHAP give, into a ranked explanation."""

from typing import Any

from spanex_dataset.reading import credited, list_of, parse_row, ranked_words, score_of
from spanex_dataset.schema import Instance, interaction_row
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import OPERATORS
from spanex_metric.models.forward.tokens import Tokens, own_copy


def rank_words(instance: Any, scores: Any, *, tokenizer: Any = None, name: str = "word_scores") -> list[dict[str, Any]]:
    """One scored interaction for each word of `instance`, under the explainer `name`.

    `scores` has one number for each word, Part 1 first. With `tokenizer` it has one for each token of the encoded pair,
    special tokens too, and a word gets the sum of its tokens'.
    """
    parsed = parse_row(instance)
    if tokenizer is not None:
        scores = _summed_by_word(parsed, [score_of(each) for each in list_of(scores, "scores")], tokenizer)
    return [interaction_row(each, parsed) for each in credited(ranked_words(scores, parsed), name)]


def _summed_by_word(instance: Instance, scores: list[float], tokenizer: Any) -> list[float]:
    encoded = Tokens(own_copy("the model", tokenizer), tokenizer.model_max_length, OPERATORS["delete"]).encode(
        Layout.of(instance)
    )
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
