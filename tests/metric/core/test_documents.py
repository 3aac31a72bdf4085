"""Whole documents: windows, a fixed part, evidence sets, sentences as units, and links within one text."""

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from spanex_dataset import read
from spanex_metric import evaluate, explain, load_results, score
from tests.helpers import (
    PAIR,
    Odds,
    as_function_of_words,
    needs_words,
    never_asked,
    tiny_bert,
    with_logits,
    word_tokenizer,
)

FILLER, EVIDENCE, CLAIM = "Two men are walking.", "Two women are running.", "women"
SUPPORT = ["neutral", "entailment"]


def page(sentences, *evidence):
    """Each sentence differs from its neighbours, so that no two windows are the same."""
    words = ("Two", "men", "are", "walking")
    fillers = [" ".join(words[number // 4**place % 4] for place in range(6)) + "." for number in range(sentences)]
    texts = [EVIDENCE if number in evidence else text for number, text in enumerate(fillers)]
    return {"premise": texts, "hypothesis": CLAIM, "evidence_sentences": list(evidence), "label": "entailment"}


def checker(limit=100):
    """It is at odds of 1 to 9, and of 9 to 1 once it sees the word "running"."""
    return {"tokenizer": word_tokenizer(model_max_length=limit), "labels": SUPPORT}, Odds(1 / 9, running=81)


def scored(rows, limit=100, **options):
    shared, model = checker(limit)
    return score(model, rows, **shared, **options)


def evaluated(rows, **options):
    shared, model = checker()
    return evaluate((model, shared["tokenizer"]), rows, **{"labels": SUPPORT, **options})


def top_span(row):
    return max(row["interactions"], key=lambda each: each["score"])["premise"]["text"]


def test_an_input_that_just_fits_is_the_direct_call():
    model, tokenizer, row = tiny_bert(), word_tokenizer(model_max_length=74), page(10, 3)
    inputs = tokenizer(read([row])[0]["premise"], CLAIM, return_tensors="pt")
    found = score(model, [row], tokenizer=tokenizer).scores.iloc[0]
    with torch.no_grad():
        assert found.probability == approx(model(**inputs).logits.softmax(1).max().item(), abs=1e-6)
    assert inputs.input_ids.shape[1] > 70 and "windows" not in found


def test_evidence_is_found_in_the_last_sentence_of_ten_thousand_words():
    row = page(1_667, 1_666)
    result = scored([row], 512)
    assert [result.summary[name] for name in ("aopc_comp", "aopc_suff", "pha")] == approx([0.8, 0, 1], abs=1e-5)
    assert (result.scores.window_rule.item(), result.summary["counts"]["truncated_instances"]) == ("support", 0)
    shared, model = checker(512)
    assert top_span(explain(model, [row], method="search", unit="sentence", **shared)[0]) == EVIDENCE


def test_search_finds_the_sentence_and_then_the_word_within_its_budget():
    shared, model = checker()
    (found,) = explain(model, [page(60, 41)], method="search", budget=64, **shared)
    assert top_span(found) == "running" and sum(map(len, model.batches)) <= 64 + 8  # A few rows probe the model.


def test_leaving_out_a_sentence_costs_one_window():
    result = evaluated([page(80, 70)], explain="leave_one_out", unit="sentence", k=1)
    board = result.analysis.leaderboard.set_index("explainer")
    assert board.passes["leave_one_out"] == 80 + result.scores.windows.max()
    assert (board.top_sentence["leave_one_out"], board.top_sentence["matched"]) == approx((1, 1 / 80))


@given(st.lists(st.integers(1, 40), min_size=1, max_size=12), st.sampled_from([" ", "\n"]))
def test_every_word_is_read_and_no_window_passes_the_limit(lengths, gap):
    text = gap.join("men " * length + "running." for length in lengths)
    shared, model = checker(32)
    (found,) = explain(model, [{"premise": text, "hypothesis": CLAIM}], method="leave_one_out", **shared)
    result = score(model, [found], k=1, **shared)
    assert max(len(row) for batch in model.batches for row in batch) <= 32
    assert not result.scores.input_truncated.any()


def test_without_a_class_for_support_the_windows_logits_are_averaged_by_length():
    row = {"text": "Two women are running. " * 2 + "Two women are walking. " * 4, "interactions": [[0, 3]]}
    found = score(Odds(running=8), [row], tokenizer=word_tokenizer(model_max_length=24)).scores.iloc[0]
    assert (found.windows, found.window_rule, found.probability) == (6, "mean", approx(2 / 3))


def test_truncation_keeps_cut_evidence_out_of_the_verdict(tmp_path):
    rows = [{**page(30 + number, 0 if number < 12 else 29), "hypothesis": "men " * number} for number in range(1, 17)]
    results = [evaluated(rows, long=long, out=tmp_path / long) for long in ("truncate", "windows")]
    assert [each.analysis.verdicts.n.item() for each in results] == [11, 16]
    assert results[0].summary["counts"]["instances_with_cut_evidence"] == 5
    assert "gives the most support" in (tmp_path / "windows/report.html").read_text()
    with pytest.raises(ValueError, match=r"(?i)long"):
        load_results(tmp_path / "truncate", tmp_path / "windows")


def test_a_pipelines_own_truncation_and_the_authors_protocol_still_truncate():
    model, tokenizer = tiny_bert(), word_tokenizer(model_max_length=40)
    pipeline = transformers.pipeline("text-classification", model, tokenizer=tokenizer, truncation=True)
    for result in (
        score(pipeline, [page(20, 19)]),
        score(model, [page(20, 19)], tokenizer=tokenizer, protocol="authors"),
    ):
        assert result.scores.truncated.all()


def test_a_second_text_that_leaves_no_room_is_an_error():
    with pytest.raises(ValueError, match=r"second text.*100 tokens.*--long truncate"):
        scored([{**page(20, 1), "hypothesis": "men " * 95}])


@pytest.mark.parametrize(
    ("marks", "fixed", "sufficiency"),
    [
        ({"evidence_sentences": [1]}, None, 0),
        ({"interactions": [{"premise": EVIDENCE}]}, None, 0),
        ({"interactions": [{"premise": EVIDENCE}]}, "none", 0.7),
        ({"interactions": [{"premise": EVIDENCE, "type": "cue"}]}, None, 0.7),
        ({"interactions": [{"premise": EVIDENCE, "type": "cue"}]}, "hypothesis", 0),
    ],
)
def test_the_claim_stays_beside_evidence_in_a_document(marks, fixed, sufficiency):
    row = {"premise": f"{FILLER} {EVIDENCE}", "hypothesis": "claim", **marks}
    assert score(needs_words("women", "claim"), [row], fixed=fixed).summary["aopc_suff"] == approx(sufficiency)


def test_no_control_or_explainer_touches_a_fixed_part():
    def model(pairs):
        assert {claim for _, claim in pairs} == {"Two women"}
        return needs_words("women")(pairs)

    result = evaluate(model, [{**page(4, 1), "hypothesis": "Two women"}], explain=["search", "leave_one_out"])
    assert result.summary["counts"]["instances_with_a_fixed_part"] == 1
    with pytest.raises(ValueError, match="--fixed none"):
        explain(never_asked, [page(4, 1)], method="occlusion")


def test_all_sets_of_evidence_are_taken_out_and_each_is_kept_alone():
    model = as_function_of_words(lambda words: 0.9 if {"a", "c"} <= words else 0.7 if "b" in words else 0.2)
    row = {"premise": ["a .", "b .", "c .", "d ."], "hypothesis": "so", "evidence_sentences": [[0, 2], [1]]}
    result = evaluate(model, [row], synergy=True)
    found = result.scores.query("explainer == 'annotation'").iloc[0]
    assert (found.aopc_comp, found.aopc_suff) == approx((0.7, (0 + 0.2) / 2))
    tested = result.pairs.query("judged and control.isna()")
    assert tested[["premise_start", "with_start"]].to_numpy().tolist() == [[0, 8]]


@pytest.mark.parametrize("numbers", [[4], [-1], ["a"], [[0], 1], [True, False], [0, 1, 0]])
def test_a_sentence_that_is_not_there_is_an_error(numbers):
    with pytest.raises(ValueError, match=r"evidence_sentences has .* the text has 4 sentences"):
        read([{**page(4), "evidence_sentences": numbers}])


def test_a_list_keeps_its_sentences_and_plain_text_is_split():
    listed = {"premise": ["One. Two.", "", "no stop"], "hypothesis": "x", "evidence_sentences": [2]}
    for row, expected in (
        (listed, ["One. Two.", "no stop"]),
        ({"text": "One. Two! 三。四。"}, ["One.", "Two!", "三。", "四。"]),
    ):
        (found,) = explain(needs_words("Two"), read([row]), method="leave_one_out", unit="sentence")
        assert sorted(each["premise"]["text"] for each in found["interactions"]) == sorted(expected)


def test_chance_for_sentences_is_whole_sentences():
    seen = set()

    def model(pairs):
        seen.update(premise for premise, _ in pairs)
        return needs_words("women")(pairs)

    row = {"premise": ["a b c .", "d e .", "f g h .", "i j k l ."], "hypothesis": "x", "evidence_sentences": [0]}
    evaluate(model, [row], baselines="paper")
    without_chance = set(seen)
    evaluate(model, [row])
    assert len(seen - without_chance) == 6  # Three other sentences, each taken out and kept alone.
    for text in seen - without_chance:
        assert " ".join(each for each in row["premise"] if each in text) == text.strip()


@pytest.mark.parametrize(("is_needed", "verdict"), [(all, "yes"), (any, "no")])
def test_links_within_a_text_get_the_verdict_on_synergy(is_needed, verdict):
    def model(words):
        return [0, 0, 3 * any(is_needed((f"key{n}x" in words, f"val{n}y" in words)) for n in range(40))]

    rows = [
        {"text": f"So key{n}x is one val{n}y thing {n}", "interactions": [{"text": f"key{n}x", "with": f"val{n}y"}]}
        for n in range(40)
    ]
    verdicts = evaluate(with_logits(model), rows).analysis.verdicts.set_index("question").verdict
    assert verdicts["together"] == verdict


def test_a_link_across_windows_is_counted_and_not_tested():
    result = evaluated([page(40, 0, 1), page(40, 0, 39)])
    assert result.summary["counts"]["links_across_windows"] == 1 and set(result.pairs.row) == {0}


def test_a_long_ranking_is_scored_at_few_points_unless_all_are_asked_for():
    def ranked(count):
        return {"text": " ".join(f"w{number}" for number in range(count)), "word_scores": list(range(count))}

    model = as_function_of_words(lambda words: 0.55 + len(words) / 1000)
    short, long, whole = (
        score(model, [ranked(n)], k=k).scores.iloc[0] for n, k in ((100, None), (400, None), (400, "all"))
    )
    assert [len(each.k) for each in (short, long, whole)] == [100, 16, 400]
    assert long.aopc_comp == approx(whole.aopc_comp, abs=0.002)


def test_a_function_may_return_one_raw_score():
    def reranker(pairs):
        return [7.0 if "women" in passage else 0.0 for passage, _ in pairs]

    rows = [{**PAIR, "interactions": [{"premise": "women"}]}]
    with pytest.raises(ValueError, match="returns = 'logits'"):
        score(reranker, rows)
    reranker.returns = "logits"
    assert score(reranker, rows).summary["aopc_comp"] == approx(0.49909, abs=1e-5)


class Denier(Odds):
    """Neutral, but for the word "running", which contradicts."""

    def forward(self, input_ids, attention_mask):
        logits = super().forward(input_ids, attention_mask)
        return torch.cat([logits[:, :1] - 3, logits], dim=1)


def pages(count, label):
    return [{**page(30 + number, 5 + number), "label": label} for number in range(count)]


def test_a_contradiction_in_one_window_is_heard():
    model = Denier(1 / 9, running=81), word_tokenizer(model_max_length=100)
    result = evaluate(model, pages(12, "contradiction"), labels=["entailment", "neutral", "contradiction"])
    assert (result.analysis.verdicts.verdict.item(), result.summary["accuracy"]) == ("yes", 1)


def test_evidence_that_the_windows_cannot_hear_or_that_is_fixed_gets_no_verdict():
    short = [{**page(4, 1), "hypothesis": "men " * number} for number in range(1, 13)]
    for result in (evaluated(pages(12, "other"), labels=["other", "entailment"]), evaluated(short, fixed="premise")):
        assert "no" not in set(result.analysis.verdicts.verdict)
        assert result.summary["counts"]["instances_with_evidence_of_no_information"] == 12


@pytest.mark.parametrize(
    ("marks", "sufficiency"), [([], 0.7), ([{"premise": EVIDENCE}], 0), ([{"hypothesis": "claim"}], 0.7)]
)
@pytest.mark.parametrize("second", [{"premise": "men"}, {"hypothesis": "here"}])
def test_the_row_and_not_a_ranking_decides_what_is_fixed(marks, sufficiency, second):
    row = {"premise": f"{FILLER} {EVIDENCE}", "hypothesis": "claim here", "interactions": marks}
    ranking = [{"premise": "women", "score": 2}, {**second, "score": 1}]
    assert score(needs_words("women", "claim"), [row], [ranking], k=1).summary["aopc_suff"] == approx(sufficiency)


def test_search_gets_down_to_words_where_the_claim_is_not_fixed_and_says_when_it_cannot(caplog):
    (shared, model), row = checker(512), {"premise": page(600, 309)["premise"], "hypothesis": "Two men"}
    assert top_span(explain(model, [row], method="search", **shared)[0]) == "running" and "runs of" not in caplog.text
    explain(model, [row], method="search", budget=16, **shared)
    assert "runs of" in caplog.text


def test_another_set_of_evidence_does_not_hide_a_link():
    def model(words):
        return [0, 0, 3 * ("alt" in words or any({f"key{n}x", f"val{n}y"} <= words for n in range(30)))]

    sentences = [[f"key{n}x .", f"So {n} .", f"val{n}y .", "alt .", "And ."] for n in range(30)]
    rows = [{"premise": each, "hypothesis": "it", "evidence_sentences": [[0, 2], [3]]} for each in sentences]
    line = evaluate(with_logits(model), rows).analysis.verdicts.set_index("question").loc["together"]
    assert (line.verdict, line.effect) == ("yes", approx(2))


def test_another_window_taking_over_is_no_synergy():
    row = page(40, 4, 5)
    row["premise"][30] = EVIDENCE
    result = evaluate((Odds(1 / 9, running=9), word_tokenizer(model_max_length=200)), [row], labels=SUPPORT)
    assert len(result.pairs) > 2 and result.pairs.synergy.abs().max() < 1e-5


def test_scores_that_the_sigmoid_pins_get_no_false_no():
    def reranker(pairs):
        return [25 if "women" in passage else 12 for passage, _ in pairs]

    reranker.returns = "logits"
    rows = [{**page(6 + number, 1), "label": None} for number in range(12)]
    line = evaluate(reranker, rows).analysis.verdicts.iloc[0]
    assert line.verdict == "unclear" and "pinned" in line.reason


def test_a_sentence_keeps_its_quotation_marks():
    (row,) = read([{"text": 'He said. "Go home." (It was late.)', "evidence_sentences": [1.0, 2]}])
    assert [each["premise"]["text"] for each in row["interactions"]] == ['"Go home."', "(It was late.)"]
