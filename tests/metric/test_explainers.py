import json

import numpy as np
import pytest
from pytest import approx

import spanex_dataset
from spanex_dataset.schema import Instance
from spanex_metric import evaluate, explain, highlight, rank_words, score
from spanex_metric.analysis.plausibility import CEILING, measures
from spanex_metric.core.layout import Layout
from spanex_metric.explainers.attention import community_pairs
from tests.helpers import PAIR, Odds, antonym_rows, needs_words, tiny_bert, word_tokenizer, write_rows


def texts(interactions):
    return [tuple(each[part]["text"] for part in PAIR) for each in interactions]


def needs_either(pairs):
    return [0.9 if {"hot", "cold"} & set(" ".join(pair).split()) else 0.4 for pair in pairs]


@pytest.mark.parametrize("model", [needs_words("hot", "cold"), needs_either], ids=["both", "either"])
def test_occlusion_ranks_first_the_pair_that_matters_jointly(model):
    assert {texts(row["interactions"])[0] for row in explain(model, antonym_rows(5))} == {("hot", "cold")}


@pytest.mark.parametrize("budget", [16, 64, 128])
def test_occlusion_keeps_to_its_budget_on_long_evidence(budget):
    seen = []

    def counting(pairs):
        seen.extend(pairs)
        return needs_words("hot", "cold")(pairs)

    words = [f"w{number}" for number in range(200)]
    row = {"premise": " ".join([*words[:131], "hot", *words[131:]]), "hypothesis": "it is cold in here"}
    one, two = texts(explain(counting, [row], budget=budget)[0]["interactions"])[0]
    assert len(seen) <= budget
    assert "hot" in one
    assert "cold" in two
    assert budget < 128 or (one, two) == ("hot", "cold")


def test_attention_recovers_planted_blocks_and_ranks_them():
    layout, attention = Layout.of(Instance("a b c d e", "v w x y z")), np.full((10, 10), 0.001)
    for one, two, weight in (([0, 1], [7, 8], 0.2), ([2, 4], [9], 0.5), ([3], [5, 6], 0.3)):
        attention[np.ix_(one, two)], attention[np.ix_(two, one)] = weight + 0.1, weight - 0.1
    attention[:5, :5] = 0.9  # Attention within a part must not count.
    pairs = community_pairs(attention, list(range(10)), layout, seed=0)
    found = {("a b c d e"[slice(*each.premise)], "v w x y z"[slice(*each.hypothesis)]): each.score for each in pairs}
    assert found == approx({("a b", "x y"): 0.2, ("c", "z"): 0.5, ("e", "z"): 0.5, ("d", "v w"): 0.3})


def test_attention_is_seeded_keeps_top_k_and_leaves_the_model_as_it_was():
    model, rows = tiny_bert(), spanex_dataset.read("sample")[:4]

    def run(**options):
        return [
            row["interactions"]
            for row in explain(model, rows, tokenizer=word_tokenizer(), method="attention", **options)
        ]

    assert run(top_k=2) == [interactions[:2] for interactions in run()]
    assert {len(interactions) for interactions in run(top_k=2)} == {2}
    assert run(layer=0, head=1) != run()
    with pytest.raises(ValueError, match="no head 2: the model has 2"):
        run(head=2)
    assert model.config._attn_implementation == "sdpa"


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


def test_token_scores_are_summed_into_words():
    row, tokenizer = {"premise": "a U.S. dog", "hypothesis": "cat"}, word_tokenizer()
    ranked = rank_words(row, np.array([9, 1, 2, 2, 2, 2, 3, 9, 4, 9]), tokenizer=tokenizer, name="mine")
    assert [each["score"] for each in ranked] == [1, 8, 3, 4]
    assert ranked == rank_words(row, [1, 8, 3, 4], name="mine")
    assert spanex_dataset.read([{**row, "explainer": "mine", "word_scores": [1, 8, 3, 4]}])[0]["interactions"] == ranked
    with pytest.raises(ValueError, match="3 scores for 10 tokens"):
        rank_words(row, [1, 2, 3], tokenizer=tokenizer)
    with pytest.raises(ValueError, match="3 word scores for 4 words"):
        rank_words(row, [1, 2, 3])


def test_plausibility_equals_values_worked_out_on_paper():
    gold = [(range(0, 2), range(0, 2)), (range(3, 7), range(3, 4))]
    predicted = [gold[0], (range(3, 4), range(3, 5)), (range(8, 9), range(0, 1))]
    # Words: 6 shared, of 8 and 9. Spans with IOU of a half or more: 4 of 6 predicted, and 3 of 4 annotated.
    assert list(measures(predicted, gold).values()) == approx([12 / 17, 12 / 17, 1 / 3, 1 / 2, 0.4, 2 / 3, 1, 0.8])


