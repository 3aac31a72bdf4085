import json
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import datasets
import evaluate
import pandas as pd
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

import spanex_dataset
import spanex_metric
from spanex_metric._evaluate_module import SpanexMetricBase
from spanex_metric.core.scores import SCORE_COLUMNS
from tests.helpers import PAIR, ROOT, needs_words, python, tiny_bert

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
alone, shared = load(), load(num_process=2, process_id=rank, experiment_id="one")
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


def test_a_failed_compute_keeps_what_was_added_and_not_what_it_was_given(metric, bert_folder):
    metric.add_batch(references=ROWS[:2])
    with pytest.raises(ValueError, match=r"no option 'operater'\. Choose from: operator"):
        metric.compute(references=ROWS[2:3], model=bert_folder, operater="delete")
    with pytest.raises(ValueError, match="Unknown operator"):
        metric.compute(references=ROWS[2:3], model=bert_folder, operator="delte")
    with pytest.raises(ValueError, match="'cats' is not in the premise"):
        metric.add(reference=PAIR, prediction=[{"premise": "cats"}])
    with pytest.raises(ValueError, match="with predictions and some without"):
        metric.add(reference=PAIR, prediction=[])
    assert len(metric) == 2
    assert metric.compute(references=ROWS[2:3], model=bert_folder, operator="delete")["instances"] == 3
    assert len(metric) == 0


LINES = [
    {**PAIR, "id": name, "label": label, "premise_text": word, "remark": "not a field of ours"}
    for name, label in (("a", 0), ("b", 2), ("c", 1))
    for word in ("women", "running")
]


@given(
    st.lists(st.integers(0, len(LINES)), max_size=6), st.sampled_from([list, pd.DataFrame, datasets.Dataset.from_list])
)
def test_the_answer_and_the_notes_do_not_depend_on_the_batches(cuts, kind):
    metric, model = SpanexMetricBase(), needs_words("women")
    ends = [0, *sorted(cuts), len(LINES)]
    for start, end in pairwise(ends):
        metric.add_batch(references=kind(LINES[start:end]))
    found = metric.compute(model=model)
    assert found == spanex_metric.score(model, LINES).summary
    assert (found["aopc_comp"], found["n"], len(found["notes"])) == (pytest.approx(0.7), 3, 2)


def test_a_row_that_is_changed_after_it_was_added_counts_as_it_was(metric):
    row = dict(PAIR)
    for word in ("women", "running"):
        row["interactions"] = [{"premise": word}]
        metric.add(reference=row)
    assert metric.compute(model=needs_words("women"))["aopc_comp"] == pytest.approx(0.35)


def test_the_options_of_load_are_defaults(bert_folder):
    def load(*config, **options):
        return evaluate.load(spanex_metric.MODULE_PATH, *config, model=bert_folder, **options)

    metric = load(operator="delete", seed=3, columns={"premise": "review"})
    rows = [{"review": "Two dogs", "interactions": [{"premise": "Two"}]}]
    first, second = metric.compute(references=rows), metric.compute(references=rows, operator="mask")
    assert (first["operator"], first["runs"][0]["seed"], second["operator"]) == ("delete", 3, "mask")
    assert load("authors").compute(references=ROWS)["protocol"] == "authors"
    with pytest.raises(ValueError, match="no option 'sed'"):
        load(sed=3)
    with pytest.raises(ValueError, match="Unknown config 'author'"):
        load("author")


def test_it_can_be_combined_and_takes_a_datasets_column(metric):
    combined, model = evaluate.combine([metric]), needs_words("women")
    combined.add([{"premise": "women"}], PAIR)
    combined.add_batch([[{"premise": "Two"}]], datasets.Dataset.from_list([PAIR])["premise"])
    assert combined.compute(model=model)["aopc_comp"] == pytest.approx(0.35)
    column = datasets.Dataset.from_list([PAIR])["premise"]
    assert spanex_metric.score(model, column, [[{"premise": "women"}]]).summary["aopc_comp"] == pytest.approx(0.7)


def test_flat_numbers_are_those_of_evaluate_and_a_trainer_logs_them(metric, bert_folder, tmp_path, capsys):
    numbers = metric.compute(references=ROWS, model=bert_folder, flat=True)
    assert numbers == pytest.approx(spanex_metric.evaluate(bert_folder, ROWS).metrics, abs=1e-5)
    arguments = transformers.TrainingArguments(str(tmp_path), report_to="none", use_cpu=True)
    transformers.Trainer(tiny_bert(), arguments).log_metrics("test", numbers)
    assert " lead_over_chance " in capsys.readouterr().out


def test_processes_that_cannot_be_told_from_another_job_are_refused():
    with pytest.raises(ValueError, match="experiment_id"):
        evaluate.load(spanex_metric.MODULE_PATH, num_process=2, process_id=0)


@pytest.mark.slow
def test_two_launched_jobs_keep_their_rows_apart_round_after_round(tmp_path):
    code = f"""
import sys, time, evaluate, spanex_metric
rank, count = map(int, sys.argv[1:])
metric = evaluate.load(spanex_metric.MODULE_PATH, cache_dir={str(tmp_path)!r}, num_process=2, process_id=rank)
for size in (count, 2 * count):
    for number in range(rank, size, 2):
        metric.add(reference=f"text {{number}}", prediction=[{{"premise": "text"}}])
    time.sleep(0 if rank else 1)
    found = metric.compute(model=lambda texts: [0.6] * len(texts))
    print(found and found["n"])
"""

    def process(job):
        count, rank = job
        launcher = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(29500 + count), "WORLD_SIZE": "2"}
        return python("-c", code, rank, count, cwd=tmp_path, env=launcher)

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(process, [(5, 0), (30, 1), (30, 0), (5, 1)]))
    assert [outcome.out.split() for outcome in outcomes[::2]] == [["5", "10"], ["30", "60"]], outcomes
