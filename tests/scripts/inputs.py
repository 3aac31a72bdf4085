"""What the scripts' tests train on."""

import json
import random

import transformers
from safetensors.torch import load_file

from tests.helpers import ROOT, tiny_bert, word_tokenizer

CUES = ("dog", "cat", "bird")
NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}

KILLED_WHILE_SAVING = f"""
import os, sys
sys.path.insert(0, {str(ROOT / "scripts")!r})
import finetune
from training.trainer import _Trainer
save = _Trainer._save_rng_state
_Trainer._save_rng_state = lambda self, to: os.kill(os.getpid(), 9) if to.endswith("-STEP") else save(self, to)
finetune.main()
"""


def learnable_rows(count, name):
    """One word of the hypothesis gives the label away. The last word of the premise makes each pair unique."""
    generator, rows = random.Random(name), []
    for number in range(count):
        words = generator.choices(["a", "man", "is"], k=generator.randint(1, 9))
        premise = " ".join([*words, f"{name}{number}"])
        rows.append({"premise": premise, "hypothesis": f"a {CUES[number % 3]}", "label": number % 3})
    return rows


def save_backbone(folder, tokenizer=None, **options):
    transformers.BertModel(tiny_bert(initializer_range=0.05, **options).config).save_pretrained(folder)
    (tokenizer or word_tokenizer()).save_pretrained(folder)
    return folder


def options(inputs, out, *more):
    given = ["--model", inputs / "backbone", "--task", "snli", "--data", inputs / "snli", "--out", out]
    return list(map(str, [*given, "--learning-rate", 5e-3, "--batch-size", 8, "--precision", "fp32", *more]))


def record(folder):
    return json.loads((folder / "training.json").read_text())


def weights(folder):
    """Without the keys' biases: they change no output, so their gradient is only rounding, which Adam magnifies."""
    return {name: each for name, each in load_file(folder / "model.safetensors").items() if "key.bias" not in name}


def interrupt_after_saving(monkeypatch, step):
    from training.trainer import _MarkWhole

    def on_save(self, args, state, control, mark=_MarkWhole.on_save, **_):
        mark(self, args, state, control)
        if state.global_step == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(_MarkWhole, "on_save", on_save)
