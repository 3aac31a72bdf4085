import json

import pytest

from spanex_metric import explain
from tests.helpers import PAIR, Odds, needs_words, never_asked, tiny_bert, word_tokenizer, write_rows


@pytest.mark.parametrize(
    ("model", "row", "method", "message"),
    [
        (needs_words(), {"text": "Alone"}, "occlusion", "is a single text"),
        (needs_words(), PAIR, "attention", "no attention weights"),
        (Odds(), PAIR, "attention", "no attention weights"),
        (tiny_bert(kind="FNet"), PAIR, "attention", "no attention weights"),
    ],
)
def test_a_method_that_cannot_serve_says_so(model, row, method, message):
    with pytest.raises(ValueError, match=message):
        explain(model, [row], tokenizer=word_tokenizer(), method=method)


@pytest.mark.parametrize("method", ["attention", "occlusion"])
def test_explain_writes_what_evaluate_reads_and_keeps_instances_without_a_pair(tmp_path, spanex, bert_folder, method):
    data, file = (
        write_rows(tmp_path / "data.jsonl", [PAIR, {"premise": "Alone", "hypothesis": ""}]),
        tmp_path / "x.jsonl",
    )
    explained = spanex("explain", "--model", bert_folder, "--data", data, "--method", method, "--out", file)
    assert "no pair on 1 instance" in explained.err
    assert (
        spanex("evaluate", "--model", bert_folder, "--data", file, "--out", tmp_path / "out", "--no-report").status == 0
    )
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert {group["explainer"]: group["n"] for group in summary["groups"]} == {method: 2, "matched": 2}
    assert "also the input" in spanex("explain", "--model", bert_folder, "--data", data, "--out", data).err


def test_a_text_that_is_too_long_to_rank_is_refused_before_any_inference():
    with pytest.raises(ValueError, match="instance 1, has 10,001 words"):
        explain(never_asked, [{"text": "a " * 10_001}], method="leave_one_out")
