"""With odds of 2 for "women", 3 for "men" and 4 for "running", p(intact) is 24/25."""

import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import spanex_dataset
from spanex_metric import rank_words, score
from spanex_metric.core.scores import SCORE_COLUMNS
from tests.helpers import PAIR, Odds, tiny_bert, word_tokenizer

PEOPLE, MOTION = {"premise": "women", "hypothesis": "men"}, {"premise": "running", "hypothesis": "walking"}
RANKED = [{**MOTION, "score": 0.1}, {**PEOPLE, "score": 0.9}]
P = 24 / 25


def scored(interactions, instance=PAIR, model=None, tokenizer=None, **options):
    model = model or Odds(women=2, men=3, running=4)
    return score(model, [instance], [interactions], tokenizer=tokenizer or word_tokenizer(), **options)


@pytest.mark.parametrize("operator", ["mask", "delete"])
@pytest.mark.parametrize("one_logit", [False, True])
def test_the_six_scores(operator, one_logit):
    summary = scored([PEOPLE], model=Odds(one_logit=one_logit, women=2, men=3, running=4), operator=operator).summary
    comp, suff = P - 4 / 5, P - 6 / 7
    assert [summary[name] for name in SCORE_COLUMNS] == approx([comp, suff, 1, comp / 2, suff / 6, 1 / 6])
    assert (summary["n"], summary["operator"], summary["protocol"]) == (1, operator, "text")


def test_scores_follow_the_class_predicted_on_the_intact_input():
    summary = scored([MOTION], model=Odds(base=2, one_logit=True, women=1 / 8)).summary
    assert [summary[name] for name in SCORE_COLUMNS[:3]] == approx([0, 4 / 5 - 1 / 3, 0], abs=1e-6)


def test_the_operators_differ_on_a_model_that_minds_the_mask():
    model = Odds(women=2, men=3, running=4, **{"[MASK]": 1 / 2})
    assert scored([PEOPLE], model=model).summary["aopc_comp"] == approx(P - 1 / 2)
    assert scored([PEOPLE], model=model, operator="delete").summary["aopc_comp"] == approx(P - 4 / 5)


def test_a_ranked_explanation_is_the_mean_over_its_curve():
    row = scored(RANKED).scores.iloc[0]
    comp, suff = [P - 4 / 5, P - 1 / 2], [P - 6 / 7, 0]
    assert list(row.k) == [1, 2]
    assert [point["aopc_comp"] for point in row.curve] == approx(comp)
    expected = [sum(comp) / 2, sum(suff) / 2, 1, (comp[0] / 2 + comp[1] / 4) / 2, suff[0] / 6 / 2, (1 / 6 + 1 / 4) / 2]
    assert list(row[list(SCORE_COLUMNS)]) == approx(expected, abs=1e-6)


def test_k_may_include_zero_and_go_past_the_end():
    row = scored(RANKED, k=[9, 0, 1]).scores.iloc[0]
    assert [(point["k"], point["words"]) for point in row.curve] == [(0, 0), (1, 2), (9, 4)]
    assert row.aopc_comp == approx((0 + (P - 4 / 5) + (P - 1 / 2)) / 3)
    assert row.aopc_comp_per_word == approx(((P - 4 / 5) / 2 + (P - 1 / 2) / 4) / 2)


def test_ties_keep_their_input_order():
    tied = [{**MOTION, "score": 1}, {**PEOPLE, "score": 1}]
    assert scored(tied, k=1).summary["aopc_comp"] == approx(P - 6 / 7)
    assert scored(tied[::-1], k=1).summary["aopc_comp"] == approx(P - 4 / 5)


def test_eraser_bins_round_up_and_are_averaged_flat():
    instance = {"text": "women men running" + " are" * 27}
    row = scored(rank_words(instance, range(30, 0, -1)), instance, k="eraser").scores.iloc[0]
    assert [point["words"] for point in row.curve] == [1, 2, 3, 6, 15]
    assert row.aopc_comp == approx(P - (12 / 13 + 4 / 5 + 3 / 2) / 5)


def test_whole_and_empty_explanations_have_null_per_word_scores_that_are_counted():
    result = score(tiny_bert(), [PAIR, PAIR, PAIR], [[PAIR], [], [PEOPLE]], tokenizer=word_tokenizer())
    empty, some, whole = (row for _, row in result.scores.sort_values("words").iterrows())
    assert (whole.aopc_suff, whole.pha, empty.aopc_comp) == (0, 1, 0)
    assert pd.isna([whole.aopc_suff_per_word, whole.pha_per_word, empty.aopc_comp_per_word]).all()
    assert result.summary["aopc_comp_per_word"] == approx((whole.aopc_comp / 8 + some.aopc_comp / 2) / 2)
    counts = result.summary["counts"]
    assert (counts["explanations_without_words"], counts["explanations_of_every_word"]) == (1, 1)
    assert result.scores.instance.nunique() == 3


