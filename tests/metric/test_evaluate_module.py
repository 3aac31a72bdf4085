import json
from concurrent.futures import ThreadPoolExecutor

import datasets
import evaluate
import pytest

import spanex_dataset
import spanex_metric
from spanex_metric.core.scores import SCORE_COLUMNS
from tests.helpers import PAIR, ROOT, python

ROWS = spanex_dataset.read("sample")[:5]
COMPARED = (*SCORE_COLUMNS, "n", "groups", "accuracy", "counts", "skipped", "synergy")


@pytest.fixture
def metric(tmp_path):
    return evaluate.load(spanex_metric.MODULE_PATH, cache_dir=str(tmp_path / "cache"))


def test_compute_on_annotated_rows_equals_the_command(tmp_path, spanex, bert_folder, monkeypatch):
    source = tmp_path / "rows.json"
    source.write_text(json.dumps([*ROWS, {**PAIR, "label": "neutral"}]))
    spanex_dataset.build(source, out=tmp_path / "spanex")
    data = datasets.load_dataset(str(tmp_path / "spanex"), split="test", cache_dir=str(tmp_path / "cache"))
    spanex(
        "evaluate",
        "--model",
        bert_folder,
        "--data",
        tmp_path / "spanex",
        "--baselines",
        "none",
        "--no-report",
        "--out",
        tmp_path / "out",
    )
    expected = json.loads((tmp_path / "out/summary.json").read_text())
    monkeypatch.chdir(ROOT)
    found = evaluate.load("spanex_metric").compute(
        predictions=data["interactions"], references=data, model=str(bert_folder), synergy=True
    )
    assert len(found["synergy"]) > 1
    assert {key: found[key] for key in COMPARED} == {key: expected[key] for key in COMPARED}
    assert found["skipped"] == {"instances_without_interactions": 1}


def test_add_and_add_batch_collect_loose_inputs(metric, bert_folder):
    explanations = [
        [{"premise": "women", "score": 2, "note": 1}, {"hypothesis": [4, 7], "score": 1}],
        [],
        [{"premise": "Two"}],
    ]
    metric.add(prediction=explanations[0], reference=PAIR)
    metric.add_batch(predictions=explanations[1:], references=[PAIR, {"text": "Two dogs", "label": 1}])
    expected = spanex_metric.score(bert_folder, [PAIR, PAIR, {"text": "Two dogs", "label": 1}], explanations, k=[1])
    assert metric.compute(model=bert_folder, k=[1]) == expected.summary


def test_the_options_for_reading_and_their_notes_reach_the_summary(metric, bert_folder):
    rows = [{"review": "Two dogs", "label": 1, "interactions": [{"premise": "Two"}, {"premise": "cats"}]}]
    options = {"columns": {"premise": "review"}, "data_labels": "neutral,entailment", "bad_spans": "skip"}
    metric.add(reference=rows[0], **options)
    metric.add_batch(references=rows, **options)
    with pytest.raises(ValueError, match=r"read already\. Give data_labels to add"):
        metric.compute(model=bert_folder, data_labels="a,b")
    found = metric.compute(references=rows, model=bert_folder, **options)
    assert (found["skipped"]["bad_spans"], found["groups"][0]["label"], found["n"]) == (3, "entailment", 3)
    assert "'cats' is not in the premise" in found["notes"][0]


def test_errors_are_clear_and_leave_the_metric_usable(metric, bert_folder):
    with pytest.raises(ValueError, match="Pass model="):
        metric.compute(references=ROWS)
    with pytest.raises(ValueError, match="nothing to score"):
        metric.compute(model=bert_folder)
    with pytest.raises(ValueError, match="5 instances but 1 predictions"):
        metric.compute(predictions=[[]], references=ROWS, model=bert_folder)
    with pytest.raises(ValueError, match="Unknown operator"):
        metric.compute(references=ROWS, model=bert_folder, operator="drop")
    assert metric.compute(references=ROWS[:2], model=bert_folder)["instances"] == 2


@pytest.mark.slow
def test_two_processes_share_a_cache_alone_and_then_as_one_job(tmp_path, bert_folder):
    code = f"""
import sys, evaluate, spanex_dataset, spanex_metric
rank, rows = int(sys.argv[1]), spanex_dataset.read("sample")[:5]
def load(**options):
    return evaluate.load(spanex_metric.MODULE_PATH, cache_dir={str(tmp_path)!r}, **options)
alone, shared = load(), load(num_process=2, process_id=rank)
alone.add_batch(references=rows[rank::2])
shared.add_batch(references=rows[rank::2])  # Waits for the other, so both now hold unscored inputs.
whole = shared.compute(model={str(bert_folder)!r})
print(alone.compute(model={str(bert_folder)!r})["instances"], whole and whole["instances"])
"""
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda rank: python("-c", code, rank, cwd=tmp_path), range(2)))
    assert [outcome.out.strip() for outcome in outcomes] == ["3 5", "2 None"], outcomes


def test_the_options_of_the_verdicts_reach_the_module(metric, bert_folder):
    options = {"draws": 2, "target": "gold", "bounds": 1, "cross_check": True}
    found = metric.compute(references=ROWS[:1], model=str(bert_folder), baselines="all", **options)
    assert found.items() >= options.items()
    assert 0 <= found["naopc_comp"] <= 1
    (verdict,) = json.loads(json.dumps(found["verdicts"], allow_nan=False))
    assert (verdict["verdict"], verdict["other_verdict"], verdict["needed"]) == ("unclear", "unclear", 10)
