import json
import random
import signal

import finetune
import pytest
import torch
import train_all
import transformers
import write_cards
from huggingface_hub import ModelCard
from safetensors.torch import load_file

from spanex_dataset import read
from spanex_metric import evaluate
from tests.helpers import ROOT, TWO_PROCESSES, files_in, python, tiny_bert, word_tokenizer, write_rows
from tests.loopback_hub import READ_TOKEN
from training.cards import checkpoint_card, is_checkpoint_card
from training.data import load_splits
from training.recipes import Run

CUES = ("dog", "cat", "bird")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A backbone, and a task whose label is given away by one word of the hypothesis."""
    folder, generator = tmp_path_factory.mktemp("training"), random.Random(0)
    transformers.BertModel(tiny_bert(initializer_range=0.05).config).save_pretrained(folder / "backbone")
    word_tokenizer().save_pretrained(folder / "backbone")
    for split, count in (("train", 96), ("validation", 35), ("test", 33)):
        premises = [" ".join(generator.choices(["a", "man", "is"], k=generator.randint(1, 9))) for _ in range(count)]
        rows = [{"premise": text, "hypothesis": f"a {CUES[i % 3]}", "label": i % 3} for i, text in enumerate(premises)]
        write_rows(folder / f"snli/{split}.jsonl", [*rows, {**rows[0], "label": -1}])
        claims = [{"claim": "A dog.", "label": "NOT ENOUGH INFO", "evidence": [["A_b", "0", "-LRB- c -RRB- ."]]}]
        write_rows(folder / f"fever/{split}.jsonl", claims)
    return folder


def options(inputs, out, *more):
    given = ["--model", inputs / "backbone", "--task", "snli", "--data", inputs / "snli", "--out", out]
    return list(map(str, [*given, "--learning-rate", 5e-3, "--batch-size", 8, "--precision", "fp32", *more]))


def record(folder):
    return json.loads((folder / "training.json").read_text())


def test_a_learnable_task_is_learnt_and_the_folder_loads_in_a_pipeline(inputs, tmp_path, capsys):
    arguments = options(inputs, tmp_path, "--epochs", 8, "--gradient-accumulation", 2, "--annotated", "sample")
    finetune.main(arguments)
    found = record(tmp_path)
    assert found["losses"][-1] < found["losses"][0] / 3
    assert found["results"]["test"] == {"accuracy": 1, "macro_f1": 1, "n": 33}
    assert found["data"]["train"]["unlabelled"] == 1
    classify = transformers.pipeline("text-classification", str(tmp_path))
    assert classify({"text": "a man", "text_pair": "a bird"})["label"] == "contradiction"
    assert not (tmp_path / "checkpoints").exists()

    card = ModelCard.load(tmp_path / "README.md")
    results = {(each.dataset_split, each.metric_type): each for each in card.data.eval_results}
    assert results["test", "accuracy"].metric_value == 1
    assert results[None, "aopc_comp"].metric_value == round(found["faithfulness"]["aopc_comp"], 4)
    assert results[None, "aopc_comp"].dataset_name == "model-labelled sample, not SpanEx"
    again = evaluate(tmp_path, [row for row in read("sample") if row["task"] == "snli"])
    for name in ("aopc_comp", "lead_over_chance", "synergy"):
        assert results[None, name].metric_value == pytest.approx(again.metrics[name], abs=1e-4)
    assert f"| Uses the pairs together? | {again.analysis.verdicts.verdict[1]} | synergy |" in card.text
    assert card.text.strip().splitlines()[2].startswith("> **Stand-in data")
    assert str(inputs) not in card.content + (tmp_path / "training.json").read_text()

    before = files_in(tmp_path)
    finetune.main(arguments)
    assert "already finished" in capsys.readouterr().out
    with pytest.raises(ValueError, match="seed was 0, now 1"):
        finetune.main([*arguments, "--seed", "1"])
    assert files_in(tmp_path) == before


KILLED_WHILE_SAVING = """
import os, sys
sys.path.insert(0, {scripts!r})
import finetune
from training.trainer import _Trainer
save = _Trainer._save_rng_state
_Trainer._save_rng_state = lambda self, to: os.kill(os.getpid(), 9) if to.endswith("-{step}") else save(self, to)
finetune.main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("save_steps", [8, 12], ids=["within an epoch", "between epochs"])
def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(inputs, tmp_path, save_steps):
    killed, unbroken = (options(inputs, tmp_path / name, "--epochs", 4, "--save-steps", save_steps) for name in "ab")
    code = KILLED_WHILE_SAVING.format(scripts=str(ROOT / "scripts"), step=3 * save_steps)
    assert python("-c", code, *killed).status == -signal.SIGKILL
    assert (tmp_path / f"a/checkpoints/checkpoint-{2 * save_steps}/complete").exists()
    finetune.main(killed)
    finetune.main(unbroken)
    rounding = 1e-4 if transformers.__version__.startswith("4.") else 0
    weights = [load_file(tmp_path / name / "model.safetensors") for name in "ab"]
    torch.testing.assert_close(*weights, atol=rounding, rtol=0)


