import re
import shutil

import pytest

from spanex_metric import evaluate, load_results
from spanex_metric.report.content.command import commands
from tests.helpers import HOSTILE_MODELS, antonym_rows, hostile_rows, needs_words


@pytest.mark.slow
def test_runs_are_pooled_as_if_scored_together_and_nothing_counts_twice(tmp_path):
    for number, (name, model) in enumerate([*HOSTILE_MODELS.items(), next(iter(HOSTILE_MODELS.items()))]):
        evaluate({name: model}, hostile_rows(), out=tmp_path / str(number), report=False)
    pooled, together = load_results(*sorted(tmp_path.iterdir())), evaluate(HOSTILE_MODELS, hostile_rows())
    assert pooled.summary["groups"] == together.summary["groups"]
    assert pooled.analysis.findings == together.analysis.findings
    assert pooled.summary["skipped"]["rows_repeated_across_runs"] == len(together.scores) / 2


@pytest.mark.parametrize(
    "option",
    [
        ("--operator", "delete"),
        ("--protocol", "authors"),
        ("--draws", "2"),
        ("--target", "gold"),
        ("--bounds", "1"),
        ("--cross-check",),
    ],
)
def test_runs_whose_scores_mean_other_things_are_not_pooled(tmp_path, spanex, bert_folder, option):
    command = ("evaluate", "--model", bert_folder, "--data", "sample", "--limit", 1, "--no-report", "--out")
    spanex(*command, tmp_path / "a")
    spanex(*command, tmp_path / "b", *option)
    refused = spanex("report", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "c")
    assert refused.status == 1
    assert re.search(f"cannot be pooled: the (number of )?{option[0][2:].replace('-', '_')}", refused.err)
    assert " ".join(option) in commands(load_results(tmp_path / "b")._data.runs)


def test_a_folder_with_files_of_two_runs_or_of_a_user_is_refused(tmp_path):
    for name in "ab":
        evaluate({name: needs_words()}, antonym_rows(1), out=tmp_path / name, report=False)
    shutil.copy(tmp_path / "a/scores.parquet", tmp_path / "b")
    with pytest.raises(ValueError, match="is not the file that"):
        load_results(tmp_path / "b")
    (tmp_path / "summary.json").write_text("{}")
    with pytest.raises(FileExistsError, match="spanex did not write it"):
        evaluate(needs_words(), antonym_rows(1), out=tmp_path)


def test_different_loaded_models_under_one_name_are_not_pooled(tmp_path):
    for name, model in (("a", needs_words("hot")), ("b", needs_words("absent"))):
        evaluate(model, antonym_rows(2), out=tmp_path / name, report=False)
    with pytest.raises(ValueError, match="nothing shows that 'model_1' is the same model"):
        load_results(tmp_path / "a", tmp_path / "b")
