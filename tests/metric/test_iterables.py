"""Any iterable works wherever a list does."""

import evaluate as evaluate_library
import pandas as pd
import pytest

import spanex_dataset
from spanex_metric import MODULE_PATH, evaluate, explain, highlight, rank_words, score
from tests.helpers import PAIR, antonym_rows, files_in, needs_words, write_rows

MODEL, ROWS = needs_words("hot", "cold"), antonym_rows(3)
LABELS = ["contradiction", "neutral"]
RANKED = [{"premise": "hot", "score": 2}, {"hypothesis": [2, 6], "score": 1}]

pytestmark = pytest.mark.parametrize(
    "like", [iter, tuple, lambda items: dict(enumerate(items)).values()], ids=["iterator", "tuple", "view"]
)


def test_in_evaluate(tmp_path, like):
    explained = [{**row, "interactions": RANKED} for row in ROWS]
    file = write_rows(tmp_path / "filed.jsonl", explained)

    def run(like):
        sources = like([file, like(explained)])
        return evaluate(
            like([MODEL, needs_words()]), like(ROWS), explanations=sources, labels=like(LABELS), k=like([1, 2])
        ).summary

    assert run(like) == run(list)
    assert list(run(like)["explainers"]) == ["annotation", "explainer_2", "filed"]
    for rows in (like(explained), pd.DataFrame(explained)):
        assert list(evaluate(MODEL, ROWS, explanations=rows).summary["explainers"]) == ["annotation", "explainer_1"]
    for files in (tmp_path.glob("*.jsonl"), {file}):
        assert evaluate(MODEL, ROWS, explanations=files).summary["runs"][0]["explanations"] == [str(file)]


def test_in_score_and_the_evaluate_module(like):
    def explanations():
        return like([like([RANKED[0], {"hypothesis": like([2, 6]), "score": 1}]) for _ in ROWS])

    expected = score(MODEL, ROWS, [RANKED] * 3, labels=LABELS).summary
    assert (
        score(lambda pairs: like(MODEL(pairs)), like(ROWS), explanations(), labels=like(LABELS)).summary["aopc_comp"]
        == expected["aopc_comp"]
    )
    metric = evaluate_library.load(MODULE_PATH)
    metric.add_batch(predictions=like([]), references=like([]))
    assert (
        metric.compute(predictions=explanations(), references=like(ROWS), model=MODEL, labels=like(LABELS)) == expected
    )


def test_in_the_explainers_functions(like):
    assert explain(MODEL, like(ROWS), budget=16) == explain(MODEL, ROWS, budget=16)
    assert rank_words(PAIR, like(range(8))) == rank_words(PAIR, list(range(8)))
    for unordered in ({*range(8)}, pd.DataFrame([range(8, 0, -1)])):
        with pytest.raises(ValueError, match="must be a list"):
            rank_words(PAIR, unordered)
    assert highlight(ROWS[0], like(RANKED)) == highlight(ROWS[0], RANKED)


def test_in_the_datasets_functions(tmp_path, like):
    rows = spanex_dataset.read("sample")[:2]
    assert spanex_dataset.read(like([{**row, "interactions": like(row["interactions"])} for row in rows])) == rows
    assert spanex_dataset.read({part: like([text]) for part, text in PAIR.items()}) == spanex_dataset.read([PAIR])
    for name, form in (("list", list), ("like", like)):
        spanex_dataset.export_brat(form(rows), tmp_path / name / "project")
        spanex_dataset.import_brat(form([tmp_path / name / "project"]), tmp_path / name / "rows.jsonl")
        spanex_dataset.build(form([tmp_path / name / "rows.jsonl"]), out=tmp_path / name / "built")
    assert files_in(tmp_path / "like") == files_in(tmp_path / "list")