@pytest.mark.slow
def test_two_processes_share_the_work_resume_and_count_each_row_once(inputs, tmp_path):
    (tmp_path / "killed.py").write_text(KILLED_WHILE_SAVING.format(scripts=str(ROOT / "scripts"), step=16))
    (tmp_path / "noting.py").write_text(f"""
import os, sys
sys.path.insert(0, {str(ROOT / "scripts")!r})
import finetune
from training.trainer import _Trainer
def noting(self, model, batch, *rest, step=_Trainer.training_step):
    with open(f"rank-{{os.environ['RANK']}}", "a") as file:
        print(batch["input_ids"].tolist(), file=file)
    return step(self, model, batch, *rest)
_Trainer.training_step = noting
finetune.main()
""")
    arguments = options(inputs, tmp_path / "out", "--epochs", 8, "--save-steps", 8, "--annotated", "sample")
    assert python(*TWO_PROCESSES, "killed.py", *arguments, cwd=tmp_path).status != 0
    done = python(*TWO_PROCESSES, "noting.py", *arguments, cwd=tmp_path)
    assert done.status == 0, done.err
    first, second = (
        [json.loads(line) for line in (tmp_path / f"rank-{rank}").read_text().splitlines()] for rank in range(2)
    )
    assert first != second
    assert sum(map(len, first)) == sum(map(len, second)) == (8 * 12 - 8) * 4
    found = record(tmp_path / "out")
    assert (found["processes"], found["results"]["validation"]["n"], found["results"]["test"]["n"]) == (2, 35, 33)
    assert (found["results"]["test"]["accuracy"], found["faithfulness"]["instances"]) == (1, 18)


def test_fever_is_trained_on_the_text_that_spanex_has(inputs):
    run = Run("x", "fever", str(inputs / "fever"), 1, 1e-3, 1, 1, 64, "fp32", 0, None, None, None, None)
    assert load_splits(run, run.reading())["train"].examples == [("[source: A b] ( c ) .", "A dog.", 2)]


def test_the_wrong_task_or_a_users_folder_is_refused(inputs, tmp_path):
    with pytest.raises(ValueError, match="this is a snli row, but the task is fever"):
        finetune.main(options(inputs, tmp_path, "--task", "fever"))
    (tmp_path / "mine.txt").touch()
    with pytest.raises(FileExistsError, match="not empty"):
        finetune.main(options(inputs, tmp_path))


def test_a_readme_written_into_an_unfinished_run_is_not_replaced(inputs, tmp_path):
    write_rows(tmp_path / "checkpoints/settings.json", [{"seed": 0}])
    (tmp_path / "README.md").write_text("my notes")
    with pytest.raises(FileExistsError, match="not a card that this script wrote"):
        finetune.main(options(inputs, tmp_path))


def test_the_protocol_never_replaces_one_of_its_backbones(tmp_path):
    kept = write_rows(tmp_path / "bert-snli/training.json", [{"candidates": {}}]).parent
    with pytest.raises(ValueError, match="also the input"):
        train_all.main(["--model", "bert", "--model", str(kept), "--out", str(tmp_path), "--dry-run"])


