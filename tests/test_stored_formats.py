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


def without_chance(scores):
    return scores[scores.explainer != "matched"].loc[:, : "flip" if "flip" in scores else None]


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
    stored_counts, counts = stored.pop("counts"), saved.pop("counts")
    assert saved_run.items() >= {**stored_run, "synergy": False, "draws": 1}.items()
    assert {**saved, "digests": None}.items() >= {**stored, "digests": None, "spanex_results_format": 6}.items()
    assert counts.items() >= stored_counts.items()


def test_a_folder_of_format_1_says_that_it_has_no_synergy(tmp_path, spanex):
    assert "These results have no synergy" in spanex("report", STORED / "results", "--out", tmp_path).out
    assert "These results have no synergy" in (tmp_path / "report.html").read_text()
    assert load_results(STORED / "results").pairs.empty


def test_a_folder_of_format_2_opens_with_the_pairs_that_the_same_seed_gives():
    stored = load_results(ROOT / "tests/stored/format-2/results")
    found = evaluate({"tall and short": needs_words("tall", "short")}, STORED / "dataset")
    pd.testing.assert_frame_equal(stored.pairs.loc[:, :"task"], found.pairs.loc[:, :"task"])
    assert stored.pairs.synergy.max() == pytest.approx(math.log(9 * 4) / 2)


def test_the_same_seed_gives_the_stored_rows_with_the_papers_baselines():
    found = evaluate({"tall and short": needs_words("tall", "short")}, STORED / "dataset").scores
    stored = pd.read_parquet(STORED / "results/scores.parquet")
    pd.testing.assert_frame_equal(without_chance(found)[stored.columns], without_chance(stored))


@pytest.mark.parametrize("version", range(1, 6))
def test_an_older_folder_keeps_its_effect_says_what_that_rests_on_and_does_not_pool_with_new_ones(tmp_path, version):
    folder = ROOT / f"tests/stored/format-{version}/results"
    load_results(folder).save(tmp_path / "again")
    for stored in (load_results(folder), load_results(tmp_path / "again")):
        leads = stored.analysis.overall.set_index("score")["mean"]
        assert list(stored.analysis.verdicts.query("question == 'relies'").effect) == list(leads[["aopc_comp"]])
        assert set(stored.analysis.verdicts.controls) == {stored.summary["controls"]} == {"random words"}
    assert "These verdicts rest on the controls of 0.2" in (tmp_path / "again/report.html").read_text()
    with pytest.raises(ValueError, match=r"the kind of chance is random words in .* but like words"):
        load_results(folder, ROOT / "tests/stored/format-6/results")


def test_a_folder_of_format_6_opens_with_its_drops_and_crossed_pairs():
    stored = load_results(ROOT / "tests/stored/format-6/results")
    relies, together = stored.analysis.verdicts.itertuples()
    assert (relies.effect, relies.controls, together.crossed) == (
        pytest.approx(0.4),
        "like words",
        pytest.approx(math.log(9)),
    )
    assert list(stored.scores.query("judged").chance_drop) == [0] * 6


def test_a_folder_of_format_3_opens_with_its_draws_bounds_and_cross_check():
    stored = load_results(ROOT / "tests/stored/format-3/results")
    model = Odds(tall=9, **{"[MASK]": 0.5}), word_tokenizer()
    found = evaluate({"tall": model}, STORED / "dataset", bounds=2, target="LABEL_1", cross_check=True)
    pd.testing.assert_frame_equal(without_chance(stored.scores), without_chance(found.scores))
    assert stored.scores.naopc_comp.notna().any()
    assert stored.scores.row.isna().all() and stored.summary["notes"] == []
    assert stored.analysis.verdicts.other_effect.notna().all()


def test_a_folder_of_format_4_opens_with_its_notes_and_rows():
    stored = load_results(ROOT / "tests/stored/format-4/results")
    assert list(dict.fromkeys(zip(stored.scores.id, stored.scores.row, strict=True))) == [("b", 0), ("a", 2)]
    assert ["'weight'" in note for note in stored.summary["notes"]] == [True, False]
    assert stored.summary["runs"][0]["read_options"] == {"columns": "premise=passage", "bad_spans": "skip"}
    assert stored.summary["skipped"]["bad_spans"] == 1


def test_a_folder_of_format_5_opens_with_its_explanations_and_their_costs():
    stored = load_results(ROOT / "tests/stored/format-5/results").analysis.leaderboard
    found = evaluate({"tall": needs_words("tall")}, STORED / "dataset", explain="leave_one_out", k=1, draws=1)
    columns = ["explainer", "aopc_comp", "aopc_suff", "passes", "flattered"]
    pd.testing.assert_frame_equal(stored[columns][:2], found.analysis.leaderboard[columns][:2])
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


def test_of_a_row_in_an_early_and_a_later_run_the_one_with_all_draws_is_kept(tmp_path):
    shutil.copytree(ROOT / "tests/stored/format-3/results", tmp_path / "early")
    summary = json.loads((tmp_path / "early/summary.json").read_text())
    summary["runs"][0] |= {"draws": 1, "predates_draws": True}
    (tmp_path / "early/summary.json").write_text(json.dumps(summary))
    later = ROOT / "tests/stored/format-3/results"
    pooled = load_results(tmp_path / "early", later)
    pd.testing.assert_frame_equal(pooled.analysis.overall, load_results(later).analysis.overall)


def test_a_brat_project_imports_as_it_did(tmp_path):
    spanex_dataset.import_brat(STORED / "brat", tmp_path / "annotated.jsonl")
    assert spanex_dataset.read(tmp_path / "annotated.jsonl") == spanex_dataset.read(STORED / "annotated.jsonl")


def test_a_folder_of_format_6_opens_with_its_windows_and_links_within_a_text():
    stored = load_results(ROOT / "tests/stored/format-6/documents")
    assert (stored.summary["aopc_comp"], stored.scores.window_rule[0]) == (pytest.approx(729 / 730 - 0.1), "support")
    assert (stored.pairs.with_start[0], stored.summary["counts"]["instances_with_a_fixed_part"]) == (23, 1)
