import shutil

import pandas as pd
import pytest
import transformers

from spanex_dataset import read
from spanex_metric import evaluate, load_results, score
from spanex_metric.models.labels import known_task
from tests.helpers import ROOT, antonym_rows, needs_words, tiny_bert, word_tokenizer


@pytest.fixture
def checkpoints(tmp_path):
    """One of this release's for FEVER, and one of the first release's for SNLI."""
    for task, mark in (("snli", {}), ("fever", {"spanex_task": "fever"})):
        tiny_bert(seed=len(task), **mark).save_pretrained(tmp_path / task)
        word_tokenizer().save_pretrained(tmp_path / task)
    shutil.copy(ROOT / "tests/stored/format-1/training/training.json", tmp_path / "snli")
    return {task: tmp_path / task for task in ("snli", "fever")}


def tasks_of(result):
    return result.scores.groupby(["model", "task"]).instance.nunique().to_dict()


def test_a_checkpoint_gets_its_own_task_and_figure_2_shows_it_alone(checkpoints, bert_folder):
    both = evaluate(checkpoints, "sample")
    assert tasks_of(both) == {("snli", "snli"): 18, ("fever", "fever"): 18}
    alone = evaluate(checkpoints["fever"], [row for row in read("sample") if row["task"] == "fever"])
    types = both.analysis.types
    pd.testing.assert_frame_equal(types[types.task == "fever"].reset_index(drop=True), alone.analysis.types, atol=1e-5)

    limited = evaluate({**checkpoints, "any": bert_folder}, "sample", limit=4, explain="leave_one_out", k=1, draws=1)
    assert tasks_of(limited) == {("snli", "snli"): 4, ("fever", "fever"): 4, ("any", "snli"): 3, ("any", "fever"): 1}
    assert limited.summary["skipped"]["instances_past_the_limit"] == 28


def test_a_loaded_checkpoint_and_the_papers_are_known_too(checkpoints):
    result = score(transformers.pipeline("text-classification", str(checkpoints["fever"])), "sample")
    assert (set(result.scores.task), result.summary["skipped"]["instances_of_another_task"]) == ({"fever"}, 18)
    assert known_task("pepa/roberta-base-snli@main", None) == "snli"


def test_data_of_one_task_is_scored_whatever_the_checkpoint_is_for(checkpoints):
    assert set(score(checkpoints["fever"], read("sample")[:3]).scores.task) == {"snli"}


def test_the_terminal_says_so_and_task_chooses_for_all(checkpoints, spanex, tmp_path):
    command = ["evaluate", "--model", checkpoints["snli"], "--model", checkpoints["fever"], "--data", "sample"]
    command += ["--limit", 2, "--out", tmp_path / "out"]
    assert "fever is a checkpoint for fever, so it gets that task's" in spanex(*command).out
    assert "is a checkpoint for" not in spanex(*command, "--task", "FEVER").out
    assert set(load_results(tmp_path / "out").scores.task) == {"fever"}
    assert "--task FEVER" in (tmp_path / "out/report.html").read_text()
    assert "Choose from: fever, snli, all" in spanex(*command, "--task", "mnli").err


def test_a_verdict_never_pools_two_tasks(tmp_path):
    rows = antonym_rows(24, annotators=[0])
    for row in rows[12:]:
        row |= {"task": "fever", "interactions": [{**row["interactions"][1], "type": "antonym"}]}
    result = evaluate(needs_words("hot", "cold"), rows, out=tmp_path)
    relies = result.analysis.verdicts.query("question == 'relies'").set_index("task")
    assert relies[["verdict", "n"]].to_dict("index") == {
        "snli": {"verdict": "yes", "n": 12},
        "fever": {"verdict": "no", "n": 12},
    }
    assert result.metrics["fever/lead_over_chance"] == relies.effect["fever"]
    assert result.metrics["lead_over_chance"] == relies.effect.mean()
    assert "& fever & no" in (tmp_path / "tables/verdicts.tex").read_text()
