import pytest
import torch
import transformers
from pytest import approx

import spanex_dataset
from spanex_metric import evaluate, score
from spanex_metric.models.forward import engines
from spanex_metric.models.forward.packed import Packed
from spanex_metric.models.kinds import named_models
from spanex_metric.models.labels import class_names
from tests.helpers import PAIR, Odds, tiny_bert, word_tokenizer

ROWS = spanex_dataset.read("sample")[:6]
LINK = {"premise": "women", "hypothesis": "men"}


def comprehensiveness(model, **options):
    return list(score(model, ROWS, **options).scores.aopc_comp)


def engine_of(result):
    return result.summary["models"][0]["engine"]


def test_every_form_of_model_gives_the_same_scores(bert_folder):
    model, tokenizer = tiny_bert(), word_tokenizer()
    pipeline = transformers.pipeline("text-classification", model=model, tokenizer=tokenizer, device="cpu")

    def function(pairs):
        with torch.no_grad():
            return model(
                **tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
            ).logits.softmax(-1)

    expected = comprehensiveness(model, tokenizer=tokenizer, operator="delete")
    for form in (bert_folder, str(bert_folder), pipeline, function):
        assert comprehensiveness(form, operator="delete") == approx(expected, abs=1e-5)
    assert score(function, ROWS).summary["operator"] == "delete"


def test_a_function_sees_the_text_with_words_deleted_and_none_fused():
    seen = []

    def function(pairs):
        seen.extend(pairs)
        return [0.7] * len(pairs)

    score(function, [{"text": " I don't  know."}], [[{"text": "do"}]])
    assert seen == [(" I don't  know.", None), ("I n't  know.", None), ("do", None)]


@pytest.mark.parametrize("output", [[[2.0, -1.0]] * 2, [[0.5, 0.5]], "text", [[float("nan"), 1]] * 2])
def test_a_function_must_return_probabilities(output):
    with pytest.raises(ValueError, match="row of class probabilities"):
        score(lambda pairs: output, [PAIR], [[]])


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_callers_model_and_tokenizer_are_left_as_they_were(fails, dtype):
    model, tokenizer = tiny_bert(kind="GPT2", pad_token_id=None).to(dtype).train(), word_tokenizer(pad_token=None)
    model.transformer.h[0].eval()

    def state():
        weights = [(each.dtype, each.device, each.requires_grad, each.tolist()) for each in model.parameters()]
        backend = tokenizer.backend_tokenizer
        settings = model.config.to_dict(), backend.to_str(), backend.encode_special_tokens, tokenizer.pad_token_id
        return [module.training for module in model.modules()], weights, settings

    before = state()
    if fails:
        model.score.register_forward_hook(lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            score(model, ROWS, tokenizer=tokenizer)
    else:
        score(model, ROWS, tokenizer=tokenizer)
    assert state() == before


def test_a_model_in_training_mode_is_scored_without_dropout():
    tokenizer = word_tokenizer()
    assert comprehensiveness(tiny_bert().train(), tokenizer=tokenizer) == comprehensiveness(
        tiny_bert(), tokenizer=tokenizer
    )


@pytest.mark.parametrize(
    ("explanations", "options", "message"),
    [
        ([[LINK]], {}, "2 instances but 1 explanations"),
        ([[LINK], [{"premise": [0, 99]}]], {}, r"explanations\[1\]: interaction 1: .* outside"),
        ([[LINK], [{**LINK, "score": float("nan")}]], {}, "score is nan"),
        ([[LINK], [{**LINK, "score": 1}, LINK]], {}, "only some"),
        ([[LINK], LINK], {}, "must be a list"),
        ([[], [{**LINK, "explainer": "matched"}]], {}, "belongs to a baseline"),
        ([[], []], {"operator": "mask", "tokenizer": word_tokenizer(mask_token=None)}, "no mask token"),
        ([[], []], {"operator": "drop"}, "Choose from: mask, delete"),
        ([[], []], {"operator": "delete", "protocol": "authors"}, "cannot go with"),
        ([[], []], {"k": [1, -2]}, "whole numbers from 0"),
        ([[], []], {"labels": {"b": 1, "a": 0}}, "have no order"),
        ([[], []], {"tokenizer": None}, "needs its tokenizer"),
    ],
)
def test_bad_input_is_refused_before_any_inference(explanations, options, message):
    model = Odds()
    with pytest.raises(ValueError, match=message):
        score(model, [PAIR, PAIR], explanations, **{"tokenizer": word_tokenizer(), **options})
    assert model.batches == []


@pytest.mark.parametrize("kind", ["BertModel", "BertForMaskedLM", "BertForTokenClassification"])
def test_a_checkpoint_without_a_trained_head_is_refused_before_another_model_runs(tmp_path, kind):
    getattr(transformers, kind)(tiny_bert().config).save_pretrained(tmp_path)
    word_tokenizer().save_pretrained(tmp_path)
    first = Odds()
    with pytest.raises(ValueError, match="no trained classification head"):
        evaluate([(first, word_tokenizer()), tmp_path], ROWS)
    assert first.batches == []
    with pytest.raises(ValueError, match="no trained classification head"):
        score(
            transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path), ROWS, tokenizer=word_tokenizer()
        )


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    tiny_bert().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="tokenizer"):
        score(tmp_path, ROWS)


def test_one_model_without_a_mask_token_makes_the_run_delete():
    models = {"masks": (Odds(), word_tokenizer()), "cannot": (Odds(), word_tokenizer(mask_token=None))}
    assert evaluate(models, ROWS).summary["operator"] == "delete"


def test_the_papers_checkpoints_come_with_their_label_orders():
    snli, fever = (list(named_models(f"paper:{task}")) for task in ("snli", "fever"))
    unnamed = transformers.BertConfig(num_labels=3)
    assert (len(snli), len(fever)) == (6, 6)
    assert {class_names(name, unnamed, None) for name in snli} == {("entailment", "neutral", "contradiction")}
    assert {class_names(name, unnamed, None) for name in fever} == {("entailment", "contradiction", "neutral")}
    assert class_names("someone/else", unnamed, None) is None


def test_each_distinct_row_runs_once_in_batches_that_a_long_row_does_not_inflate():
    rows = [{"text": "dog " * 510}, *({"text": "dog " * (3 + number % 9) + "cat"} for number in range(31))]
    model = Odds()
    score(model, rows, [[{"text": [0, 3]}]] * 32, tokenizer=word_tokenizer(), batch_tokens=600)
    batches = model.batches[4:]  # The first four check the batching against single rows.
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
