import random

import pytest
import torch
from pytest import approx

import spanex_dataset
from spanex_metric import score
from spanex_metric.core.classifier import no_progress
from spanex_metric.models.forward import engines
from spanex_metric.models.forward.checking import CheckedEngine
from spanex_metric.models.forward.packed import Packed
from tests.helpers import Odds, answers_one_by_one, random_rows, tiny_bert, tiny_llm, word_tokenizer

ROWS = spanex_dataset.read("sample")[:6]


def engine_of(result):
    return result.summary["models"][0]["engine"]


@pytest.mark.parametrize("onednn", [False, True])
def test_a_hook_is_not_bypassed_and_the_results_name_the_engine(onednn, monkeypatch):
    if onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("this build of torch has no oneDNN")
    monkeypatch.setattr(engines, "suits_onednn", lambda _: onednn)
    model, options = tiny_bert(), {"tokenizer": word_tokenizer(), "operator": "delete"}
    packed = score(model, ROWS, **options)
    model.classifier.register_forward_hook(lambda *_: None)
    stock = score(model, ROWS, **options)
    assert (engine_of(packed), engine_of(stock)) == tuple(name + ", oneDNN" * onednn for name in ("packed", "padded"))
    assert list(packed.scores.aopc_comp) == approx(list(stock.scores.aopc_comp), abs=1e-5)


def test_a_shortcut_that_disagrees_is_not_used(monkeypatch):
    assert engine_of(score(tiny_bert(is_decoder=True), ROWS, tokenizer=word_tokenizer())) == "padded"
    monkeypatch.setattr(Packed, "__call__", lambda self, rows: torch.zeros(len(rows), 3))
    assert engine_of(score(tiny_bert(), ROWS, tokenizer=word_tokenizer())) == "padded"


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("fault", [lambda logits: logits + torch.tensor([0.01, 0, 0]), lambda logits: logits[9, 9]])
def test_a_shortcut_that_fails_only_on_long_rows_is_given_up_at_the_first(monkeypatch, fault, precision):
    run = Packed.__call__
    monkeypatch.setattr(
        Packed, "__call__", lambda self, rows: (fault if len(rows[0].ids) > 60 else torch.clone)(run(self, rows))
    )
    model, options = tiny_bert(), {"tokenizer": word_tokenizer(), "precision": precision}
    long = {"text": "dog " * 70, "interactions": [{"text": [0, 3]}]}
    found = score(model, [*ROWS, long], **options)
    assert (engine_of(score(model, ROWS, **options)), engine_of(found)) == ("packed", "padded")
    model.classifier.register_forward_hook(lambda *_: None)
    assert list(found.scores.probability) == list(score(model, [*ROWS, long], **options).scores.probability)


def test_padding_that_matters_only_on_long_rows_is_given_up_too():
    class MindsLongPadding(Odds):
        def forward(self, input_ids, attention_mask):
            is_moved = (attention_mask == 0).any(1, keepdim=True) & (input_ids.shape[1] > 60)
            return super().forward(input_ids, attention_mask) * (1 + is_moved)

    long = {"text": "dog " * 70, "interactions": [{"text": [0, 3]}]}
    found = score(MindsLongPadding(dog=1.01), [long], tokenizer=word_tokenizer(), operator="delete")
    odds = 1.01**70, 1.01**69
    assert engine_of(found) == "equal lengths"
    assert found.summary["aopc_comp"] == approx(odds[0] / (1 + odds[0]) - odds[1] / (1 + odds[1]), abs=1e-6)


@torch.no_grad()
def test_every_engine_that_gave_outputs_is_named(caplog):
    model, answers, generator = tiny_llm("mistral", sliding_window=12), [(4,), (5,)], random.Random(0)
    short, long = random_rows(generator, 4, 8), random_rows(generator, 4, 30)
    engine = CheckedEngine(engines.prompt_engines(model, answers, None), model, short, "fp32")
    for rows in (short, long):
        found = engine.outputs(rows, no_progress, fp32=False).float()
        torch.testing.assert_close(found, answers_one_by_one(model, rows, answers))
    assert engine.name == "packed tree; equal lengths"
    assert "'packed tree' ran shorter inputs, but is given up: an input is longer than the window" in caplog.text


def test_large_logits_leave_no_more_room_in_the_probabilities(monkeypatch):
    model, run = tiny_bert(), Packed.__call__
    model.classifier.bias.data += 200
    monkeypatch.setattr(Packed, "__call__", lambda self, rows: run(self, rows) + torch.tensor([0.01, 0, 0]))
    assert engine_of(score(model, ROWS, tokenizer=word_tokenizer())) == "padded"


def test_a_model_that_minds_padding_gets_none():
    assert engine_of(score(tiny_bert(kind="FNet"), ROWS, tokenizer=word_tokenizer())) == "equal lengths"


@pytest.mark.parametrize("kind", ["Bert", "DistilBert"])
def test_reduced_precision_is_recorded_with_its_measured_error(kind):
    exact, rough = (
        score(tiny_bert(kind=kind), ROWS, tokenizer=word_tokenizer(), precision=each) for each in ("fp32", "bf16")
    )
    error = rough.summary["models"][0]["precision_error"]
    assert (rough.summary["precision"], error["inputs"], exact.summary["models"][0]["precision_error"]) == (
        "bf16",
        8,
        None,
    )
    assert 1e-6 < error["mean"] <= error["max"] < 0.1
    assert list(rough.scores.probability) == approx(list(exact.scores.probability), abs=0.1)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of torch has no oneDNN")
def test_another_makers_processor_gets_onednn_and_the_same_scores(monkeypatch):
    monkeypatch.setattr("spanex_metric.models.forward.onednn._SMALLEST_MODEL", 0)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    model, results = tiny_bert(), []
    for cpu in ("AMD EPYC", "Intel(R) Xeon(R)"):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda cpu=cpu: {"cpu_name": cpu}, raising=False)
        results.append(score(model, ROWS, tokenizer=word_tokenizer()))
    assert list(map(engine_of, results)) == ["packed, oneDNN", "packed"]
    assert list(results[0].scores.aopc_comp) == approx(list(results[1].scores.aopc_comp), abs=1e-5)
