"""Interactions as masks over a tokenizer's tokens, to train on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from spanex_common.arguments import Json
from spanex_dataset.reading import BadSpans, Columns, DataLabels, Reading, parse_row, row_decoder
from spanex_dataset.schema import LABELS, TYPES, Instance, Interaction
from spanex_metric.core.explanation import is_relevant
from spanex_metric.core.layout import Layout
from spanex_metric.core.settings import checked_positive
from spanex_metric.models.forward.tokens import Tokens, own_copy

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def token_masks(
    tokenizer: PreTrainedTokenizerBase,
    *,
    max_length: int | None = None,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
) -> Callable[[Mapping[str, object]], Json]:
    """A function for `Dataset.map` that tokenises a row and marks the tokens of its interactions.

    It returns the tokenizer's inputs, and the `rationale_mask` of the annotations that justify the label. `links` has
    each interaction's `premise_mask` and `hypothesis_mask`, `type`, `level`, `annotator`, `explainer`, whether it
    `justifies` the label, and whether it `is_cut` by truncation. A mask has a 0 or 1 for each token.

    Args:
        tokenizer: A fast tokenizer.
        max_length: The most tokens in a row. Default: the tokenizer's own limit.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
    """
    checked_positive("max_length", max_length)
    own = own_copy(getattr(tokenizer, "name_or_path", None) or "the model", tokenizer)
    tokens = Tokens(own, max_length or int(tokenizer.model_max_length))
    return partial(_mapped, tokens, Reading.of(locals()))


def _mapped(tokens: Tokens, reading: Reading, given: Mapping[str, object]) -> Json:
    # The rows and batches of a plain `Dataset` know its features, and so what its class ids mean.
    features = getattr(getattr(given, "formatter", None), "features", None)
    with_names = row_decoder(features.to_dict() if features else {}, reading) or (lambda row: row)
    fields: Json = dict(given)
    if type(given).__name__ != "LazyBatch":
        return _masked(tokens, _parsed(with_names(fields), reading))
    columns: Json = {}
    for values in zip(*fields.values(), strict=True):
        row = with_names(dict(zip(fields, values, strict=True)))
        for name, value in _masked(tokens, _parsed(row, reading)).items():
            columns.setdefault(name, []).append(value)
    return columns


def _parsed(row: object, reading: Reading) -> Instance:
    instance = parse_row(row, reading)
    if reading.class_ids and any(each.type in TYPES for each in instance.annotations):
        raise ValueError(
            "The labels are numbers without names, and the label decides which interactions justify it. "
            'Name them from class 0, as in data_labels=["entailment", "neutral", "contradiction"].'
        )
    reading.finish(row_by_row=True)
    return instance


def _masked(tokens: Tokens, instance: Instance) -> Json:
    layout = Layout.of(instance)
    encoded = tokens.encode(layout)

    def mask(words: set[int]) -> list[int]:
        return [int(not words.isdisjoint(own)) for own in encoded.token_words]

    links = []
    rationale: set[int] = set()
    for interaction in instance.interactions or [Interaction()]:  # Arrow cannot tell the type of an empty list.
        premise, hypothesis = map(set, layout.by_part(chain(*layout.sides(interaction))))
        justifies = _justifies(interaction, instance)
        if justifies:
            rationale |= premise | hypothesis
        links.append(
            {
                "premise_mask": mask(premise),
                "hypothesis_mask": mask(hypothesis),
                "type": interaction.type or "",
                "level": interaction.level or "",
                "annotator": "" if interaction.annotator is None else str(interaction.annotator),
                "explainer": interaction.explainer or "",
                "justifies": justifies,
                "is_cut": not encoded.cut.isdisjoint(premise | hypothesis),
            }
        )
    ids, segments = encoded.intact.ids, encoded.intact.segments
    inputs = {"input_ids": list(ids), "attention_mask": [1] * len(ids)}
    if segments is not None:
        inputs["token_type_ids"] = list(segments)
    return {**inputs, "rationale_mask": mask(rationale), "links": links}


def _justifies(interaction: Interaction, instance: Instance) -> bool:
    """Outside SpanEx's types and labels there is no telling, so every annotation does."""
    if interaction.explainer or not any(interaction.spans):
        return False
    if interaction.type not in TYPES or instance.label not in LABELS:
        return True
    return is_relevant(instance.label, interaction.merged_type)
