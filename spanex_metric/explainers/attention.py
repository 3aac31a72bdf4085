"""Span pairs from communities in a model's attention between the two parts."""

from itertools import product

import networkx as nx
import numpy as np

from spanex_dataset.schema import Interaction
from spanex_dataset.segmentation import runs
from spanex_metric.core.layout import Layout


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
