"""Whatever is in the way of a result folder is refused before any inference, or moved aside whole."""

import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from spanex_metric import evaluate, load_results
from spanex_metric.report.page import files
from tests.helpers import ROOT, antonym_rows, files_in, needs_words, never_asked, ranked_by, write_rows

ROWS = antonym_rows(3)
MODEL = needs_words("hot", "cold")
REPORT = {"report.html": b"page", "tables/types.csv": b"a,b\n", "figures/differences.svg": b"<svg/>"}


@pytest.fixture(autouse=True)
def quick_report(monkeypatch):
    monkeypatch.setattr(files, "report_files", lambda *_: REPORT)


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("has_results", [False, True])
@pytest.mark.parametrize("name", [*REPORT, "tables/ranking.tex", "figures/types-pha.pdf", "figures"])
def test_a_users_file_with_the_name_of_a_report_file_is_refused(tmp_path, name, has_results):
    if has_results:
        evaluate(MODEL, ROWS, out=tmp_path, report=False)
    put(tmp_path / name)
    before = files_in(tmp_path)
    with pytest.raises(OSError, match=name):
        evaluate(never_asked, ROWS, out=tmp_path)
    with pytest.raises(OSError, match=name):
        evaluate(MODEL, ROWS).save(tmp_path)
    assert files_in(tmp_path) == before
    evaluate(MODEL, ROWS, out=tmp_path, report=False)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("name", ["scores.parquet", "views.parquet", "instances.jsonl", "summary.csv", "summary.json"])
def test_a_users_file_with_the_name_of_a_score_file_is_refused(tmp_path, name):
    put(tmp_path / name, "{}")
    with pytest.raises(FileExistsError, match=f"{name} exists .* spanex did not write it"):
        evaluate(never_asked, ROWS, out=tmp_path, report=False)


def test_a_users_other_files_stay_where_they_are(tmp_path):
    mine = ["tables/mine.csv", "figures/mine.svg", "notes.txt", "earlier-1"]
    for name in mine:
        put(tmp_path / name)
    evaluate(MODEL, ROWS, out=tmp_path)
    evaluate(MODEL, ROWS, out=tmp_path, limit=1, report=False)
    assert {name for name, content in files_in(tmp_path).items() if content == b"mine"} == set(mine)
    assert load_results(tmp_path / "earlier-2").summary["instances"] == 3


@pytest.mark.parametrize("role", ["data", "explanations", "folder", "link"])
def test_an_input_among_the_earlier_results_is_refused(tmp_path, role):
    evaluate(MODEL, ROWS, out=tmp_path / "r", report=False)
    before, file = files_in(tmp_path / "r"), tmp_path / "r/instances.jsonl"
    (tmp_path / "link.jsonl").symlink_to(file)
    data = {"data": str(file), "folder": file.parent, "link": tmp_path / "link.jsonl"}.get(role, ROWS)
    with pytest.raises(ValueError, match=r"(instances\.jsonl|\.parquet) is also the input"):
        evaluate(never_asked, data, explanations=[file] if role == "explanations" else [], out=tmp_path / "r", limit=2)
    assert files_in(tmp_path / "r") == before


def test_an_input_may_lie_beside_the_results(tmp_path):
    data = write_rows(tmp_path / "data.jsonl", ROWS)
    assert evaluate(MODEL, data, out=tmp_path).summary["instances"] == 3


@pytest.mark.parametrize(
    "change",
    [
        {"models": {"other": MODEL}},
        {"models": needs_words("tea")},  # Under the same name, and with no revision.
        {"data": antonym_rows(4)},
        {"limit": 2, "report": False},
        {"seed": 1},
    ],
    ids=["name", "model", "data", "limit", "seed"],
)
def test_other_results_are_moved_aside_whole_with_a_note(tmp_path, caplog, change):
    first = {"models": MODEL, "data": ROWS, "out": tmp_path}
    evaluate(**first)
    before = files_in(tmp_path)
    second = evaluate(**first | change)
    assert files_in(tmp_path / "earlier-1") == before
    assert f"moved to {tmp_path / 'earlier-1'}" in caplog.text
    assert load_results(tmp_path).summary == second.summary
    assert (tmp_path / "report.html").exists() == change.get("report", True)

    evaluate(**first)
    assert files_in(tmp_path / "earlier-1") == before
    assert load_results(tmp_path / "earlier-2").summary == second.summary


def test_a_run_that_writes_the_same_scores_just_replaces_them(tmp_path, caplog):
    for _ in range(2):
        evaluate(MODEL, ROWS, out=tmp_path)
    load_results(tmp_path).save(tmp_path, scale="raw")
    assert (list(tmp_path.glob("earlier-*")), caplog.text) == ([], "")


def test_a_function_has_no_revision_so_its_least_difference_is_kept(tmp_path):
    for noise in (0, 1e-7):
        evaluate(lambda pairs, noise=noise: [p + noise for p, _ in MODEL(pairs)], ROWS, out=tmp_path)
    assert load_results(tmp_path / "earlier-1").scores.probability[0] < load_results(tmp_path).scores.probability[0]


def test_the_same_checkpoint_replaces_its_results_though_its_timings_differ(tmp_path, bert_folder):
    for _ in range(2):
        evaluate(bert_folder, ROWS, explain="leave_one_out", out=tmp_path, report=False)
    assert not list(tmp_path.glob("earlier-*"))


