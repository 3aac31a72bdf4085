import random

import pytest
import torch
import transformers

from spanex_metric.models.forward.engines import prompt_engines
from tests.helpers import answers_one_by_one, engines_named, random_rows, shaken

ANSWERS = [(5,), (5, 6, 7), (4, 3), (8, 9)]
SIZES = {
    "t5": {"d_ff": 16, "d_kv": 8, "num_layers": 1, "num_heads": 2},
    "bart": {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16},
}


@pytest.mark.parametrize("kind", SIZES)
@torch.no_grad()
def test_one_pass_of_the_encoder_serves_every_answer(kind):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=40, d_model=16, decoder_start_token_id=0, **SIZES[kind])
    model, rows = shaken(transformers.AutoModelForSeq2SeqLM.from_config(config)), random_rows(random.Random(0), 12, 9)
    expected, encoded = answers_one_by_one(model, rows, ANSWERS), []
    model.get_encoder().register_forward_hook(lambda _, __, output: encoded.extend(output[0]))
    for runner in engines_named("encoded once", prompt_engines(model, ANSWERS, None)):
        encoded.clear()
        torch.testing.assert_close(runner.logits(rows), expected, atol=1e-4, rtol=0)
        assert len(encoded) == len(rows)
