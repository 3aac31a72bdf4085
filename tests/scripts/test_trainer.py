import json
import math

import finetune
import pytest
import torch
import transformers

from spanex_metric import score
from tests.helpers import CLASSES, tiny_bert, word_tokenizer, write_rows
from tests.scripts.inputs import (
    NO_DROPOUT,
    interrupt_after_saving,
    learnable_rows,
    options,
    record,
    save_backbone,
    weights,
)
from training import finetuning, trainer


@pytest.fixture
def steady(tmp_path):
    """Options for a run without dropout, whose last batch is not full."""
    backbone = save_backbone(tmp_path / "backbone", **NO_DROPOUT)
    return "--model", backbone, "--max-train-samples", 75, "--epochs", 2, "--learning-rate", 1e-3


def test_a_batch_gives_one_update_however_it_is_split_even_after_resuming(inputs, tmp_path, steady, monkeypatch):
    finetune.main(options(inputs, tmp_path / "whole", *steady))
    finetune.main(options(inputs, tmp_path / "split", *steady, "--gradient-accumulation", 4))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after_saving(patch, 13)
        finetune.main(options(inputs, tmp_path / "resumed", *steady, "--save-steps", 13))
    finetune.main(options(inputs, tmp_path / "resumed", *steady, "--gradient-accumulation", 8))

    losses = record(tmp_path / "whole")["losses"]
    assert losses[0] == pytest.approx(math.log(3), abs=0.1)
    for name in ("split", "resumed"):
        assert record(tmp_path / name)["losses"] == pytest.approx(losses, abs=2e-4)
        torch.testing.assert_close(weights(tmp_path / name), weights(tmp_path / "whole"), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("asked", "used"), [("fp32", torch.float32), ("auto", torch.bfloat16)])
def test_the_precision_that_is_recorded_is_the_one_that_ran(inputs, tmp_path, monkeypatch, asked, used):
    def noting(module, _, output):
        if isinstance(module, torch.nn.Linear):
            seen.add(output.dtype)

    seen = set()
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    with torch.nn.modules.module.register_module_forward_hook(noting):
        finetune.main(options(inputs, tmp_path, "--max-steps", 1, "--precision", asked))
    assert (seen, record(tmp_path)["precision"]) == ({used}, "fp32" if used == torch.float32 else "bf16")


@pytest.mark.parametrize("kind", ["Bert", "Roberta"])
@pytest.mark.parametrize("names", [("contradiction", "entailment", "neutral"), ("SUPPORTS", "REFUTES", "NEI")])
def test_a_trained_head_is_kept_in_whatever_order_its_classes_are(inputs, tmp_path, caplog, kind, names):
    tiny_bert(kind=kind, id2label=dict(enumerate(names))).save_pretrained(before := tmp_path / "before")
    word_tokenizer().save_pretrained(before)
    finetune.main(options(inputs, tmp_path / "out", "--model", before, "--max-steps", 1, "--learning-rate", 1e-9))
    for name in CLASSES:
        old, new = (score(each, "sample", target=name, task="all").scores for each in (before, tmp_path / "out"))
        assert list(new.target_probability) == pytest.approx(list(old.target_probability), abs=1e-5)
    assert "new one" not in caplog.text


@pytest.mark.parametrize("names", [("a", "b", "c"), ("no", "yes")])
def test_a_head_for_other_classes_is_replaced_with_a_note(inputs, tmp_path, caplog, names):
    model = tiny_bert(id2label=dict(enumerate(names)))
    model.save_pretrained(tmp_path / "before")
    word_tokenizer().save_pretrained(tmp_path / "before")
    finetune.main(options(inputs, tmp_path / "out", "--model", tmp_path / "before", "--max-steps", 1))
    assert not weights(tmp_path / "out")["classifier.weight"][:2].allclose(model.classifier.weight[:2], atol=0.02)
    assert "so it gets a new one" in caplog.text and "| head | new |" in (tmp_path / "out/README.md").read_text()


def test_a_run_stops_at_the_first_gradient_that_is_not_finite(inputs, tmp_path, monkeypatch):
    def loss(*arguments, loss=trainer._loss, **more):
        calls.append(None)
        return loss(*arguments, **more) * (math.nan if len(calls) == 3 else 1)

    calls = []
    monkeypatch.setattr(trainer, "_loss", loss)
    with pytest.raises(ValueError, match="diverged: the gradients of step 3 "):
        finetune.main(options(inputs, tmp_path, "--epochs", 20))
    assert not (tmp_path / "training.json").exists()


def test_finite_weights_that_give_no_finite_output_are_no_success(inputs, tmp_path):
    with pytest.raises(ValueError, match="outputs are not finite"):
        finetune.main(options(inputs, tmp_path, "--learning-rate", 1e30, "--max-steps", 2))
    assert not (tmp_path / "training.json").exists()


def test_a_fever_run_of_the_first_format_resumes_with_its_class_order_and_rows(inputs, tmp_path, steady, monkeypatch):
    rows = [{**row, "task": "fever"} for row in learnable_rows(75, "train")]
    write_rows(tmp_path / "data/train.jsonl", rows)
    write_rows(tmp_path / "data/validation.jsonl", rows[:9])
    more = ("--task", "fever", "--data", tmp_path / "data", "--epochs", 10, "--learning-rate", 5e-3, "--save-steps", 4)
    arguments, begun = options(inputs, tmp_path / "out", *steady, *more), tmp_path / "out/checkpoints/settings.json"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(finetuning, "FORMAT", 1)
        interrupt_after_saving(patch, 4)
        finetune.main(arguments)
    settings = json.loads(begun.read_text())
    del settings["format"]
    begun.write_text(json.dumps({**settings, "annotated": None, "annotated data": None, "processes": 1}))

    finetune.main(arguments)
    classify = transformers.pipeline("text-classification", str(tmp_path / "out"))
    assert list(classify.model.config.id2label.values()) == ["SUPPORTS", "REFUTES", "NOT ENOUGH INFO"]
    assert classify({"text": "a man", "text_pair": "a bird"})["label"] == "REFUTES"
    card = (tmp_path / "out/README.md").read_text()
    assert "1 REFUTES, 2 NOT ENOUGH INFO" in card and "may have trained on: 9." in card
