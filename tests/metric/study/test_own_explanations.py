"""`evaluate(explain=...)`: each model is explained by itself."""

import pandas as pd
import pytest

import spanex_dataset
from spanex_metric import evaluate, explain, load_results
from spanex_metric.report.content.command import commands
from tests.helpers import (
    PAIR,
    antonym_rows,
    files_in,
    needs_words,
    never_asked,
    quoted,
    tiny_bert,
    word_tokenizer,
    write_rows,
)

MODELS = {"org/hot": needs_words("hot"), "other/hot": needs_words("cold")}
ROWS = [{name: row[name] for name in ("id", "label", *PAIR)} for row in antonym_rows(4)]
ROWS[0]["label"] = "neutral"
QUICK = {"k": 1, "draws": 1, "report": False}


def test_the_explanations_are_saved_and_are_those_that_explain_gives(tmp_path):
    result = evaluate(MODELS, ROWS, explain=["search", "occlusion"], budget=100, out=tmp_path, **QUICK)
    for number, (model, word) in enumerate(zip(MODELS.values(), [("hot", None), (None, "cold")], strict=True), 1):
        saved = spanex_dataset.read(tmp_path / f"explanations/{number}-hot.jsonl")
        searched = [quoted(row, "score") for row in saved if row["interactions"][0]["explainer"] == "search"]
        assert searched == [quoted(row, "score") for row in explain(model, ROWS, method="search", budget=100)]
        assert {found[0][:2] for found in searched} == {word}
    assert list(result.scores.query("explainer == 'search'").aopc_comp) == pytest.approx([0.7] * 8)
    pd.testing.assert_frame_equal(load_results(tmp_path).analysis.leaderboard, result.analysis.leaderboard)
    assert "--explain search --explain occlusion --budget 100" in commands(result._data.runs)


def test_pooled_and_filtered_results_keep_each_models_explanations(tmp_path):
    for number, name in enumerate(MODELS):
        evaluate({name: MODELS[name]}, ROWS, explain="leave_one_out", out=tmp_path / str(number), **QUICK)
    load_results(tmp_path / "0", tmp_path / "1").where(label="neutral").save(tmp_path / "both", report=False)
    board = load_results(tmp_path / "both").analysis.leaderboard.query("kind == 'explainer'")
    assert list(zip(board.model, board.n, board.passes, strict=True)) == [(name, 1, 16) for name in MODELS]
    assert quoted(spanex_dataset.read(tmp_path / "both/explanations/2-hot.jsonl")[0])[0] == (None, "cold")


def test_another_run_sets_the_explanations_aside(tmp_path):
    evaluate(MODELS, ROWS, explain="leave_one_out", out=tmp_path, **QUICK)
    first = files_in(tmp_path)
    evaluate(MODELS, ROWS, explain="leave_one_out", out=tmp_path, **QUICK)
    assert files_in(tmp_path).keys() == first.keys()
    evaluate(MODELS, antonym_rows(2), out=tmp_path, report=False)
    assert files_in(tmp_path / "earlier-1").keys() == first.keys()
    assert not list(tmp_path.glob("explanations/*"))


def test_a_file_made_for_another_model_says_so(tmp_path, bert_folder, spanex):
    other, file, data = tmp_path / "other", tmp_path / "words.jsonl", write_rows(tmp_path / "data.jsonl", [PAIR])
    tiny_bert(seed=1).save_pretrained(other)
    word_tokenizer().save_pretrained(other)
    done = spanex("explain", "--model", bert_folder, "--data", data, "--method", "leave_one_out", "--out", file)
    assert done.out.startswith("Wrote 8 spans")
    result = evaluate([bert_folder, other], data, explanations=file, **QUICK)
    assert result.summary["notes"] == [
        f"The explanations of leave_one_out were made for {bert_folder}, and are scored on {other}."
    ]
    board = result.analysis.leaderboard.query("kind == 'explainer'")
    assert list(zip(board.made_for, board.flattered, strict=True)) == [("", True), (str(bert_folder), True)]


def test_the_command_prints_a_leaderboard_for_texts_without_annotations(tmp_path, bert_folder, spanex):
    data = write_rows(tmp_path / "data.jsonl", [{"text": PAIR["premise"]}])
    methods = ("--explain", "input_x_gradient", "--explain", "search", "--budget", 16)
    done = spanex("evaluate", "--model", bert_folder, "--data", data, *methods, "--no-report", "--out", tmp_path / "r")
    table = done.out.split("Leaderboard: ")[1].split("\n\n")[0]
    assert {line.split()[0] for line in table.splitlines()[3:]} == {"input_x_gradient", "search", "chance"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"explain": "shapely"}, "shapley"),
        ({"explain": ["lime", "lime"]}, "Two methods are named 'lime'"),
        ({"explain": {"annotation": "search"}}, "reserved"),
        ({"explain": ["search", "integrated_gradients"]}, "gradients"),
        ({"explain": "search", "budget": 10**9}, "too large"),
        ({"explain": "occlusion", "target": "gold"}, "explains the predicted class"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_before_any_work(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(never_asked, ROWS, **options)


def test_a_file_made_for_another_target_says_so():
    rows = explain(MODELS["org/hot"], ROWS, method="leave_one_out", target="LABEL_1")
    (note,) = evaluate(MODELS["org/hot"], ROWS, explanations=rows, **QUICK).summary["notes"]
    assert "with another target (label_1)" in note
    assert not evaluate(MODELS["org/hot"], ROWS, explanations=rows, target="LABEL_1", **QUICK).summary["notes"]


def test_other_scores_for_the_same_ranking_are_set_aside_too(tmp_path):
    evaluate(MODELS, ROWS, explain=lambda game: range(len(game.words)), out=tmp_path, **QUICK)
    evaluate(MODELS, ROWS, explain=lambda game: range(1, len(game.words) + 1), out=tmp_path, **QUICK)
    assert (tmp_path / "earlier-1/explanations/1-hot.jsonl").exists()
