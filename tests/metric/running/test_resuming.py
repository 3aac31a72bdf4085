import signal

import pytest
import transformers

import spanex_dataset
from spanex_metric import evaluate, explain
from spanex_metric.running import job
from spanex_metric.running.work import Chunk
from tests.helpers import Odds, files_in, python, tiny_bert, word_tokenizer

ROWS = spanex_dataset.read("sample")
COMMANDS = {
    "evaluate": ("evaluate", "--data", "sample", "--no-report"),
    "explain": ("explain", "--data", "sample", "--budget", 16),
}


@pytest.fixture
def done_chunks(monkeypatch):
    """The sizes of the chunks that get done. A None put in it interrupts the second."""
    sizes = []

    def counting(cases, *arguments, do=job.do_chunk):
        if sizes == [None, 32]:
            sizes.clear()
            raise KeyboardInterrupt
        sizes.append(len(cases))
        return do(cases, *arguments)

    monkeypatch.setattr(job, "do_chunk", counting)
    monkeypatch.setattr(
        job, "chunks_of", lambda cases, _: [Chunk(part, 1, 1) for part in (cases[:32], cases[32:]) if part]
    )
    return sizes


def interrupt(sizes, function, *arguments, **options):
    sizes[:] = [None]
    with pytest.raises(KeyboardInterrupt):
        function(*arguments, **options)


@pytest.mark.slow
@pytest.mark.parametrize(("command", "participle"), [("evaluate", "scored"), ("explain", "explained")])
def test_after_kill_9_the_same_command_resumes_to_the_same_files(
    tmp_path, spanex, bert_folder, done_chunks, command, participle
):
    arguments = [*COMMANDS[command], "--model", bert_folder, "--out"]
    dies_in_the_second_chunk = """
import os, spanex_cli
from spanex_metric.running import job
do = job.do_chunk
job.chunks_of = lambda cases, _: [job.Chunk(part, 1, 1) for part in (cases[:32], cases[32:])]
job.do_chunk = lambda cases, *rest: do(cases, *rest) if len(cases) == 32 else os.kill(os.getpid(), 9)
spanex_cli.main()
"""
    assert python("-c", dies_in_the_second_chunk, *arguments, tmp_path / "killed/out").status == -signal.SIGKILL
    assert f"32 instances had been {participle} already" in spanex(*arguments, tmp_path / "killed/out").err
    assert done_chunks == [4]
    spanex(*arguments, tmp_path / "unbroken/out")
    assert files_in(tmp_path / "killed") == files_in(tmp_path / "unbroken")
    assert not list(tmp_path.rglob(".chunks"))


@pytest.mark.parametrize(
    "change", ["nothing", "order", "weights", "data", "seed", "operator", "labels", "draws", "target", "damage"]
)
def test_saved_scores_are_reused_only_for_the_same_model_data_and_settings(tmp_path, done_chunks, change):
    model = tmp_path / "model"
    tiny_bert().save_pretrained(model)
    word_tokenizer().save_pretrained(model)
    quick = {"out": tmp_path / "out", "report": False, "draws": 1, "synergy": False}
    interrupt(done_chunks, evaluate, model, ROWS, **quick)
    if change == "weights":
        tiny_bert(seed=1).save_pretrained(model)
    if change == "damage":
        next((tmp_path / "out/.chunks").iterdir()).write_bytes(b"PAR1")
    rows = {"data": [{**row, "interactions": row["interactions"][1:]} for row in ROWS], "order": ROWS[::-1]}
    options = {"seed": 1, "operator": "delete", "labels": {str(model): "neutral,entailment,contradiction"}}
    options |= {"draws": 2, "target": "gold"}
    chosen = {key: options[key] for key in options.keys() & {change}}
    evaluate(model, rows.get(change, ROWS), **quick | chosen)
    assert done_chunks == ([4] if change in ("nothing", "order") else [32, 4])


