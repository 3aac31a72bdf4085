"""A checkpoint is loaded as transformers would, on the right device, and with no code from elsewhere."""

import json

import pytest
import torch
import transformers
from pytest import approx

from spanex_metric import explain, score
from spanex_metric.models.kinds.stored import Stored, stored_model
from tests.helpers import PAIR, shaken, tiny_bert, vocabulary, word_scores, word_tokenizer

LINKED = [{**PAIR, "interactions": [{"premise": "women", "hypothesis": "men"}]}]
CLASSIFIER = transformers.AutoModelForSequenceClassification


def saved(folder, **config):
    tiny_bert().save_pretrained(folder)
    word_tokenizer().save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | config))
    return folder


@torch.no_grad()
def direct(model):
    return model.eval()(**word_tokenizer()(*PAIR.values(), return_tensors="pt")).logits.softmax(1).max().item()


def test_an_adapter_beside_full_weights_is_put_on_those(tmp_path):
    import peft

    tiny_bert(seed=1).save_pretrained(tmp_path / "named")
    config = peft.LoraConfig(target_modules=["query", "value"], init_lora_weights=False)
    peft.get_peft_model(CLASSIFIER.from_pretrained(tmp_path / "named"), config).save_pretrained(
        saved(tmp_path / "both")
    )
    expected = direct(peft.PeftModel.from_pretrained(tiny_bert(), tmp_path / "both"))
    assert score(tmp_path / "both", LINKED).scores.probability[0] == approx(expected, abs=1e-5)
    assert expected != approx(direct(tiny_bert()), abs=1e-3)


def test_a_quantised_model_is_loaded_onto_the_runs_device(tmp_path, monkeypatch):
    stored = stored_model(str(saved(tmp_path)))
    monkeypatch.setattr(Stored, "is_quantised", True)
    assert stored.load(CLASSIFIER, "fp32", torch.device("meta")).device.type == "meta"


def test_no_kernel_is_fetched_for_a_named_model_or_swapped_into_a_loaded_one(tmp_path, monkeypatch):
    model = tiny_bert().train()
    model._use_kernels = True
    monkeypatch.setattr(
        transformers.modeling_utils, "kernelize", lambda *_, **__: pytest.fail("fetched"), raising=False
    )
    for given in (saved(tmp_path, attn_implementation="kernels-community/flash-attn"), (model, word_tokenizer())):
        assert score(given, LINKED).scores.probability[0] == approx(direct(tiny_bert()), abs=1e-5)
    assert model._use_kernels and model.training


def test_a_model_with_code_of_its_own_says_to_load_it_yourself(tmp_path):
    with pytest.raises(ValueError, match=r"code of its own.*load it yourself"):
        score(saved(tmp_path, model_type="mine", auto_map={"AutoConfig": "mine.Config"}), LINKED)


def test_xlnet_gives_gradients():
    config = transformers.XLNetConfig(
        vocab_size=len(vocabulary()), d_model=16, n_layer=1, n_head=2, d_inner=16, pad_token_id=0
    )
    model, inputs = (
        shaken(transformers.XLNetForSequenceClassification(config)),
        word_tokenizer()(*PAIR.values(), return_tensors="pt"),
    )
    embeddings = model.get_input_embeddings()(inputs.pop("input_ids")).detach().requires_grad_()
    model(inputs_embeds=embeddings, **inputs).logits.softmax(1).max().backward()
    by_token = (embeddings * embeddings.grad).sum(2)[0].tolist()
    (found,) = explain((model, word_tokenizer()), [PAIR], method="input_x_gradient")
    assert word_scores(found) == approx(by_token[1:5] + by_token[6:10], abs=1e-6)
