import pandas as pd
import pytest

from spanex_metric import evaluate, load_results, score
from tests.helpers import HOT_AND_COLD, HOT_OR_COLD, antonym_rows, files_in, never_asked, ranked_by

ROWS = antonym_rows(4)


def saved(out, model=HOT_AND_COLD, rows=ROWS, name="m", **options):
    return evaluate({name: model}, rows, out=out, report=False, **options)


def test_the_file_the_frame_and_the_loaded_frame_are_the_same(tmp_path):
    pairs = saved(tmp_path).pairs
    assert " ".join(pairs.columns[:15]) == (
        "model instance row id explainer annotator type level control premise_start premise_end hypothesis_start "
        "hypothesis_end class synergy"
    )
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "pairs.parquet"), pairs)
    pd.testing.assert_frame_equal(load_results(tmp_path).pairs, pairs)


def test_synergy_changes_no_score_and_is_off_in_score(caplog):
    pd.testing.assert_frame_equal(
        evaluate(HOT_AND_COLD, ROWS).scores, evaluate(HOT_AND_COLD, ROWS, synergy=False).scores
    )
    plain = score(HOT_AND_COLD, ROWS)
    assert (plain.summary["synergy"], len(plain.pairs), len(plain.analysis.synergy)) == (None, 0, 0)
    assert "These results have no synergy" in caplog.text
    with pytest.raises(ValueError, match=r"synergy is 'no'\. Give True or False"):
        score(never_asked, ROWS, synergy="no")


def test_data_without_a_pair_has_no_section(tmp_path):
    evaluate(
        HOT_AND_COLD, [{"premise": "hot tea", "hypothesis": "cold", "interactions": [{"premise": "hot"}]}], out=tmp_path
    )
    assert 'id="synergy"' not in (tmp_path / "report.html").read_text()
    assert (load_results(tmp_path).summary["synergy"], len(load_results(tmp_path).pairs)) == ([], 0)


def test_pooled_runs_have_each_pair_once(tmp_path):
    mine = ranked_by(ROWS, "mine", ("hot", "cold"))
    saved(tmp_path / "a", rows=ROWS[:3])
    saved(tmp_path / "b", rows=ROWS[2:], explanations=mine)
    saved(tmp_path / "c", HOT_OR_COLD, name="other", synergy=False)
    pooled = load_results(*(tmp_path / name for name in "abc"))
    whole = evaluate({"m": HOT_AND_COLD}, ROWS, explanations=mine[2:])
    assert len(pooled.pairs) == len(whole.pairs)
    pd.testing.assert_frame_equal(pooled.analysis.synergy, whole.analysis.synergy)
    pooled.save(tmp_path / "all", report=False)
    assert load_results(tmp_path / "all").summary == pooled.summary


def test_a_pairs_file_of_the_users_is_never_replaced_or_moved(tmp_path):
    pd.DataFrame({"mine": [1]}).to_parquet(tmp_path / "pairs.parquet")
    before = files_in(tmp_path)["pairs.parquet"]
    saved(tmp_path, synergy=False)
    with pytest.raises(FileExistsError, match=r"pairs\.parquet"):
        saved(tmp_path, never_asked)
    saved(tmp_path, HOT_OR_COLD, synergy=False)
    assert files_in(tmp_path)["pairs.parquet"] == before


def test_earlier_synergy_is_moved_aside_whole_and_an_edit_is_noticed(tmp_path):
    pairs = saved(tmp_path).pairs
    saved(tmp_path, synergy=False)
    assert not (tmp_path / "pairs.parquet").exists()
    pd.testing.assert_frame_equal(load_results(tmp_path / "earlier-1").pairs, pairs)
    pairs[:3].to_parquet(tmp_path / "earlier-1/pairs.parquet")
    with pytest.raises(ValueError, match=r"pairs\.parquet is not the file that summary\.json describes"):
        load_results(tmp_path / "earlier-1")


def test_the_same_scores_with_other_synergy_are_other_results(tmp_path):
    def differs_on_one_row(pairs):
        return [
            0.6 if "hot" not in premise and "brew" not in hypothesis and "cold" in hypothesis else 0.9
            for premise, hypothesis in pairs
        ]

    first = saved(tmp_path, lambda pairs: [0.9] * len(pairs), baselines="none")
    second = saved(tmp_path, differs_on_one_row, baselines="none")
    pd.testing.assert_frame_equal(first.scores, second.scores)
    pd.testing.assert_frame_equal(load_results(tmp_path / "earlier-1").pairs, first.pairs)


def test_a_type_that_a_rankings_pairs_happen_to_share_does_not_split_its_means():
    kinds = ("antonym", "synonym", None, "antonym")
    rows = [
        {**row, "interactions": [{"premise": "hot", "hypothesis": "cold", "score": 1, "type": kind}]}
        for row, kind in zip(ROWS, kinds, strict=True)
    ]
    assert [(group["type"], group["n"]) for group in score(HOT_AND_COLD, rows).summary["groups"]] == [(None, 4)]
    assert [(group["type"], group["n"]) for group in score(HOT_AND_COLD, rows[::3]).summary["groups"]] == [
        ("antonym", 2)
    ]
