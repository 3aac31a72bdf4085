"""What a release stored must open in every later one, so `stored/` is never regenerated, only added to."""

import json

import pytest

import spanex_dataset
from spanex_metric import load_results, score
from tests.helpers import ROOT, needs_words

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
