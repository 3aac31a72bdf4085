"""Span pairs from communities in a model's attention between the two parts."""

from itertools import product

import networkx as nx
import numpy as np

from spanex_dataset.schema import Interaction
from spanex_dataset.segmentation import runs
from spanex_metric.core.game import Game
from spanex_metric.core.layout import Layout
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options


def find(game: Game, options: Options) -> Found:
    attention, words = game.attention(options.layer, options.head)
    return Found(community_pairs(attention, words, game.layout, game.seed))


def community_pairs(attention: np.ndarray, words: list[int], layout: Layout, seed: int) -> list[Interaction]:
    """`attention[i, j]` is from `words[i]` to `words[j]`."""
    index = {word: position for position, word in enumerate(words)}
    graph = nx.DiGraph()
    for one, two in product(*layout.by_part(words)):
        for source, target in ((one, two), (two, one)):
            weight = float(attention[index[source], index[target]])
            if weight > 0:
                graph.add_edge(source, target, weight=weight)
    if not graph:
        return []

    both_ways = (attention + attention.T) / 2
    pairs = []
    for community in sorted(map(sorted, nx.community.louvain_communities(graph, seed=seed))):
        in_part_1, in_part_2 = layout.by_part(community)
        for a, b in product(runs(in_part_1), runs(in_part_2)):
            block = both_ways[np.ix_([index[word] for word in a], [index[word] for word in b])]
            pairs.append(layout.interaction(a, b, float(block.mean())))
    return pairs
