"""The dataset, the metric and the checkpoints, from a build to what others load from the Hub."""

import json
import re

import finetune
import pytest
import torch

import spanex_dataset
from tests.helpers import NLI_MODEL, ROOT, TWO_PROCESSES, files_in, link, python, write_rows
from tests.loopback_hub import Repo
from tests.scripts.inputs import CUES, NO_DROPOUT, learnable_rows, record, save_backbone, weights

TASKS = ("snli", "fever")

UPLOAD = f"""
sys.path.insert(0, {str(ROOT / "scripts")!r})
import upload
assert spanex("publish", "dataset", "me/pairs") == 0
assert spanex("publish", "metric", "me/spanex_metric", "--install-from", "git+https://example.org/spanex") == 0
for task in {TASKS}:
    upload.main([f"{{task}}-two", f"me/{{task}}-model"])
"""

USE = """
import json, transformers
snippets, found = json.load(open("snippets.json")), {}
def run(repo):
    names = {}
    for snippet in snippets[repo]:
        exec(snippet, names)
    return names
data, metric = run("me/pairs")["data"]["test"], run("me/spanex_metric")["metric"]
for task in ("snli", "fever"):
    classify, rows = run(f"me/{task}-model")["classify"], data.filter(lambda row: row["task"] == task)
    trainer = transformers.Trainer(
        classify.model,
        transformers.TrainingArguments("out", report_to="none", use_cpu=True),
        processing_class=classify.tokenizer,
        compute_metrics=lambda output: {"accuracy": (output.predictions.argmax(1) == output.label_ids).mean()},
    )
    tokenized = rows.map(lambda row: classify.tokenizer(row["premise"], row["hypothesis"]))
    answers = classify([{"text": row["premise"], "text_pair": row["hypothesis"]} for row in rows])
    right = [classify.model.config.label2id[each["label"]] == gold for each, gold in zip(answers, rows["label"])]
    scores = metric.compute(references=data, model=f"me/{task}-model")
    found[task] = [trainer.evaluate(tokenized)["eval_accuracy"], sum(right) / len(right), scores["accuracy"]]
json.dump(found, open("found.json", "w"))
"""


def annotated_rows():
    """Each task has its own cues. The first of SNLI's 12 test labels is wrong, and the first two of FEVER's."""
    rows = []
    for shift, task in enumerate(TASKS):
        for split, count in (("train", 83), ("test", 12)):
            for number, row in enumerate(learnable_rows(count, task + split)):
                is_wrong = split == "test" and number <= shift
                pair = link("antonym", [0, len(row["premise"].split()[0])], CUES[row["label"]])
                label = (row["label"] + shift + is_wrong) % 3
                rows.append({**row, "task": task, "split": split, "label": label, "interactions": [pair]})
    return rows


@pytest.mark.slow
def test_what_two_processes_train_on_a_build_has_one_accuracy_by_the_uploaded_cards(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spanex_dataset.build(write_rows(tmp_path / "rows.jsonl", annotated_rows()))
    save_backbone(tmp_path / "backbone", **NO_DROPOUT)
    for task in TASKS:
        arguments = (
            f"--model backbone --task {task} --data spanex --epochs 8 --batch-size 8 --learning-rate 3e-3".split()
        )
        arguments += ["--precision", "fp32"]
        finetune.main([*arguments, "--out", f"{task}-one"])
        arguments += ["--out", f"{task}-two", "--gradient-accumulation", 2, "--annotated", "spanex"]
        done = python(*TWO_PROCESSES, ROOT / "scripts/finetune.py", *arguments, cwd=tmp_path)
        assert done.status == 0, done.err
        one, two = tmp_path / f"{task}-one", tmp_path / f"{task}-two"
        assert record(two)["losses"] == pytest.approx(record(one)["losses"], abs=1e-3)
        torch.testing.assert_close(weights(two), weights(one), atol=1e-3, rtol=0)

    done = hub.run(UPLOAD, tmp_path)
    assert done.status == 0, done.err
    snippets = {}
    for (_, name), repo in hub.repos.items():
        snippets[name] = re.findall(r"```python\n(.*?)```", repo.files["README.md"].decode(), re.DOTALL)
    hub.repos["model", NLI_MODEL] = Repo(files_in(tmp_path / "snli-one"))  # In place of the metric card's example.
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/snippets.json").write_text(json.dumps(snippets))
    done = hub.run(USE, tmp_path / "elsewhere", token=None, cache="empty")
    assert done.status == 0, done.err

    found = json.loads((tmp_path / "elsewhere/found.json").read_text())
    for task, accuracy in (("snli", 11 / 12), ("fever", 10 / 12)):
        recorded = record(tmp_path / f"{task}-two")
        on_the_card = [recorded["results"]["test"]["accuracy"], recorded["faithfulness"]["accuracy"]]
        assert [*found[task], *on_the_card] == pytest.approx([accuracy] * 5)