def test_the_protocol_keeps_the_best_by_validation_and_skips_finished_runs(inputs, tmp_path, capsys):
    arguments = ["--model", inputs / "backbone", "--task", "snli", "--snli-data", inputs / "snli", "--out", tmp_path]
    arguments = list(map(str, [*arguments, "--max-train-samples", 40, "--precision", "fp32"]))
    train_all.main([*arguments, "--dry-run"])
    assert (capsys.readouterr().out.count("to train"), list(tmp_path.iterdir())) == (3, [])
    train_all.main(arguments)
    for epochs, validation, test in ((2, 0.5, 0.9), (3, 0.8, 0.1), (4, 0.6, 0.9)):
        found = record(run := tmp_path / f"runs/backbone-snli-{epochs}")
        found["results"]["validation"]["macro_f1"], found["results"]["test"]["macro_f1"] = validation, test
        (run / "training.json").write_text(json.dumps(found))
    capsys.readouterr()
    train_all.main([*arguments, "--epochs", "2", "4"])  # A narrower rerun still chooses among all three.
    assert capsys.readouterr().out.count("already finished") == 2
    kept, best = (
        load_file(tmp_path / name / "model.safetensors") for name in ("backbone-snli", "runs/backbone-snli-3")
    )
    assert kept["classifier.weight"].equal(best["classifier.weight"])
    assert is_checkpoint_card(tmp_path / "backbone-snli/README.md")
    assert "A run on a subset: 40 of 96 train pairs" in (tmp_path / "backbone-snli/README.md").read_text()


def test_the_whole_protocol_is_36_runs(tmp_path, capsys):
    train_all.main(["--out", str(tmp_path), "--dry-run", "--push-to-hub", "org"])
    plan = capsys.readouterr().out
    assert (plan.count("to train"), plan.count("upload it to org/")) == (36, 12)


@pytest.mark.slow
def test_push_to_hub_checks_permission_before_training(inputs, tmp_path, hub):
    command = (
        ROOT / "scripts/finetune.py",
        *options(inputs, tmp_path / "out", "--max-steps", 2, "--push-to-hub", "org/model"),
    )
    refused = python(*command, env=hub.env(READ_TOKEN))
    assert (refused.status, "HTTP 403" in refused.err, (tmp_path / "out").exists()) == (1, True, False)
    assert python(*command, env=hub.env()).status == 0
    assert hub.repos["model", "org/model"].files == files_in(tmp_path / "out")


def test_the_six_model_cards_are_current():
    assert len(write_cards.recipe_cards()) == 6
    assert files_in(write_cards.FOLDER) == write_cards.recipe_cards(), "run scripts/write_cards.py"


def test_a_diverged_run_is_no_success(inputs, tmp_path):
    with pytest.raises(ValueError, match="diverged"):
        finetune.main(options(inputs, tmp_path, "--learning-rate", 1e12, "--epochs", 1))
    assert not (tmp_path / "training.json").exists()


def test_a_classifier_keeps_its_head_only_if_its_classes_are_in_our_order(inputs, tmp_path):
    kept = []
    for name, order in (("same", (0, 1, 2)), ("other", (2, 0, 1))):
        model = tiny_bert(id2label=dict(zip(order, ("entailment", "neutral", "contradiction"), strict=True)))
        model.save_pretrained(tmp_path / name)
        word_tokenizer().save_pretrained(tmp_path / name)
        finetune.main(options(inputs, tmp_path / f"{name}-out", "--model", tmp_path / name, "--max-steps", 1))
        head = load_file(tmp_path / f"{name}-out/model.safetensors")["classifier.weight"]
        kept.append(head.allclose(model.classifier.weight, atol=0.02))
    assert kept == [True, False]


def test_a_record_of_the_first_release_gives_the_same_card():
    stored = ROOT / "tests/stored/format-1/training"
    assert checkpoint_card(record(stored), "training") == (stored / "README.md").read_text()
