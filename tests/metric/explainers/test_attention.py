import numpy as np
import pytest
from pytest import approx

import spanex_dataset
from spanex_dataset.schema import Instance
from spanex_metric import explain
from spanex_metric.core.layout import Layout
from spanex_metric.explainers.attention import community_pairs
from tests.helpers import tiny_bert, word_tokenizer


def test_attention_recovers_planted_blocks_and_ranks_them():
    layout, attention = Layout.of(Instance("a b c d e", "v w x y z")), np.full((10, 10), 0.001)
    for one, two, weight in (([0, 1], [7, 8], 0.2), ([2, 4], [9], 0.5), ([3], [5, 6], 0.3)):
        attention[np.ix_(one, two)], attention[np.ix_(two, one)] = weight + 0.1, weight - 0.1
    attention[:5, :5] = 0.9  # Attention within a part must not count.
    pairs = community_pairs(attention, list(range(10)), layout, seed=0)
    found = {("a b c d e"[slice(*each.premise)], "v w x y z"[slice(*each.hypothesis)]): each.score for each in pairs}
    assert found == approx({("a b", "x y"): 0.2, ("c", "z"): 0.5, ("e", "z"): 0.5, ("d", "v w"): 0.3})


def test_attention_is_seeded_keeps_top_k_and_leaves_the_model_as_it_was():
    model, rows = tiny_bert(), spanex_dataset.read("sample")[:4]

    def run(**options):
        return [
            row["interactions"]
            for row in explain(model, rows, tokenizer=word_tokenizer(), method="attention", **options)
        ]

    assert run(top_k=2) == [interactions[:2] for interactions in run()]
    assert {len(interactions) for interactions in run(top_k=2)} == {2}
    assert run(layer=0, head=1) != run()
    with pytest.raises(ValueError, match="no head 2: the model has 2"):
        run(head=2)
    assert model.config._attn_implementation == "sdpa"
