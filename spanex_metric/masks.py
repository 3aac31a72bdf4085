"""Interactions as masks over a tokenizer's tokens, to train on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from spanex_common.arguments import Json
from spanex_dataset.reading import BadSpans, Columns, DataLabels, Reading, parse_row
from spanex_dataset.schema import LABELS, TYPES, Instance, Interaction
from spanex_metric.core.explanation import is_relevant
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import OPERATORS
from spanex_metric.core.settings import check_positive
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
    """A function for `Dataset.map`, batched or not, that tokenises a row and marks the tokens of its interactions.

    It returns the tokenizer's inputs, and the `rationale_mask` of the interactions that justify the label. `links` has
    each interaction's `premise_mask` and `hypothesis_mask`, `type`, `level`, `annotator`, whether it `justifies` the
    label, and whether it `is_cut` by truncation. A mask has a 0 or 1 for each token.

    Args:
        tokenizer: A fast tokenizer.
        max_length: The most tokens in a row. Default: the tokenizer's own limit.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
    """
    check_positive("max_length", max_length)
    own = own_copy(tokenizer.name_or_path or "the model", tokenizer)
    tokens = Tokens(own, max_length or int(tokenizer.model_max_length), OPERATORS["delete"])
    return partial(_mapped, tokens, Reading.of(columns, data_labels, bad_spans))


def _mapped(tokens: Tokens, reading: Reading, given: Mapping[str, object]) -> Json:
    if type(given).__name__ != "LazyBatch":
        return _masked(tokens, reading, given)
    batch: Json = dict(given)
    columns: Json = {}
    for values in zip(*batch.values(), strict=True):
        for name, value in _masked(tokens, reading, dict(zip(batch, values, strict=True))).items():
            columns.setdefault(name, []).append(value)
    return columns


def _masked(tokens: Tokens, reading: Reading, row: Mapping[str, object]) -> Json:
    instance = parse_row(dict(row), reading)
    reading.finish()
    layout = Layout.of(instance)
    encoded = tokens.encode(layout)

    def mask(words: set[int]) -> list[int]:
        return [int(not words.isdisjoint(own)) for own in encoded.token_words]

    links = []
    rationale: set[int] = set()
    for interaction in instance.interactions:
        premise, hypothesis, *_ = map(set, [*layout.sides(interaction), range(0)])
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
                "justifies": justifies,
                "is_cut": not encoded.cut.isdisjoint(premise | hypothesis),
            }
        )
    ids, segments = encoded.intact
    inputs = {"input_ids": list(ids), "attention_mask": [1] * len(ids)}
    if segments is not None:
        inputs["token_type_ids"] = list(segments)
    return {**inputs, "rationale_mask": mask(rationale), "links": links}


def _justifies(interaction: Interaction, instance: Instance) -> bool:
    """Outside SpanEx's types and labels there is no telling, so everything does."""
    if interaction.type not in TYPES or instance.label not in LABELS:
        return True
    return is_relevant(instance.label, interaction.merged_type)
