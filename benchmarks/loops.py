"""The two reference loops that the scorer is timed against. They share no inference code with it."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from spanex_metric.core.cases import Case
from spanex_metric.core.layout import Layout


def authors_loop(model: Any, tokenizer: Any, cases: Sequence[Case]) -> int:
    """(a) Each explanation by itself, in batches of two, with the intact input again for each of three scores."""
    rows = 0
    for _, intact, without, only in _explanations(tokenizer, cases):
        for perturbed in (without, only, only):
            _probabilities(model, tokenizer, [intact, perturbed])
            rows += 2
    return rows


def careful_loop(model: Any, tokenizer: Any, cases: Sequence[Case]) -> tuple[list[tuple[float, ...]], list[int]]:
    """(b) Distinct rows, sorted by length, in batches of 32. Returns each explanation's three p, and rows' lengths."""
    explanations = list(_explanations(tokenizer, cases))
    rows = sorted(dict.fromkeys(row for _, *own in explanations for row in own), key=lambda row: len(row[0]))
    found = torch.cat([_probabilities(model, tokenizer, rows[at : at + 32]) for at in range(0, len(rows), 32)])
    of_row = dict(zip(rows, found, strict=True))
    triples = [
        tuple(float(of_row[row][of_row[own[0]].argmax()]) for row in own)
        for _, *own in sorted(explanations, key=lambda explanation: explanation[0])
    ]
    return triples, [len(row[0]) for row in rows]


def _explanations(tokenizer: Any, cases: Sequence[Case]) -> Iterator[tuple[str, Any, Any, Any]]:
    for case in cases:
        layout = Layout.of(case.instance, "authors")
        batch = tokenizer(*(words.strings() for words in layout.parts), is_split_into_words=True, truncation=True)
        token_words = [
            None if part is None else layout.positions(part)[word]
            for part, word in zip(batch.sequence_ids(), batch.word_ids(), strict=True)
        ]
        ids, segments = tuple(batch["input_ids"]), tuple(batch.get("token_type_ids", ()))
        for explanation in case.explanations:
            chosen = {word for each in explanation.interactions for side in layout.sides(each) for word in side}
            rows = [
                tuple(
                    tokenizer.mask_token_id if word in gone else id_ for id_, word in zip(ids, token_words, strict=True)
                )
                for gone in (set(), chosen, set(range(len(layout))) - chosen)
            ]
            yield case.key, (rows[0], segments), (rows[1], segments), (rows[2], segments)


def _probabilities(model: Any, tokenizer: Any, rows: Sequence[Any]) -> Any:
    inputs = [{"input_ids": list(ids), **({"token_type_ids": list(own)} if own else {})} for ids, own in rows]
    with torch.no_grad():
        return model(**tokenizer.pad(inputs, return_tensors="pt").to(model.device)).logits.softmax(-1).cpu()