@pytest.mark.parametrize(
    "change",
    [{}, {"budget": 17}, {"top_k": 1}, {"name": "mine"}, {"method": "attention"}, {"operator": "delete"}, {"seed": 1}],
    ids=str,
)
def test_saved_explanations_are_reused_only_for_the_same_options(tmp_path, bert_folder, done_chunks, change):
    options = {"out": tmp_path / "pairs.jsonl", "budget": 16}
    interrupt(done_chunks, explain, bert_folder, ROWS, **options)
    rows = explain(bert_folder, ROWS, **options | change)
    assert done_chunks == ([32, 4] if change else [4])
    assert [row["id"] for row in rows] == [row["id"] for row in ROWS]


@pytest.mark.parametrize("other", [{"seed": 1}, {"limit": 2}, "fewer models"], ids=str)
def test_a_finished_run_removes_only_its_own_chunks(tmp_path, bert_folder, done_chunks, other):
    models = {"a": bert_folder, "b": (Odds(), word_tokenizer())}
    options = {"out": tmp_path, "report": False, "baselines": "none", "synergy": False}
    interrupt(done_chunks, evaluate, models, ROWS, **options)
    unfinished = files_in(tmp_path / ".chunks")
    if other == "fewer models":
        evaluate({"a": bert_folder}, ROWS, **options)
        assert done_chunks == [4]
    else:
        evaluate(models, ROWS, **options, **other)
    explain(bert_folder, ROWS[:1], out=tmp_path / "pairs.jsonl", budget=16)
    assert files_in(tmp_path / ".chunks") == unfinished != {}

    done_chunks.clear()
    evaluate(models, ROWS, **options)
    assert (done_chunks, (tmp_path / ".chunks").exists()) == ([4, 32, 4], False)


@pytest.mark.parametrize(
    ("method", "chunks"), [("input_x_gradient", [4, 32, 4]), (lambda game: range(len(game.words)), [32, 4, 32, 4])]
)
def test_evaluate_resumes_our_methods_but_not_a_function_which_may_have_changed(
    tmp_path, bert_folder, done_chunks, method, chunks
):
    rows = [{"text": row["premise"], "id": row["id"]} for row in ROWS]
    options = {"explain": method, "out": tmp_path, "report": False, "k": 1, "draws": 1}
    interrupt(done_chunks, evaluate, bert_folder, rows, **options)
    evaluate(bert_folder, rows, **options)
    assert (done_chunks, (tmp_path / ".chunks").exists()) == (chunks, False)


def test_a_models_weights_are_loaded_once_in_a_run(bert_folder, monkeypatch):
    kind, loads = transformers.AutoModelForSequenceClassification, []
    load = kind.from_pretrained
    monkeypatch.setattr(kind, "from_pretrained", lambda *given, **more: loads.append(1) or load(*given, **more))
    evaluate(bert_folder, ROWS[:2], explain=["leave_one_out", "synergy", "attention"], cross_check=True, k=1, draws=1)
    assert len(loads) == 1


def test_a_log_that_grows_in_a_models_folder_stops_nothing(tmp_path):
    def first(pairs):
        (tmp_path / "eval.log").write_text("50%")
        return [0.6] * len(pairs)

    tiny_bert().save_pretrained(tmp_path)
    word_tokenizer().save_pretrained(tmp_path)
    assert len(evaluate([first, tmp_path], ROWS[:1]).summary["models"]) == 2


@pytest.mark.parametrize("change", ["weights", "classes"])
def test_a_folder_that_changes_before_its_turn_is_never_scored_under_its_old_revision(tmp_path, change):
    def first(pairs):
        (tiny_bert(seed=1) if change == "weights" else tiny_bert(id2label=dict(enumerate("abc")))).save_pretrained(
            tmp_path
        )
        return [0.6] * len(pairs)

    tiny_bert().save_pretrained(tmp_path)
    word_tokenizer().save_pretrained(tmp_path)
    if change == "classes":
        with pytest.raises(ValueError, match="changed during the run"):
            evaluate([first, tmp_path], ROWS[:1])
    else:
        during, after = (evaluate(models, ROWS[:1], operator="delete") for models in ([first, tmp_path], tmp_path))
        assert during.summary["models"][1] == after.summary["models"][0]
