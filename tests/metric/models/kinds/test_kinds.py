import shutil

import pytest
import torch
import transformers
from pytest import approx

import spanex_dataset
from spanex_metric import evaluate, score
from spanex_metric.models.kinds.recognising import named_models
from spanex_metric.models.labels import class_names
from tests.helpers import PAIR, Odds, tiny_bert, word_tokenizer

ROWS = spanex_dataset.read("sample")[:6]
LINK = {"premise": "women", "hypothesis": "men"}


def comprehensiveness(model, **options):
    return list(score(model, ROWS, **options).scores.aopc_comp)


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
        ([[], []], {"mask_with": "not one"}, "Give one token of its vocabulary"),
        ([[], []], {"mask_with": "Two", "operator": "delete"}, "means nothing to the delete operator"),
        ([[], []], {"prompt": "nli"}, "no model is a language model"),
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


def test_a_later_model_is_checked_without_its_weights(bert_folder, tmp_path, monkeypatch):
    kind, devices = transformers.BertForSequenceClassification, []
    load = kind.from_pretrained

    def noting(*arguments, **options):
        model, report = load(*arguments, **options)
        devices.append({parameter.device.type for parameter in model.parameters()})
        return model, report

    monkeypatch.setattr(kind, "from_pretrained", noting)
    evaluate({"a": bert_folder, "b": bert_folder}, ROWS[:1], baselines="none")
    assert devices == [{"meta"}, {"cpu"}, {"cpu"}]


@pytest.mark.parametrize("fault", ["cut short", "another size", "no weights"])
def test_a_later_model_with_damaged_weights_is_refused_before_another_runs(bert_folder, tmp_path, fault):
    folder, first = shutil.copytree(bert_folder, tmp_path / "later"), Odds()
    weights = folder / "model.safetensors"
    if fault == "cut short":
        weights.write_bytes(weights.read_bytes()[:-100])
    elif fault == "another size":
        tiny_bert(intermediate_size=40).config.save_pretrained(folder)
    else:
        weights.unlink()
    with pytest.raises(ValueError, match=r"Cannot load the model .*later"):
        evaluate([(first, word_tokenizer()), folder], ROWS)
    assert first.batches == []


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
