from itertools import pairwise

import numpy as np
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

import spanex_dataset
from spanex_metric import rank_words
from tests.helpers import tiny_bert, word_tokenizer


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


ROW = {"premise": "Two women aren't running.", "hypothesis": "Two men are walking"}
JOINED = " [SEP] ".join(ROW.values())


def scores_of(ranked):
    return [each["score"] for each in ranked]


def odds_of_women(texts):
    return np.array([[0.1, 0.9] if "women" in text else [0.7, 0.3] for text in texts])


@pytest.mark.parametrize("side", ["right", "left"])
def test_captums_tensors_are_taken_as_they_come(side):
    from captum.attr import LayerGradientXActivation

    model, tokenizer = tiny_bert(), word_tokenizer(padding_side=side)
    batch = tokenizer(*([text] for text in ROW.values()), padding="max_length", max_length=20, return_tensors="pt")
    method = LayerGradientXActivation(lambda ids, mask: model(ids, mask).logits, model.get_input_embeddings())
    found = method.attribute(batch.input_ids, 0, additional_forward_args=(batch.attention_mask,))
    plain = found[0, batch.attention_mask[0] == 1].sum(-1).tolist()
    expected = [plain[1], plain[2], plain[3] / 2, plain[3] / 2 + plain[4] + plain[5], *plain[6:8], *plain[9:13]]
    for output in (found, found[0], found.sum(-1), found.sum(-1)[0].detach().numpy(), (found,), plain, np.c_[plain]):
        assert scores_of(rank_words(ROW, output, tokenizer=tokenizer)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (np.ones(16), r"16 scores for 14 tokens: after \['are', 'walking', '\[SEP\]'\] come \[1.0, 1.0\]"),
        (np.ones(12), r"none from \['walking', '\[SEP\]'\] on.*model_max_length = 12"),
        (np.ones((2, 14, 8)), "is a batch"),
        (np.tile([2, -1], (14, 1)), "of classes"),
        (np.tile([3, -1, -1, -1.00001], (14, 4)), "take their norm"),
        (np.ones((14, 5)), "of classes"),
        (np.ones((16, 16)), "Of a batch"),
        (np.tri(14, 16), "Of a batch"),
        ([[1], [1, 2]], "no array"),
        ([("women", 1), ("dogs", 2)], "'dogs' is no word of"),
        ([("Two", 1), ("men", 1), ("Two", 2)], r"goes on with \"women aren't.*go on with \['men', 'Two'\]"),
    ],
)
def test_what_cannot_be_aligned_shows_where_it_parts(scores, message):
    with pytest.raises(ValueError, match=message):
        rank_words(ROW, scores, tokenizer=word_tokenizer())


@pytest.mark.parametrize(("limit", "declared"), [(512, 512), (100, 10**30)])
def test_the_scores_of_a_truncated_pair_go_to_the_words_that_were_kept(limit, declared):
    row, tokenizer = {"premise": "women " * 600, "hypothesis": "Two men"}, word_tokenizer(model_max_length=declared)
    assert len(tokenizer(*row.values(), truncation=True, max_length=limit).input_ids) == limit
    kept = limit - 5
    expected = [*range(1, kept + 1), *[0] * (600 - kept), limit - 3, limit - 2]
    assert scores_of(rank_words(row, np.arange(limit), tokenizer=tokenizer)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("by_tokens", [False, True])
def test_shaps_explanation_is_read_for_the_predicted_class(by_tokens):
    import shap

    masker = shap.maskers.Text(word_tokenizer() if by_tokens else None)
    found = shap.Explainer(odds_of_women, masker, output_names=["no", "yes"])([JOINED])
    for output in (found, found[0], found[0, :, "yes"], found[:, :, 1]):
        assert scores_of(rank_words(ROW, output)) == pytest.approx([0, 0.6, *[0] * 8])
    assert scores_of(rank_words(ROW, found[0, :, "no"]))[1] == pytest.approx(-0.6)
    with pytest.raises(ValueError, match="it goes on with 'girls run', and they go on with \\['women"):
        rank_words({"text": "Two girls run"}, found)
    with pytest.raises(ValueError, match="where it ends, and they go on with"):
        rank_words({"text": ROW["premise"]}, found)


@pytest.mark.parametrize("bow", [True, False])
def test_limes_explanation_and_its_list_are_read(bow, caplog):
    from lime.lime_text import LimeTextExplainer

    explainer = LimeTextExplainer(bow=bow, random_state=0)
    found = explainer.explain_instance(JOINED, odds_of_women, num_samples=200, num_features=20)
    scores, weights = scores_of(rank_words(ROW, found)), dict(found.as_list())
    assert scores[1] == max(scores) == weights["women"] and scores[-1] == weights["walking"]
    assert (scores[0] == scores[6]) == bow
    if bow:
        assert scores_of(rank_words(ROW, found.as_list())) == scores
    else:
        with pytest.raises(ValueError, match="give the explanation itself"):
            rank_words(ROW, found.as_list())
    rank_words(ROW, explainer.explain_instance(JOINED, odds_of_women, labels=[0], num_samples=50))
    assert "LIME explained class 0, but 1 is predicted" in caplog.text


@given(st.lists(st.sampled_from(["a", "Bb", "é", "c,", "(d)", "黑猫", "e-f"]), min_size=1, max_size=8), st.data())
def test_however_a_text_is_cut_into_pieces_no_score_is_lost(words, data):
    text = " ".join(words)
    cuts = sorted({0, len(text), *data.draw(st.lists(st.integers(0, len(text))))})
    pieces = [(text[start:end], 1.0) for start, end in pairwise(cuts) if text[start:end].strip()]
    assert sum(scores_of(rank_words({"text": text}, pieces))) == pytest.approx(len(pieces))


@pytest.mark.parametrize(
    ("text", "pieces", "expected"),
    [
        ("这看看好", ["这", "这", "看", "看", "看", "看", "好"], [2, 2, 2, 1]),
        ("A good film", ["<s>", "A", "Ġgo", "od", "Ġfilm", "</s>"], [1, 2, 1]),
        ("good, so good", ["so", "good,"], [0.5, 0.5, 1, 0]),
    ],
)
def test_pieces_may_repeat_a_character_mark_spaces_or_keep_punctuation(text, pieces, expected):
    assert scores_of(rank_words({"text": text}, [(piece, 1) for piece in pieces])) == expected


def test_a_pair_that_was_cut_in_another_way_is_refused():
    row, tokenizer = {"premise": "women " * 20, "hypothesis": "men " * 10}, word_tokenizer()
    tokenizer(*row.values(), truncation="only_second", max_length=28)
    with pytest.raises(ValueError, match="last truncated with only_second"):
        rank_words(row, np.ones(28), tokenizer=tokenizer)


@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "google-bert/bert-base-uncased"])
def test_tokens_in_the_tokenizers_own_spelling_are_aligned(name):
    tokenizer, row = transformers.AutoTokenizer.from_pretrained(name), {"text": "The café isn’t bad 😀 at all"}
    tokens = tokenizer.convert_ids_to_tokens(tokenizer(row["text"]).input_ids)
    numbers = [float(number) for number in range(len(tokens))]
    by_place = scores_of(rank_words(row, numbers, tokenizer=tokenizer))
    assert scores_of(rank_words(row, list(zip(tokens, numbers, strict=True)))) == pytest.approx(by_place)
