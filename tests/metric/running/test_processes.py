import pandas as pd
import pytest

import spanex_dataset
from spanex_metric import evaluate, explain, load_results
from tests.helpers import TWO_PROCESSES, python

ROWS = spanex_dataset.read("sample")
COMMANDS = {
    "evaluate": ("evaluate", "--data", "sample", "--no-report"),
    "explain": ("explain", "--data", "sample", "--budget", 16),
}


NOTING_CHUNKS = """
import json, os, pathlib, sys, spanex_cli, spanex_dataset, spanex_metric
from spanex_metric.running import job
rank = int(os.environ["RANK"])
def noting(cases, work, *rest, do=job.do_chunk):
    pathlib.Path(f"rank-{rank}-{work.participle}-{len(cases)}").touch()
    return do(cases, work, *rest)
job.do_chunk = noting
"""


def on_two_processes(folder, code, *arguments):
    (folder / "main.py").write_text(NOTING_CHUNKS + code)
    done = python(*TWO_PROCESSES, folder / "main.py", *arguments, cwd=folder)
    assert done.status == 0, done.err
    return done.out, {path.name for path in folder.glob("rank-*")}


def spans(rows):
    return [(row["id"], [(each["premise"], each["hypothesis"]) for each in row["interactions"]]) for row in rows]


@pytest.mark.slow
def test_two_processes_get_the_one_process_rows_also_if_one_has_none(tmp_path, bert_folder):
    code = (
        f"spanex_metric.evaluate({str(bert_folder)!r}, 'sample', limit=1, out='one', report=False)\nspanex_cli.main()"
    )
    printed, chunks = on_two_processes(tmp_path, code, *COMMANDS["evaluate"], "--model", bert_folder, "--limit", 5)
    assert printed.count("Scores:") == 1
    assert chunks == {"rank-0-scored-3", "rank-1-scored-2", "rank-0-scored-1"}
    for folder, count in (("results", 5), ("one", 1)):
        found, expected = load_results(tmp_path / folder), evaluate(bert_folder, "sample", limit=count)
        scores = [result.scores.drop(columns="curve") for result in (found, expected)]
        pd.testing.assert_frame_equal(*scores, atol=1e-5, rtol=0)
        pd.testing.assert_frame_equal(found.pairs, expected.pairs, atol=1e-4, rtol=0)


@pytest.mark.slow
def test_two_processes_share_an_explain_run_unless_their_instances_or_models_differ(tmp_path, bert_folder):
    code = f"""
own = spanex_dataset.read("sample")[rank : 2 * rank + 7]
spanex_metric.explain({str(bert_folder)!r}, own, budget=16, out=f"own-{{rank}}.jsonl")
for limit, p in ((20, 0.7), (21, 0.7 + rank / 10)):
    spanex_metric.explain(lambda pairs: [p] * len(pairs), "sample", budget=16, limit=limit)
spanex_cli.main()
"""
    command = (*COMMANDS["explain"], "--model", bert_folder, "--limit", 5, "--out", "shared.jsonl")
    printed, chunks = on_two_processes(tmp_path, code, *command)
    assert printed.count("Wrote") == 1
    sizes = {0: (3, 7, 10, 21), 1: (2, 8, 10, 21)}
    assert chunks == {f"rank-{rank}-explained-{size}" for rank in sizes for size in sizes[rank]}
    expected = spans(explain(bert_folder, ROWS[:9], budget=16))
    for name, own in (("shared", expected[:5]), ("own-0", expected[:7]), ("own-1", expected[1:])):
        assert spans(spanex_dataset.read(tmp_path / f"{name}.jsonl")) == own


@pytest.mark.slow
def test_one_process_can_explain_without_the_other(tmp_path):
    code = """
import datetime, torch.distributed
from spanex_metric.running import processes
processes._ROLL_CALL = datetime.timedelta(seconds=1)
def explain(limit):
    if rank == 1:
        spanex_metric.explain(lambda pairs: [0.7] * len(pairs), "sample", limit=limit, out="pairs.jsonl")
explain(2)
torch.distributed.init_process_group("gloo")
explain(3)
torch.distributed.barrier()
torch.distributed.destroy_process_group()
"""
    assert on_two_processes(tmp_path, code)[1] == {"rank-1-explained-2", "rank-1-explained-3"}
    assert len(spanex_dataset.read(tmp_path / "pairs.jsonl")) == 3


def test_a_world_size_without_a_group_stops_evaluate_but_not_explain(monkeypatch, bert_folder):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(ValueError, match="WORLD_SIZE is 2"):
        evaluate(bert_folder, ROWS)
    assert len(explain(bert_folder, ROWS[:2], budget=16)) == 2
