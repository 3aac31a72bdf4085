import torch
from pytest import approx

import spanex_dataset
from spanex_metric import score
from tests.helpers import Odds, word_tokenizer

ROWS = spanex_dataset.read("sample")[:6]


def comprehensiveness(model, **options):
    return list(score(model, ROWS, **options).scores.aopc_comp)


def test_each_distinct_row_runs_once_in_batches_that_a_long_row_does_not_inflate():
    rows = [{"text": "dog " * 510}, *({"text": "dog " * (3 + number % 9) + "cat"} for number in range(31))]
    model = Odds()
    score(model, rows, [[{"text": [0, 3]}]] * 32, tokenizer=word_tokenizer(), batch_tokens=600)
    batches = model.batches[6:-2]  # The others probe the model, and check the batching against single rows.
    run = [row for batch in batches for row in batch]
    assert len(run) == len(set(run)) == 3 * 10
    assert all(len(batch) * max(map(len, batch)) <= 600 for batch in batches)
    assert sum(len(batch) * max(map(len, batch)) for batch in batches) < 1.1 * sum(map(len, run))
    assert max(map(len, batches)) > 3


def test_running_out_of_memory_halves_the_batch(caplog):
    class Cramped(Odds):
        def forward(self, input_ids, attention_mask):
            if input_ids.numel() > 100:
                raise torch.OutOfMemoryError("CUDA out of memory")
            return super().forward(input_ids, attention_mask)

    found = comprehensiveness(Cramped(dog=3, man=2), tokenizer=word_tokenizer())
    assert found == approx(comprehensiveness(Odds(dog=3, man=2), tokenizer=word_tokenizer()))
    assert "Out of memory" in caplog.text
