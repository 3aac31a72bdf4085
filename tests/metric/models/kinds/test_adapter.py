import peft
import pytest
import torch
import transformers
from pytest import approx

from spanex_metric import score
from tests.helpers import PAIR, files_in, tiny_bert, tiny_llm, word_tokenizer
from tests.loopback_hub import Repo

LONG = {"premise": "Two women " * 60, "hypothesis": "Two men"}
ROWS = [{**texts, "premise_start": 0, "premise_end": 3} for texts in (PAIR, LONG)]
CONFIGS = {
    "lora": lambda: peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False),
    "soft prompt": lambda: peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=4),
}


def adapted(folder, config="lora", kind="Roberta", seed=0):
    """On a base that has no head, and so no count of classes."""
    shape = tiny_bert(kind=kind, max_position_embeddings=40, id2label=None, type_vocab_size=2).config
    if not (folder / "base").exists():
        getattr(transformers, f"{kind}Model")(shape).save_pretrained(folder / "base")
        word_tokenizer().save_pretrained(folder / "base")
    torch.manual_seed(seed)
    base = transformers.AutoModelForSequenceClassification.from_pretrained(folder / "base", num_labels=3)
    model = peft.get_peft_model(base, CONFIGS[config]()).eval()
    for name, weight in model.named_parameters():
        if "modules_to_save" in name:
            torch.nn.init.normal_(weight, std=0.3)
    model.save_pretrained(folder / "adapter")
    return model


@pytest.mark.parametrize(("config", "limit"), [("lora", 39), ("soft prompt", 35)])
def test_an_adapter_is_scored_as_peft_runs_it_also_on_a_long_text(tmp_path, config, limit):
    model, expected = adapted(tmp_path, config), []
    for texts in (PAIR, LONG):
        inputs = word_tokenizer()(*texts.values(), truncation=True, max_length=limit, return_tensors="pt")
        expected.append(model(**inputs).logits.softmax(-1).max().item())
    for given in ((model, word_tokenizer()), tmp_path / "adapter"):
        assert list(score(given, ROWS, long="truncate").scores.probability) == approx(expected, abs=1e-5)


def test_an_adapter_that_cannot_be_set_up_without_its_bases_weights_is_still_scored(tmp_path):
    tiny_llm(vocab_size=len(word_tokenizer())).save_pretrained(tmp_path / "base")
    base = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "base", num_labels=3)
    tokenizer = word_tokenizer()
    tokenizer.add_tokens(["newword"])
    base.resize_token_embeddings(len(tokenizer))
    config = peft.LoraConfig(task_type="SEQ_CLS", trainable_token_indices=[len(tokenizer) - 1])
    model = peft.get_peft_model(base, config).eval()
    for each in (model, tokenizer):
        each.save_pretrained(tmp_path / "adapter")
    found, expected = (score(given, ROWS).scores.probability for given in (tmp_path / "adapter", (model, tokenizer)))
    assert list(found) == approx(list(expected), abs=1e-5)


def test_the_identity_covers_base_and_adapter(tmp_path):
    def revision():
        return score(tmp_path / "adapter", ROWS[:1]).summary["models"][0]["revision"].split(" on ")

    adapted(tmp_path)
    first = revision()
    adapted(tmp_path, seed=1)
    second = revision()
    (tmp_path / "base/notes.txt").write_text("retrained")
    assert first[0] != second[0] and first[1] == second[1] != revision()[1]


def test_an_adapter_that_leaves_a_layer_random_is_refused(tmp_path):
    transformers.BertForMaskedLM(tiny_bert().config).save_pretrained(tmp_path / "base")
    word_tokenizer().save_pretrained(tmp_path / "base")
    adapted(tmp_path, kind="Bert")
    with pytest.raises(ValueError, match=r"lacks bert\.pooler"):
        score(tmp_path / "adapter", ROWS)


@pytest.mark.slow
def test_hub_ids_with_an_adapter_a_revision_or_old_weights(hub, tmp_path, bert_folder):
    adapted(tmp_path)
    adapter = files_in(tmp_path / "adapter")
    adapter["adapter_config.json"] = adapter["adapter_config.json"].replace(
        str(tmp_path / "base").encode(), b"org/base"
    )
    old = files_in(bert_folder)
    del old["model.safetensors"]
    torch.save(tiny_bert().state_dict(), tmp_path / "weights.bin")
    repos = {
        "base": files_in(tmp_path / "base"),
        "lora": adapter,
        "old": {**old, "pytorch_model.bin": (tmp_path / "weights.bin").read_bytes()},
    }
    hub.repos |= {("model", f"org/{name}"): Repo(files) for name, files in repos.items()}
    code = f"""
import os, spanex_metric, transformers.modeling_utils as loading
loading.auto_conversion = lambda *_, **__: print("converting")
for name in ("org/lora", "org/old@v1"):
    (model,) = spanex_metric.score(name, {ROWS[:1]}).summary["models"]
    print(model["name"], model["revision"], round(model["aopc_comp"], 4))
print("DISABLE_SAFETENSORS_CONVERSION" in os.environ, spanex("evaluate", "--model", "org/old@v2", "--data", "sample"))
"""
    done = hub.run(code, tmp_path)
    sha = {name: hub.repos["model", f"org/{name}"].sha for name in repos}
    expected = [
        round(score(folder, ROWS[:1]).summary["aopc_comp"], 4) for folder in (tmp_path / "adapter", bert_folder)
    ]
    assert done.out.splitlines() == [
        f"org/lora {sha['lora']} on {sha['base']} {expected[0]}",
        f"org/old@v1 {sha['old']} {expected[1]}",
        "False 1",
    ], done.err
    assert "Cannot load the model org/old@v2" in done.err
