import pytest
import torch
from pytest import approx

import spanex_dataset
from spanex_metric import score
from spanex_metric.models.forward import engines
from spanex_metric.models.forward.packed import Packed
from tests.helpers import tiny_bert, word_tokenizer

ROWS = spanex_dataset.read("sample")[:6]


def engine_of(result):
    return result.summary["models"][0]["engine"]


@pytest.mark.parametrize("kind", ["Bert", "Roberta", "XLMRoberta", "Camembert"])
@pytest.mark.parametrize("onednn", [False, True])
def test_the_packed_pass_agrees_with_the_stock_one(kind, onednn, monkeypatch):
    if onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("this build of torch has no oneDNN")
    monkeypatch.setattr(engines, "onednn_is_faster", lambda: onednn)
    monkeypatch.setattr(engines, "_SMALLEST_FOR_ONEDNN", 0)
    model, options = tiny_bert(kind=kind), {"tokenizer": word_tokenizer(), "operator": "delete"}
    packed = score(model, ROWS, **options)
    model.classifier.register_forward_hook(lambda *_: None)
    stock = score(model, ROWS, **options)
    assert (engine_of(packed), engine_of(stock)) == tuple(name + ", oneDNN" * onednn for name in ("packed", "padded"))
    assert list(packed.scores.aopc_comp) == approx(list(stock.scores.aopc_comp), abs=1e-5)


def test_a_shortcut_that_disagrees_is_not_used(monkeypatch):
    assert engine_of(score(tiny_bert(is_decoder=True), ROWS, tokenizer=word_tokenizer())) == "padded"
    monkeypatch.setattr(Packed, "__call__", lambda self, rows: torch.zeros(len(rows), 3))
    assert engine_of(score(tiny_bert(), ROWS, tokenizer=word_tokenizer())) == "padded"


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