def ranking(rows, name, *pairs):
    links = [{"premise": one, "hypothesis": two, "score": -rank} for rank, (one, two) in enumerate(pairs)]
    return [{**row, "explainer": name, "interactions": links} for row in rows]


@pytest.fixture(scope="module")
def compared():
    rows = antonym_rows(30)
    good = ranking(rows, "good", ("hot", "cold"), ("tea", "brew"), ("mug", "vessel"))
    poor = ranking(rows[:27], "poor", ("tea w0", "brew vessel"))
    return evaluate({"m": needs_words("hot", "cold")}, rows, explanations=[good, poor])


def test_explainers_are_compared_at_equal_sizes_on_the_same_instances(compared):
    table = (
        compared.analysis.comparison.query("baseline_of == ''")
        .set_index(["view", "at", "score", "explainer"])
        .sort_index()
    )
    assert table.loc["same_words", -1, "words"]["mean"].to_dict() == approx({"annotation": 2, "good": 2, "poor": 2})
    assert table.loc["same_k", -1, "words"]["mean"].to_dict() == approx({"annotation": 2, "good": 2, "poor": 4})
    assert table.loc["same_words", -1, "aopc_comp"]["mean"].to_dict() == approx(
        {"annotation": 0.7, "good": 0.7, "poor": 0}
    )
    assert table.loc["word_share", 50, "words"]["mean"].nunique() == 1
    assert table.loc["word_share", 50, "short", "poor"]["mean"] == approx(1)
    assert set(table.n) == {27}
    assert compared.summary["skipped"]["instances_missing_from_an_explanation_file"] == 3
    assert any("good is more comprehensive than poor, by 0.700" in text for text in compared.analysis.findings)


def test_recall_by_type_and_the_annotators_ceiling(compared):
    recall = compared.analysis.recall.query("score == 'relaxed_recall'").set_index(["explainer", "type"])["mean"]
    assert recall["poor"].to_dict() == approx({"synonym": 1, "antonym": 0, "hypernym_p2_p1": 0})
    # Annotator 0 always marks the antonym, 1 on two thirds of the rows, 2 on one third.
    assert recall[CEILING, "antonym"] == approx((1 / 2 + 3 / 4 + 1) / 3)


def test_explanation_files_must_match_the_data_and_have_distinct_names():
    rows = antonym_rows(2)
    with pytest.raises(ValueError, match="a second time"):
        evaluate(needs_words(), rows, explanations=[ranking(rows, "x", ("hot", "cold"))] * 2)
    with pytest.raises(ValueError, match="No text in"):
        evaluate(needs_words(), rows, explanations=[ranking([PAIR], "x", ("women", "men"))])


def test_a_notebook_shows_highlighted_text_and_users_text_stays_text():
    row = {"premise": "<b> hot", "hypothesis": "cold"}
    page = highlight(row, [{"premise": "hot", "hypothesis": "cold", "type": "<i>"}])._repr_html_()
    assert "hot</mark><sup>1</sup>" in page
    assert "<b>" not in page
    assert "<i>" not in page
    explained = explain(needs_words("hot", "cold"), [row])
    assert "cold</mark>" in explained._repr_html_()
    assert score(needs_words("hot", "cold"), explained, k=1).summary["aopc_comp"] == approx(0.7)


def test_a_file_cannot_pass_for_the_annotations(tmp_path):
    path = write_rows(tmp_path / "annotation.jsonl", antonym_rows(2))
    with pytest.raises(ValueError, match="would pass for the annotations"):
        evaluate(needs_words(), antonym_rows(2), explanations=[path])


def test_short_and_empty_rankings_stay_in_the_comparison_and_are_marked():
    rows = antonym_rows(3)
    result = evaluate(needs_words(), rows, explanations=[ranking(rows, "one", ("hot", "cold")), ranking(rows, "none")])
    short = result.analysis.comparison.query("view == 'top_k' and score == 'short' and at < 3 and baseline_of == ''")
    assert list(zip(short["at"], short.explainer, short["mean"], strict=True)) == [
        (1, "none", 1),
        (1, "one", 0),
        (2, "none", 1),
        (2, "one", 1),
    ]
    assert list(result.summary["explainers"]) == ["annotation", "none", "one"]


def test_system_interactions_do_not_raise_the_ceiling():
    shared = [{"type": "synonym_sys", "annotator": who, "premise": "Two", "hypothesis": "Two"} for who in range(2)]
    rows = [
        {
            **PAIR,
            "interactions": [*shared, {"type": "antonym", "annotator": 0, "premise": "women", "hypothesis": "men"}],
        }
    ]
    table = evaluate(needs_words(), rows, explanations=ranking(rows, "x", ("women", "men"))).analysis.plausibility
    assert table.query("score == 'exact_f1'").set_index("explainer")["mean"].to_dict() == {CEILING: 0, "x": 1}
