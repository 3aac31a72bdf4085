import json
import shutil
import signal

import finetune
import pytest
import torch
import transformers
from huggingface_hub import ModelCard
from safetensors.torch import load_file

from spanex_common.writing import locked
from spanex_dataset import read
from spanex_metric import evaluate
from tests.helpers import ROOT, TWO_PROCESSES, files_in, python, word_tokenizer, write_rows
from tests.loopback_hub import READ_TOKEN
from tests.scripts.inputs import KILLED_WHILE_SAVING, options, record, save_backbone
from training import finetuning
from training.model_folder import model_upload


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
    assert results[None, "macro_f1"].metric_value == pytest.approx(again.summary["macro_f1"], abs=1e-4)
    sizes = [results[None, name].metric_args["n"] for name in ("macro_f1", "aopc_comp", "lead_over_chance", "synergy")]
    assert sizes == [18, 118, *again.analysis.verdicts.n]
    assert f"| Uses the pairs together? | {again.analysis.verdicts.verdict[1]} | synergy |" in card.text
    assert card.text.strip().splitlines()[2].startswith("> **Stand-in data")
    assert str(inputs) not in card.content + (tmp_path / "training.json").read_text()

    before = files_in(tmp_path)
    finetune.main(arguments)
    assert "already finished" in capsys.readouterr().out
    with pytest.raises(ValueError, match="seed was 0, now 1"):
        finetune.main([*arguments, "--seed", "1"])
    assert files_in(tmp_path) == before


@pytest.mark.slow
@pytest.mark.parametrize("save_steps", [8, 12], ids=["within an epoch", "between epochs"])
def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(inputs, tmp_path, save_steps):
    killed, unbroken = (options(inputs, tmp_path / name, "--epochs", 4, "--save-steps", save_steps) for name in "ab")
    code = KILLED_WHILE_SAVING.replace("STEP", str(3 * save_steps))
    assert python("-c", code, *killed).status == -signal.SIGKILL
    assert (tmp_path / f"a/checkpoints/checkpoint-{2 * save_steps}/complete").exists()
    finetune.main(killed)
    finetune.main(unbroken)
    rounding = 1e-4 if transformers.__version__.startswith("4.") else 0
    weights = [load_file(tmp_path / name / "model.safetensors") for name in "ab"]
    torch.testing.assert_close(*weights, atol=rounding, rtol=0)


@pytest.mark.slow
def test_two_processes_share_the_work_resume_and_count_each_row_once(inputs, tmp_path):
    (tmp_path / "killed.py").write_text(KILLED_WHILE_SAVING.replace("STEP", "16"))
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


@pytest.mark.slow
def test_push_to_hub_checks_permission_before_training(inputs, tmp_path, hub):
    command = (
        ROOT / "scripts/finetune.py",
        *options(inputs, tmp_path / "out", "--max-steps", 2, "--push-to-hub", "org/model"),
    )
    refused = python(*command, env=hub.env(READ_TOKEN))
    assert (refused.status, "HTTP 403" in refused.err, (tmp_path / "out").exists()) == (1, True, False)
    assert python(*command, env=hub.env()).status == 0
    uploaded, local = hub.repos["model", "org/model"].files, files_in(tmp_path / "out")
    assert {**uploaded, "README.md": None} == {**local, "README.md": None}


def test_annotated_data_given_later_is_scored_on_the_saved_model(inputs, tmp_path, monkeypatch):
    arguments = options(inputs, tmp_path, "--max-steps", 2)
    finetune.main(arguments)
    before, edited = files_in(tmp_path), (tmp_path / "README.md").read_text().replace("## Use", "Mine.\n\n## Use")
    monkeypatch.setattr(finetuning, "train", None)
    finetune.main([*arguments, "--annotated", "sample"])
    assert files_in(tmp_path).keys() == before.keys()
    assert files_in(tmp_path)["model.safetensors"] == before["model.safetensors"]
    assert record(tmp_path)["faithfulness"]["instances"] == 18
    finetune.main(arguments)
    assert "aopc_comp" in (tmp_path / "README.md").read_text()

    (tmp_path / "README.md").write_text(edited)
    trained_on = {**read(inputs / "snli/train.jsonl")[0], "interactions": [{"hypothesis": "dog"}]}
    other = write_rows(tmp_path / "other/rows.jsonl", [trained_on, read("sample")[0]])
    finetune.main([*arguments, "--annotated", str(other)])
    assert (tmp_path / "earlier-1/README.md").read_text() == edited
    assert "trained on 1 of these instances" in (tmp_path / "README.md").read_text()


