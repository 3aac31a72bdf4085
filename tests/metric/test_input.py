"""What becomes of the user's input in a result: its notes, its order and its labels."""

import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanex_metric import evaluate, explain, load_results, score
from tests.helpers import HOSTILE, PAIR, needs_words, with_logits, write_rows

LINK = {"premise": "women", "hypothesis": "men"}
MODEL = needs_words("women", "men")


def test_notes_show_in_the_terminal_the_summary_and_the_report(tmp_path, spanex, bert_folder):
    rows = [{**PAIR, "id": n, HOSTILE: 1, "interactions": [LINK, {"premise": [0, 99]}]} for n in range(12)]
    data, out = write_rows(tmp_path / "a.jsonl", rows), tmp_path / "out"
    done = spanex("evaluate", "--model", bert_folder, "--data", data, "--out", out, "--bad-spans", "skip")
    summary, page = json.loads((out / "summary.json").read_text()), (out / "report.html").read_text()
    assert [f"Note: {note}" for note in summary["notes"]] == [line for line in done.err.splitlines() if "Note" in line]
    assert (summary["skipped"]["bad_spans"], len(summary["runs"][0]["bad_spans"]), summary["n"]) == (12, 12, 12)
    assert "Interactions skipped for a bad span: 12." in done.out
    opening, rest = page.split("<nav>")
    assert "bad span: 12." in opening and (opening.count("<li>Left out: "), rest.count("<li>Left out: ")) == (0, 10)
    assert "not used: " in opening and "--bad-spans=skip" in page and "<img_src" not in page
    assert load_results(out).summary["notes"] == summary["notes"]


@settings(max_examples=8)
@given(st.permutations(range(6)))
def test_scores_come_in_input_order_and_row_joins_back(order):
    rows = [{**PAIR, "id": str(n), "interactions": [LINK] * bool(n), "split": "test" if n != 3 else "x"} for n in order]
    result = evaluate({"a": MODEL, "b": MODEL}, rows, split="test", draws=1, progress=False)
    for table in (result.scores, result.pairs):
        assert [rows[row]["id"] for row in table.row] == list(table.id)
    assert all(own.row.is_monotonic_increasing for _, own in result.scores.groupby("model"))
    assert set(result.scores.id) == set("1245")


def test_row_is_the_first_line_of_an_instance_in_a_table_and_survives_saving(tmp_path):
    table = pd.DataFrame(
        [{**PAIR, "id": name, "premise_text": word} for name, word in zip("zzyxx", ["Two", "are"] * 3, strict=False)]
    )
    result = score(MODEL, table)
    assert list(result.scores.row) == [0, 2, 3]
    result.save(tmp_path, report=False)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "scores.parquet"), result.scores)
    pd.testing.assert_frame_equal(load_results(tmp_path).scores, result.scores)


@pytest.mark.parametrize("kind", ["csv", "excel"])
def test_row_counts_empty_rows_as_pandas_does(tmp_path, kind):
    path, rows = tmp_path / "a.xlsx", [{**PAIR, "id": name, "premise_text": "Two"} for name in "ab"]
    getattr(pd.DataFrame([rows[0], {}, rows[1]]), f"to_{kind}")(path, index=False)
    assert list(getattr(pd, f"read_{kind}")(path).iloc[score(MODEL, path).scores.row].id) == ["a", "b"]


def test_row_counts_through_the_files_that_are_used(tmp_path):
    for name in ("a_train", "b_test", "c_test"):
        write_rows(tmp_path / f"{name}.jsonl", [{**PAIR, "id": name, "interactions": [LINK]}] * 2)
    assert list(score(MODEL, tmp_path).scores.row) == [0, 1, 2, 3]


def test_repeats_under_new_ids_count_once():
    rows = [{**PAIR, "premise": f"women {n % 3}", "id": n, "interactions": [LINK]} for n in range(30)]
    result = evaluate(MODEL, rows, draws=1)
    assert (set(result.analysis.verdicts.n), result.summary["counts"]["repeated_instances"]) == ({3}, 27)


@pytest.mark.parametrize(
    ("classes", "gold", "options", "accuracy"),
    [
        ("entailment,neutral,contradiction", ["entailment", "not_entailment", "Not Entailment"], {}, 1),
        ("neutral,entailment,contradiction", ["entailment", "not_entailment", "not_entailment"], {}, 1 / 3),
        ("entailment,not_entailment", ["entailment", "contradiction"], {}, 1),
        ("entailment,neutral,contradiction", ["e", "n", "n"], {}, 2 / 3),
        ("support,sales", ["support", "sales"], {}, 1),
        ("supports,attacks", ["supports"], {}, 1),
        ("negative,positive", ["NEG", "POS"], {}, 1),
        ("negative,positive", [1, 0], {"data_labels": "positive,negative"}, 1),
        ("0,1", [0, 1], {"data_labels": "0,1"}, 1),
    ],
)
def test_accuracy_matches_labels_by_their_meaning(classes, gold, options, accuracy):
    model = with_logits(lambda words: [str(n) in words for n in range(len(classes.split(",")))])
    rows = [
        {"premise": f"{n} x", "hypothesis": "y", "label": label, "premise_text": "x"} for n, label in enumerate(gold)
    ]
    result = score(model, rows, labels=classes, **options)
    assert result.summary["accuracy"] == pytest.approx(accuracy)
    assert result.where(correct=True).summary["instances"] == round(accuracy * len(gold))


def test_a_label_of_its_own_can_be_the_target_and_a_filter():
    rows = [{"text": "women men", "label": label, "text_text": "men", "id": label} for label in ("support", "sales")]
    result = score(MODEL, rows, labels="support,sales", target="Support")
    assert set(result.scores.target) == set(result.where(label="Support").scores.label) == {"support"}


def test_class_ids_that_give_no_accuracy_point_to_data_labels(tmp_path, spanex, bert_folder):
    rows = [{"text": "Two women", "label": 1, "text_text": "Two"}]
    with pytest.raises(ValueError, match="--data-labels bad,good"):
        score(MODEL, rows, labels="bad,good")
    data = write_rows(tmp_path / "a.jsonl", rows)
    done = spanex("evaluate", "--model", bert_folder, "--data", data, "--out", tmp_path / "out", "--no-report")
    assert "--data-labels entailment,neutral,contradiction" in done.out


def test_the_options_hold_for_a_users_explanations_but_not_for_those_that_spanex_wrote(tmp_path):
    (tmp_path / "a.csv").write_text("p,h,p_text\nwomen café,men,women\n", "cp1252")
    (tmp_path / "mine.csv").write_text("p,h,h_text,score\nwomen café,men,men,1\n", "cp1252")
    options = {"columns": "premise=p,hypothesis=h", "encoding": "cp1252"}
    explain(MODEL, tmp_path / "a.csv", out=tmp_path / "ours.jsonl", **options)
    result = evaluate(
        MODEL, tmp_path / "a.csv", explanations=[tmp_path / "mine.csv", tmp_path / "ours.jsonl"], **options
    )
    assert (list(result.summary["explainers"]), result.summary["notes"]) == (["annotation", "mine", "occlusion"], [])
    listed = score(MODEL, tmp_path / "a.csv", [[{"h": "men"}, {"p": "dogs"}]], bad_spans="skip", **options)
    assert (list(listed.scores.words), listed.summary["skipped"]["bad_spans"]) == ([1], 1)


def test_an_empty_choice_for_bad_spans_is_refused():
    with pytest.raises(ValueError, match="Unknown bad_spans ''"):
        score(MODEL, "sample", bad_spans="")
