"""Span pairs from communities in a model's attention between the two parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import networkx as nx
import numpy as np

from spanex_dataset.schema import Interaction
from spanex_dataset.segmentation import runs
from spanex_metric.core.layout import Layout
from spanex_metric.models.classifiers import TorchClassifier
from spanex_metric.models.encoded import EncodedTokens

NO_ATTENTION = "gives no attention weights between its input tokens. Use the occlusion method instead."


@contextmanager
def giving_attention(model: Any) -> Iterator[None]:
    """Fused attention never forms the weights, so switch to the plain kind for a while."""
    before = getattr(getattr(model, "config", None), "_attn_implementation", "eager")
    try:
        if before != "eager":
            model.set_attn_implementation("eager")
        yield
    finally:
        if before != "eager":
            model.set_attn_implementation(before)


def word_attention(classifier: TorchClassifier, encoded: EncodedTokens, layer: int, head: int | None) -> np.ndarray:
    """The mean attention from each word's tokens to each word's tokens."""
    name, length = type(classifier.model).__name__, len(encoded.intact.ids)
    try:
        output = classifier.stock.output([encoded.intact], output_attentions=True)
    except TypeError:
        raise ValueError(f"{name} {NO_ATTENTION}") from None
    layers = getattr(output, "encoder_attentions", None) or getattr(output, "attentions", None)
    if not layers or any(each is None or each.shape[-2:] != (length, length) for each in layers):
        raise ValueError(f"{name} {NO_ATTENTION}")
    heads = layers[_checked_index("layer", layer, len(layers))][0].float().cpu().numpy()
    weights = heads.mean(axis=0) if head is None else heads[_checked_index("head", head, len(heads))]

    words = sorted(encoded.visible)
    shares = np.array([[word in own for own in encoded.token_words] for word in words], dtype=float).reshape(-1, length)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
    return np.asarray(shares @ weights @ shares.T)


def community_pairs(attention: np.ndarray, words: list[int], layout: Layout, seed: int) -> list[Interaction]:
    """`attention[i, j]` is from `words[i]` to `words[j]`."""
    index = {word: position for position, word in enumerate(words)}
    one, two = ([word for word in words if layout.part_of(word) == part] for part in (0, 1))
    edges = [(a, b, float(attention[index[a], index[b]])) for pair in product(one, two) for a, b in (pair, pair[::-1])]
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(edge for edge in edges if edge[2] > 0)
    if not graph:
        return []
    both_ways = (attention + attention.T) / 2
    pairs = []
    for community in sorted(map(sorted, nx.community.louvain_communities(graph, seed=seed))):
        spans = (runs([word for word in community if layout.part_of(word) == part]) for part in (0, 1))
        for a, b in product(*spans):
            block = both_ways[np.ix_([index[word] for word in a], [index[word] for word in b])]
            pairs.append(layout.interaction(a, b, float(block.mean())))
    return pairs


def _checked_index(what: str, index: int, count: int) -> int:
    if not -count <= index < count:
        raise ValueError(
            f"There is no {what} {index}: the model has {count}. Give 0 to {count - 1}, or -1 for the last."
        )
    return index