def test_only_a_whole_run_with_these_settings_is_called_finished(inputs, tmp_path, capsys):
    arguments = options(inputs, tmp_path / "out", "--max-steps", 1)
    with pytest.raises(ValueError, match="must be a multiple of 3"):
        finetune.main([*arguments, "--gradient-accumulation", "3", "--dry-run"])
    with pytest.raises(ValueError, match="Cannot load the backbone"):
        finetune.main([*arguments, "--model", str(tmp_path), "--dry-run"])
    finetune.main([*arguments, "--dry-run"])
    assert ("Would train" in capsys.readouterr().out, list(tmp_path.iterdir())) == (True, [])
    finetune.main(arguments)
    with pytest.raises(ValueError, match="seed was 0, now 1"):
        finetune.main([*arguments, "--seed", "1", "--dry-run"])
    (tmp_path / "out/model.safetensors").write_bytes(b"")
    for more in ([], ["--dry-run"]):
        with pytest.raises(FileNotFoundError, match=r"has no model\.safetensors"):
            finetune.main([*arguments, *more])


def test_two_runs_cannot_share_a_folder(inputs, tmp_path, monkeypatch):
    def train_after_a_second_run(*arguments, train=finetuning.train, **more):
        with pytest.raises(FileExistsError, match="Another run is writing"):
            finetune.main(options(inputs, tmp_path, "--max-steps", 1, "--seed", 1))
        return train(*arguments, **more)

    monkeypatch.setattr(finetuning, "train", train_after_a_second_run)
    finetune.main(options(inputs, tmp_path, "--max-steps", 1))
    assert record(tmp_path)["settings"]["seed"] == 0
    with locked(tmp_path, wait=False):
        assert (tmp_path / "model.safetensors").exists()


def test_all_that_the_tokenizer_saves_is_uploaded_and_nothing_else(inputs, tmp_path):
    tokenizer = word_tokenizer(chat_template={"default": "{{ messages }}", "other": "{{ tools }}"})
    backbone, out = save_backbone(tmp_path / "backbone", tokenizer), tmp_path / "out"
    finetune.main(options(inputs, out, "--model", backbone, "--max-steps", 1))
    written = set(files_in(out))
    assert {"chat_template.jinja", "additional_chat_templates/other.jinja"} < written
    (out / "notes.txt").write_text("private")
    assert set(model_upload(out, "org/model").files) == written
    shutil.copy(ROOT / "tests/stored/format-1/training/training.json", out)  # It lists no files.
    assert set(model_upload(out, "org/model").files) == written


FULL_DISK = """
import resource, runpy, signal, sys
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop(1)),) * 2)
sys.dont_write_bytecode = True
sys.path.insert(0, "scripts")
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.slow
@pytest.mark.parametrize("room", [0.5, 1.5], ids=["for the weights", "for the optimiser"])
def test_a_full_disk_gets_a_message_and_the_run_can_go_on(inputs, tmp_path, room):
    size = int(room * (inputs / "backbone/model.safetensors").stat().st_size)
    arguments = options(inputs, tmp_path, "--max-steps", 2)
    done = python("-c", FULL_DISK, size, "scripts/finetune.py", *arguments)
    assert (done.status, "Traceback" in done.err, "Error: Cannot write to" in done.err) == (1, False, True), done.err
    finetune.main(arguments)
    assert record(tmp_path)["steps"] == 2


@pytest.mark.slow
def test_a_full_disk_gets_a_message_from_a_build(tmp_path):
    done = python("-c", FULL_DISK, 4000, "spanex_cli/__main__.py", "build", "--source", "sample", "--out", tmp_path)
    assert (done.status, "Traceback" in done.err, "Error: Cannot write to" in done.err) == (1, False, True), done.err
    assert list(tmp_path.iterdir()) == []