def test_a_span_covers_the_words_it_overlaps_but_the_authors_want_them_whole():
    assert scored([{"premise": [5, 13]}]).scores.words[0] == 2
    assert scored([{"premise": [5, 13]}], protocol="authors").scores.words[0] == 1
    assert scored([{"premise": [5, 13]}, PEOPLE]).summary["counts"]["spans_ending_inside_a_word"] == 1


def test_only_the_authors_perturb_a_danglers_partner():
    dangler = {"type": "dangler_sys_p1", "premise": "running", "hypothesis": PAIR["hypothesis"]}
    assert scored([dangler]).summary["aopc_comp"] == approx(P - 6 / 7)
    assert scored([dangler], protocol="authors").summary["aopc_comp"] == approx(P - 2 / 3)
    alone = scored([{**dangler, "hypothesis": None}], protocol="authors")
    assert alone.summary["counts"]["danglers_without_partner"] == 1


def test_grouping():
    typed = [{**PEOPLE, "type": "synonym_sys"}, {**MOTION, "type": "synonym"}, {"premise": "are", "type": "my type"}]
    own = score(Odds(), [{**PAIR, "interactions": typed}, PAIR], tokenizer=word_tokenizer())
    assert dict(zip(own.scores.type, own.scores.words, strict=True)) == {"synonym": 4, "my type": 1}
    assert own.summary["skipped"]["instances_without_interactions"] == 1
    assert list(scored(typed).scores.words) == [5]
    assert list(scored([{**each, "annotator": "Ann"} for each in typed]).scores.annotator) == ["Ann", "Ann"]
    assert list(scored([{**each, "explainer": "x", "score": 1} for each in typed]).scores.words) == [5]


def test_truncation_is_flagged_and_hidden_words_are_not_counted():
    instance = {"premise": "women " + "are " * 20 + "running", "hypothesis": "men"}
    links = [{"premise": "running", "hypothesis": "men", "annotator": 0}, {"premise": "women", "annotator": 1}]
    result = scored(links, instance, tokenizer=word_tokenizer(model_max_length=9), long="truncate")
    assert list(zip(result.scores.truncated, result.scores.words, strict=True)) == [(True, 1), (False, 1)]
    assert result.scores.aopc_suff_per_word[1] == approx((6 / 7 - 2 / 3) / 5)
    assert (result.summary["counts"]["truncated_explanations"], result.summary["counts"]["truncated_instances"]) == (
        1,
        1,
    )


def test_accuracy_needs_known_label_names_and_leaves_out_unlabelled_rows():
    rows = [{**PAIR, "label": label, "interactions": [PEOPLE]} for label in ("neutral", "neutral", "entailment", -1)]
    unnamed = score(Odds(women=2), rows, tokenizer=word_tokenizer()).summary
    assert (unnamed["n"], unnamed["accuracy"], unnamed["counts"]["unlabelled_instances"]) == (4, None, 1)
    named = score(Odds(women=2), rows, tokenizer=word_tokenizer(), labels=["SUPPORTS", "NEI"]).summary
    assert (named["accuracy"], named["macro_f1"]) == approx((2 / 3, (0.8 + 0) / 2))
    with pytest.raises(ValueError, match="but the data has"):
        score(Odds(), rows, tokenizer=word_tokenizer(), labels=["yes", "no"])


@pytest.mark.slow
@settings(max_examples=10)
@given(st.integers(0, 2**16), st.integers(1, 3000), st.sampled_from(["mask", "delete"]))
def test_row_order_and_batch_size_change_nothing(seed, batch_tokens, operator):
    rows = spanex_dataset.read("sample")[seed % 30 :][:3]
    rows.append({**rows[0], "interactions": rows[0]["interactions"][:2]})
    options = {"tokenizer": word_tokenizer(), "operator": operator, "baselines": "all", "progress": False}
    expected = score(tiny_bert(), rows, **options).scores
    shuffle = random.Random(seed).sample
    shuffled = [
        {**row, "interactions": shuffle(row["interactions"], len(row["interactions"]))} for row in shuffle(rows, 4)
    ]
    found = score(tiny_bert(), shuffled, batch_tokens=batch_tokens, **options).scores
    found, expected = (
        each.drop(columns=["curve", "row"]).sort_values("instance", kind="stable", ignore_index=True)
        for each in (found, expected)
    )
    pd.testing.assert_frame_equal(found, expected, atol=1e-5, rtol=0)
