import random

import pytest
import torch

from spanex_metric.models.forward.engines import classifier_engines
from tests.helpers import engines_named, random_rows, shaken, tiny_bert

DEBERTA_V3 = {
    "relative_attention": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 8,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "pooler_hidden_size": 32,
    "max_position_embeddings": 64,
}
MODELS = [
    *((kind, {}) for kind in ("Bert", "Roberta", "XLMRoberta", "Camembert")),
    ("Bert", {"hidden_act": "relu", "num_hidden_layers": 1}),
    ("DebertaV2", DEBERTA_V3),
    ("DebertaV2", DEBERTA_V3 | {"max_relative_positions": 12}),
    ("DebertaV2", DEBERTA_V3 | {"position_buckets": -1, "max_relative_positions": 6, "share_att_key": False}),
    ("DebertaV2", DEBERTA_V3 | {"position_biased_input": True, "type_vocab_size": 2, "norm_rel_ebd": "none"}),
]


@pytest.mark.parametrize(("kind", "options"), MODELS)
@torch.no_grad()
def test_packed_rows_of_any_length_get_the_stock_logits(kind, options):
    generator, model = random.Random(0), shaken(tiny_bert(kind=kind, **options))
    runners = engines_named("packed", classifier_engines(model, 0, 150))
    for longest in (1, 9, 60, 20):
        rows = random_rows(generator, 12, longest, segments=True)
        expected = [model(torch.tensor([row.ids]), token_type_ids=torch.tensor([row.segments])).logits for row in rows]
        for runner in runners:
            torch.testing.assert_close(runner.logits(rows), torch.cat(expected), atol=1e-4, rtol=0)


@pytest.mark.parametrize("options", [{"conv_kernel_size": 3}, {"pos_att_type": ["c2p"]}, {"relative_attention": False}])
def test_a_deberta_of_another_design_is_not_packed(options):
    model = tiny_bert(kind="DebertaV2", **DEBERTA_V3 | options)
    assert classifier_engines(model, 0, None)[0].name == "padded"
