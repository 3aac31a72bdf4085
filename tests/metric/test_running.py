import errno
import os
import signal

import pandas as pd
import pytest

import spanex_dataset
from spanex_metric import evaluate, load_results
from spanex_metric.running import chunks
from tests.helpers import TWO_PROCESSES, Odds, files_in, python, tiny_bert, word_tokenizer

ROWS = spanex_dataset.read("sample")


@pytest.fixture
def scored_chunks(monkeypatch):
    """The sizes of the chunks that get scored. A None put in it interrupts the second."""
    sizes = []

    def counting(cases, *arguments, score=chunks.score_chunk):
        if sizes == [None, 32]:
            sizes.clear()
            raise KeyboardInterrupt
        sizes.append(len(cases))
        return score(cases, *arguments)

    monkeypatch.setattr(chunks, "score_chunk", counting)
    return sizes


def interrupted(sizes, model, out):
    sizes.append(None)
    with pytest.raises(KeyboardInterrupt):
        evaluate(model, ROWS, out=out, report=False)


def test_after_kill_9_the_same_command_resumes_to_the_same_files(tmp_path, spanex, bert_folder, scored_chunks):
    command = ["evaluate", "--model", bert_folder, "--data", "sample", "--no-report", "--out"]
    dies_in_the_second_chunk = """
import os, spanex_cli
from spanex_metric.running import chunks
score = chunks.score_chunk
chunks.score_chunk = lambda cases, *rest: score(cases, *rest) if len(cases) == 32 else os.kill(os.getpid(), 9)
spanex_cli.main()
"""
    assert python("-c", dies_in_the_second_chunk, *command, tmp_path / "killed").status == -signal.SIGKILL
    assert "32 instances had been scored already" in spanex(*command, tmp_path / "killed").err
    assert scored_chunks == [4]
    spanex(*command, tmp_path / "unbroken")
    assert files_in(tmp_path / "killed") == files_in(tmp_path / "unbroken")


@pytest.mark.parametrize("change", ["nothing", "weights", "data", "seed", "operator", "labels", "damage"])
def test_saved_work_is_reused_only_for_the_same_model_data_and_settings(tmp_path, scored_chunks, change):
    model = tmp_path / "model"
    tiny_bert().save_pretrained(model)
    word_tokenizer().save_pretrained(model)
    interrupted(scored_chunks, model, tmp_path / "out")
    if change == "weights":
        tiny_bert(seed=1).save_pretrained(model)
    if change == "damage":
        next((tmp_path / "out/.chunks").iterdir()).write_bytes(b"PAR1")
    rows = [{**row, "interactions": row["interactions"][1:]} for row in ROWS] if change == "data" else ROWS
    options = {"seed": 1, "operator": "delete", "labels": {str(model): "neutral,entailment,contradiction"}}
    evaluate(
        model, rows, out=tmp_path / "out", report=False, **{key: options[key] for key in options.keys() & {change}}
    )
    assert scored_chunks == ([4] if change == "nothing" else [32, 4])


@pytest.mark.parametrize("count", [5, 1])
def test_two_processes_get_the_one_process_rows(tmp_path, bert_folder, count):
    script = tmp_path / "main.py"
    script.write_text("""
import os, pathlib, spanex_cli
from spanex_metric.running import chunks
def noting(cases, *rest, score=chunks.score_chunk):
    pathlib.Path(f"rank-{os.environ['RANK']}-scored-{len(cases)}").touch()
    return score(cases, *rest)
chunks.score_chunk = noting
spanex_cli.main()
""")
    command = ("evaluate", "--model", bert_folder, "--data", "sample", "--limit", count, "--no-report")
    done = python(*TWO_PROCESSES, script, *command, cwd=tmp_path)
    assert done.status == 0, done.err
    assert done.out.count("Scores:") == 1
    assert {path.name for path in tmp_path.glob("rank-*")} == (
        {"rank-0-scored-3", "rank-1-scored-2"} if count == 5 else {"rank-0-scored-1"}
    )
    found, expected = load_results(tmp_path / "results").scores, evaluate(bert_folder, "sample", limit=count).scores
    pd.testing.assert_frame_equal(found.drop(columns="curve"), expected.drop(columns="curve"), atol=1e-5, rtol=0)


def test_a_world_size_without_a_group_stops_the_run(monkeypatch, bert_folder):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(ValueError, match="WORLD_SIZE is 2"):
        evaluate(bert_folder, ROWS)


def test_an_unwritable_out_is_refused_before_any_inference(tmp_path):
    (tmp_path / "file").touch()
    model = Odds()
    with pytest.raises(OSError, match=r"Cannot write to .*file/out"):
        evaluate((model, word_tokenizer()), ROWS, out=tmp_path / "file/out")
    assert model.batches == []


def test_a_full_disk_leaves_earlier_results_whole(tmp_path, monkeypatch):
    evaluate((Odds(dog=2), word_tokenizer()), ROWS[:2], out=tmp_path, report=False)
    before, files_left = files_in(tmp_path), iter(range(2))

    def fsync(_):
        if next(files_left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match=r"Cannot write to .*No space left"):
        evaluate((Odds(), word_tokenizer()), ROWS[:3], out=tmp_path, report=False)
    assert files_in(tmp_path) == before