@pytest.mark.parametrize("name", ["tables/types.csv", "summary.csv", "scores.parquet"])
def test_a_file_that_was_edited_since_survives_an_identical_run(tmp_path, name):
    evaluate(MODEL, ROWS, out=tmp_path)
    put(tmp_path / name, "edited for the paper")
    evaluate(MODEL, ROWS, out=tmp_path)
    assert (tmp_path / "earlier-1" / name).read_text() == "edited for the paper"


def test_report_moves_other_results_aside_and_keeps_a_first_release_folder_that_it_rebuilds(tmp_path, spanex):
    stored = ROOT / "tests/stored/format-1/results"
    evaluate(MODEL, ROWS, out=tmp_path / "a")
    for name in "bc":
        shutil.copytree(stored, tmp_path / name)
    assert str(tmp_path / "b/earlier-1") in spanex("report", tmp_path / "a", "--out", tmp_path / "b").err
    assert files_in(tmp_path / "b/earlier-1") == files_in(stored)
    assert spanex("report", tmp_path / "c").status == 0
    assert files_in(tmp_path / "c/earlier-1") == files_in(stored)


def test_a_figure_that_the_report_cannot_draw_again_is_kept(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(files, "report_files", lambda *_: REPORT | {"figures/curves-1-m.pdf": b"curves"})
        evaluate(MODEL, ROWS, out=tmp_path)
    load_results(tmp_path).save(tmp_path)
    assert (tmp_path / "earlier-1/figures/curves-1-m.pdf").read_bytes() == b"curves"


def test_a_lost_score_file_is_back_before_the_report_is_begun(tmp_path, monkeypatch):
    evaluate(MODEL, ROWS, out=tmp_path)
    (tmp_path / "scores.parquet").unlink()
    monkeypatch.setattr(files, "report_files", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        evaluate(MODEL, ROWS, out=tmp_path)
    assert load_results(tmp_path).summary["instances"] == 3


def test_saves_at_the_same_moment_are_all_kept(tmp_path):
    results = [evaluate({str(number): MODEL}, ROWS) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda result: result.save(tmp_path, report=False), results))
    kept = [load_results(file.parent).scores.model[0] for file in tmp_path.rglob("summary.json")]
    assert sorted(kept) == ["0", "1", "2", "3"]


def test_a_summary_without_its_list_of_files_gets_a_message(tmp_path):
    put(tmp_path / "summary.json", json.dumps({"spanex_results_format": 1, "digests": None}))
    with pytest.raises(ValueError, match="no list of its files"):
        evaluate(never_asked, ROWS, out=tmp_path)


def test_results_of_a_later_format_are_left_alone(tmp_path):
    put(tmp_path / "summary.json", json.dumps({"spanex_results_format": 99}))
    with pytest.raises(ValueError, match="format 99"):
        evaluate(never_asked, ROWS, out=tmp_path)


@pytest.mark.parametrize("error", [TypeError, KeyboardInterrupt])
def test_the_scores_are_on_disk_before_the_report_is_begun(tmp_path, monkeypatch, caplog, error):
    def failing(*_):
        assert load_results(tmp_path).summary["instances"] == 2
        raise error

    evaluate(MODEL, ROWS, out=tmp_path)
    monkeypatch.setattr(files, "report_files", failing)
    with pytest.raises(error):
        evaluate(MODEL, ROWS, out=tmp_path, limit=2)
    assert "The scores are saved" in caplog.text
    assert not (tmp_path / "report.html").exists()


def test_a_file_that_appears_during_the_run_costs_neither_itself_nor_the_scores(tmp_path):
    def model(pairs):
        put(tmp_path / "report.html")
        return MODEL(pairs)

    with pytest.raises(FileExistsError):
        evaluate(model, ROWS, out=tmp_path)
    assert ((tmp_path / "report.html").read_text(), load_results(tmp_path).summary["instances"]) == ("mine", 3)


def test_no_report_leaves_the_report_that_the_same_scores_have(tmp_path):
    evaluate(MODEL, ROWS, out=tmp_path)
    before = files_in(tmp_path)
    evaluate(MODEL, ROWS, out=tmp_path, report=False)
    assert files_in(tmp_path) == before


def test_a_carriage_return_in_a_name_splits_no_row_of_a_csv(tmp_path):
    evaluate(MODEL, [{**ROWS[0], "interactions": [{"premise": "hot", "type": "x\r=1+1"}]}], out=tmp_path)
    assert set(pd.read_csv(tmp_path / "summary.csv").type) == {"x\r=1+1"}


def test_a_results_repr_passes_no_escape_to_the_terminal():
    assert "\x1b" not in repr(evaluate(MODEL, ROWS, explanations=ranked_by(ROWS, "a\x1b[2J", ("hot", "cold"))))


def test_an_unwritable_out_is_refused_before_any_inference(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match=r"Cannot write to .*file/out"):
        evaluate(never_asked, ROWS, out=tmp_path / "file/out")


@pytest.mark.parametrize("files_that_fit", [2, 7])
def test_a_full_disk_leaves_earlier_results_whole(tmp_path, monkeypatch, files_that_fit):
    evaluate(MODEL, ROWS[:2], out=tmp_path)
    before, files_left = files_in(tmp_path), iter(range(files_that_fit))

    def fsync(_):
        if next(files_left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match=r"Cannot write to .*No space left"):
        evaluate(MODEL, ROWS, out=tmp_path)
    assert {name: content for name, content in files_in(tmp_path).items() if ".chunks" not in name} == before
