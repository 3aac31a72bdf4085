"""The two reference loops that the scorer is timed against. They share no inference code with it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from spanex_metric.core.cases import Case
from spanex_metric.core.layout import Layout

Row = tuple[tuple[int, ...], tuple[int, ...]]  # Token ids and segment ids.


class Inputs(NamedTuple):
    """What one explanation needs run."""

    key: str
    intact: Row
    without: Row
    only: Row


def authors_loop(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, cases: Sequence[Case]) -> int:
    """(a) Each explanation by itself, in batches of two, with the intact input again for each of three scores."""
    rows = 0
    for _, intact, without, only in _explanations(tokenizer, cases):
        for perturbed in (without, only, only):
            _probabilities(model, tokenizer, [intact, perturbed])
            rows += 2
    return rows


def careful_loop(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, cases: Sequence[Case]
) -> tuple[list[tuple[float, ...]], list[int]]:
    """(b) Distinct rows, sorted by length, in batches of 32. Returns each explanation's three p, and rows' lengths."""
    explanations = list(_explanations(tokenizer, cases))
    distinct: dict[Row, None] = {}
    for _, *own in explanations:
        distinct |= dict.fromkeys(own)
    rows = sorted(distinct, key=_length)
    found = torch.cat([_probabilities(model, tokenizer, rows[at : at + 32]) for at in range(0, len(rows), 32)])
    of_row = dict(zip(rows, found, strict=True))
    triples = []
    for _, intact, without, only in sorted(explanations, key=lambda inputs: inputs.key):
        predicted = of_row[intact].argmax()
        triples.append(tuple(float(of_row[row][predicted]) for row in (intact, without, only)))
    return triples, list(map(_length, rows))


def _length(row: Row) -> int:
    ids, _ = row
    return len(ids)


def _explanations(tokenizer: PreTrainedTokenizerBase, cases: Sequence[Case]) -> Iterator[Inputs]:
    for case in cases:
        layout = Layout.of(case.instance, "authors")
        batch = tokenizer(*(words.strings() for words in layout.parts), is_split_into_words=True, truncation=True)
        token_words = [
            None if part is None else layout.positions(part)[word]
            for part, word in zip(batch.sequence_ids(), batch.word_ids(), strict=True)
        ]
        ids, segments = tuple(batch["input_ids"]), tuple(batch.get("token_type_ids", ()))
        for explanation in case.explanations:
            chosen: set[int] = set()
            for interaction in explanation.interactions:
                chosen.update(*layout.sides(interaction))
            rows = []
            for gone in (set(), chosen, set(range(len(layout))) - chosen):
                masked = (
                    tokenizer.mask_token_id if word in gone else id_ for id_, word in zip(ids, token_words, strict=True)
                )
                rows.append((tuple(masked), segments))
            yield Inputs(case.key, *rows)


def _probabilities(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, rows: Sequence[Row]) -> torch.Tensor:
    inputs = [{"input_ids": list(ids), **({"token_type_ids": list(own)} if own else {})} for ids, own in rows]
    with torch.no_grad():
        return model(**tokenizer.pad(inputs, return_tensors="pt").to(model.device)).logits.softmax(-1).cpu()
