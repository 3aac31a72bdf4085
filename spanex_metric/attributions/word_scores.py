"""Turn what captum, SHAP or LIME give into a ranked explanation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spanex_common.arguments import Json, is_list_like
from spanex_dataset.reading import Columns, Reading, credited, list_of, parse_texts, ranked_words
from spanex_dataset.schema import interaction_row
from spanex_metric.attributions.arrays import one_for_each, summed_by_word
from spanex_metric.attributions.libraries import is_lime, is_shap, lime_pieces, shap_output
from spanex_metric.attributions.pieces import are_pieces, in_any_order, in_order
from spanex_metric.core.layout import Layout

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def rank_words(
    instance: object,
    scores: object,
    *,
    tokenizer: PreTrainedTokenizerBase | None = None,
    name: str = "word_scores",
    columns: Columns = None,
) -> list[Json]:
    """One scored interaction for each word of an instance.

    Args:
        instance: One row.
        scores: One number for each word, Part 1 first; a `shap.Explanation`; or LIME's explanation, or its list of
            words and weights. With `tokenizer`, one number for each token of the encoded pair, special tokens too, as
            captum gives them: they may have a batch or an embedding axis, and be padded or truncated.
        tokenizer: The tokenizer whose tokens `scores` are for. A word gets the sum of its tokens' scores.
        name: The explainer's name in results.
        columns: From our names of fields to the row's, such as {"premise": "passage"}.
    """
    reading = Reading.of(locals())
    parsed = parse_texts(instance, reading)
    reading.finish()
    by_word = _by_word(Layout.of(parsed), scores, tokenizer)
    return [interaction_row(each, parsed) for each in credited(ranked_words(by_word, parsed), name)]


def _by_word(layout: Layout, scores: object, tokenizer: PreTrainedTokenizerBase | None) -> list[float]:
    if is_lime(scores):
        return in_order(layout, lime_pieces(scores))
    if is_shap(scores):
        scores, strings = shap_output(scores)
        if strings:
            return in_order(layout, list(zip(strings, scores, strict=True)))
    if is_list_like(scores) and not hasattr(scores, "shape"):
        scores = list_of(scores, "scores")
    if are_pieces(scores):
        return in_any_order(layout, scores)
    numbers = one_for_each(scores)
    return numbers if tokenizer is None else summed_by_word(layout, numbers, tokenizer)
