"""What a release stored must open in every later one, so `stored/` is never regenerated, only added to."""

import json
import math
import shutil

import pandas as pd
import pytest

import spanex_dataset
from spanex_metric import evaluate, explain, load_results, score
from tests.helpers import ROOT, Odds, needs_words, word_tokenizer

STORED = ROOT / "tests/stored/format-1"


def test_a_built_dataset_opens():
    def content(rows):
        return [
            (row["premise"], row["label"], [(e["type"], e.get("premise")) for e in row["interactions"]]) for row in rows
        ]

    assert content(spanex_dataset.read(STORED / "dataset")) == content(
        spanex_dataset.read(STORED / "results/instances.jsonl")
    )


def test_a_result_folder_opens():
    stored, result = json.loads((STORED / "results/summary.json").read_text()), load_results(STORED / "results")
    assert (result.summary["n"], result.summary["aopc_comp"]) == (stored["n"], pytest.approx(stored["aopc_comp"]))
    assert not result.analysis.differences.empty


def test_an_explanation_file_opens():
    result = score(needs_words("tall", "short"), STORED / "explanations.jsonl", k=1)
    assert (list(result.scores.explainer), result.summary["aopc_comp"]) == (["occlusion"], pytest.approx(0.7))


def test_saving_a_result_folder_again_keeps_its_summary(tmp_path):
    load_results(STORED / "results").save(tmp_path, report=False)
    stored, saved = (json.loads((folder / "summary.json").read_text()) for folder in (STORED / "results", tmp_path))
    (stored_run,), (saved_run,) = stored.pop("runs"), saved.pop("runs")
    assert saved_run.items() >= {**stored_run, "synergy": False, "draws": 1}.items()
    assert {**saved, "digests": None}.items() >= {**stored, "digests": None, "spanex_results_format": 5}.items()


def test_a_folder_of_format_1_says_that_it_has_no_synergy(tmp_path, spanex):
    assert "These results have no synergy" in spanex("report", STORED / "results", "--out", tmp_path).out
    assert "These results have no synergy" in (tmp_path / "report.html").read_text()
    assert load_results(STORED / "results").pairs.empty


def test_a_folder_of_format_2_opens_with_the_pairs_that_the_same_seed_gives():
    stored = load_results(ROOT / "tests/stored/format-2/results")
    found = evaluate({"tall and short": needs_words("tall", "short")}, STORED / "dataset")
    pd.testing.assert_frame_equal(stored.pairs, found.pairs)
    assert stored.pairs.synergy.max() == pytest.approx(math.log(9 * 4) / 2)


def test_the_same_seed_gives_the_stored_rows_with_their_baselines():
    found = evaluate({"tall and short": needs_words("tall", "short")}, STORED / "dataset").scores
    stored = pd.read_parquet(STORED / "results/scores.parquet")
    pd.testing.assert_frame_equal(found.iloc[:, : len(stored.columns)], stored)


def test_a_folder_of_format_1_is_analysed_with_its_one_draw_and_pools_with_new_runs(tmp_path):
    models = {"tall and short": needs_words("tall", "short")}
    stored, found = load_results(STORED / "results"), evaluate(models, STORED / "dataset", draws=1, synergy=False)
    pd.testing.assert_frame_equal(stored.analysis.verdicts, found.analysis.verdicts)
    evaluate({"new": needs_words("tall")}, STORED / "dataset", out=tmp_path, report=False)
    load_results(STORED / "results", tmp_path).save(tmp_path / "both")
    assert "have one draw of chance" in (tmp_path / "both/report.html").read_text()


def test_a_folder_of_format_3_opens_with_its_draws_bounds_and_cross_check():
    stored = load_results(ROOT / "tests/stored/format-3/results")
    model = Odds(tall=9, **{"[MASK]": 0.5}), word_tokenizer()
    found = evaluate({"tall": model}, STORED / "dataset", bounds=2, target="LABEL_1", cross_check=True)
    pd.testing.assert_frame_equal(stored.scores.drop(columns="row"), found.scores.drop(columns="row"))
    assert stored.scores.row.isna().all() and stored.summary["notes"] == []
    pd.testing.assert_frame_equal(stored.analysis.verdicts, found.analysis.verdicts)


def test_a_folder_of_format_4_opens_with_its_notes_and_rows():
    stored = load_results(ROOT / "tests/stored/format-4/results")
    assert list(dict.fromkeys(zip(stored.scores.id, stored.scores.row, strict=True))) == [("b", 0), ("a", 2)]
    assert ["'weight'" in note for note in stored.summary["notes"]] == [True, False]
    assert stored.summary["runs"][0]["read_options"] == {"columns": "premise=passage", "bad_spans": "skip"}
    assert stored.summary["skipped"]["bad_spans"] == 1


def test_a_folder_of_format_5_opens_with_its_explanations_and_their_costs():
    stored = load_results(ROOT / "tests/stored/format-5/results").analysis.leaderboard
    found = evaluate({"tall": needs_words("tall")}, STORED / "dataset", explain="leave_one_out", k=1, draws=1)
    pd.testing.assert_frame_equal(stored.drop(columns="seconds"), found.analysis.leaderboard.drop(columns="seconds"))
    assert stored.seconds.max() > 0


def test_occlusion_finds_the_stored_pairs():
    stored = spanex_dataset.read(STORED / "explanations.jsonl")
    (found,) = explain(needs_words("tall", "short"), stored, top_k=2)
    assert found["interactions"] == [
        {**each, "score": pytest.approx(each["score"])} for each in stored[0]["interactions"]
    ]


def test_a_damaged_record_of_a_run_gets_a_message(tmp_path):
    shutil.copytree(STORED / "results", tmp_path / "r")
    summary = tmp_path / "r/summary.json"
    summary.write_text(summary.read_text().replace('"seed"', '"sed"'))
    with pytest.raises(ValueError, match=r"summary\.json has a damaged record of its runs \('seed'\)"):
        load_results(tmp_path / "r")


def test_of_a_row_in_an_early_and_a_new_run_the_one_with_all_draws_is_kept(tmp_path):
    new = evaluate({"tall and short": needs_words("tall", "short")}, STORED / "dataset", out=tmp_path, report=False)
    pd.testing.assert_frame_equal(load_results(STORED / "results", tmp_path).analysis.overall, new.analysis.overall)


def test_a_brat_project_imports_as_it_did(tmp_path):
    spanex_dataset.import_brat(STORED / "brat", tmp_path / "annotated.jsonl")
    assert spanex_dataset.read(tmp_path / "annotated.jsonl") == spanex_dataset.read(STORED / "annotated.jsonl")
