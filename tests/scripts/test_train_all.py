import json
import shutil

import pytest
import train_all
from safetensors.torch import load_file

from tests.helpers import files_in, write_rows
from tests.scripts.inputs import record
from training import finetuning
from training.cards import is_checkpoint_card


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


@pytest.fixture
def only_copy(inputs, tmp_path):
    """The arguments that kept a model, whose run has been deleted since."""
    arguments = ["--model", inputs / "backbone", "--task", "snli", "--snli-data", inputs / "snli", "--out", tmp_path]
    arguments = list(map(str, [*arguments, "--learning-rate", 5e-3, "--batch-size", 8, "--epochs", 1]))
    train_all.main(arguments)
    shutil.rmtree(tmp_path / "runs")
    return arguments


def test_a_trial_with_other_settings_is_refused_before_any_training(only_copy, tmp_path):
    before = files_in(tmp_path)
    for more in ([], ["--dry-run"]):
        with pytest.raises(ValueError, match="max_train_samples was None, now 8"):
            train_all.main([*only_copy, "--max-train-samples", "8", *more])
    assert files_in(tmp_path) == before


def test_a_better_run_does_not_cost_the_only_copy_of_the_earlier_best(only_copy, tmp_path):
    earlier = (tmp_path / "backbone-snli/model.safetensors").read_bytes()
    train_all.main([*only_copy, "--epochs", "8"])
    kept = record(tmp_path / "backbone-snli")
    assert (kept["settings"]["epochs"], list(kept["candidates"])) == (8, ["1", "8"])
    assert (tmp_path / "runs/backbone-snli-earlier-1/model.safetensors").read_bytes() == earlier


def test_annotated_data_given_later_trains_nothing(only_copy, tmp_path, monkeypatch):
    monkeypatch.setattr(finetuning, "train", None)
    train_all.main([*only_copy, "--snli-annotated", "sample"])
    card = (tmp_path / "backbone-snli/README.md").read_text()
    assert "lead_over_chance" in card and "This run was chosen" in card
