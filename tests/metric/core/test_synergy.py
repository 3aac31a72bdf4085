import math
import random

import pytest
import torch
import transformers

from spanex_metric import score
from tests.helpers import (
    CLASSES,
    HOT_AND_COLD,
    HOT_OR_COLD,
    NLI_MODEL,
    PAIR,
    Odds,
    antonym_rows,
    link,
    with_logits,
    word_tokenizer,
)

ROW = antonym_rows(1, annotators=(0,))[0]


def pairs_of(model, row=ROW, **options):
    return score(model, [row], synergy=True, **options).pairs


def own(pairs, kind):
    return pairs[pairs.control.isna() & (pairs.type == kind)]


@pytest.mark.parametrize("size", [0.1, 3, 40])
@pytest.mark.parametrize("seed", range(3))
def test_logits_that_add_up_have_no_synergy_however_large(seed, size):
    def weights(word):
        generator = random.Random(f"{seed} {word}")
        return [generator.uniform(-size, size) for _ in CLASSES]

    additive = with_logits(lambda words: [sum(each) for each in zip(*map(weights, words), strict=True)])
    pairs = pairs_of(additive)
    assert len(pairs) == 3 * 5 * 3  # Pairs, each with four controls, and classes.
    assert pairs.synergy.abs().max() < 1e-12
    assert not pairs.floored.any()


@pytest.mark.parametrize("operator", ["mask", "delete"])
def test_a_bag_of_words_scores_well_but_has_no_synergy(operator):
    row = {**PAIR, "interactions": [link("antonym", "women", "men")]}
    model = Odds(base=0.01, one_logit=True, women=90, men=70)
    result = score(model, [row], tokenizer=word_tokenizer(), operator=operator, synergy=True)
    assert result.summary["aopc_comp"] > 0.97
    assert list(result.pairs.synergy) == pytest.approx([0] * 10, abs=1e-6)


@pytest.mark.parametrize(("model", "expected"), [(HOT_AND_COLD, [-1, -1, 2]), (HOT_OR_COLD, [1, 1, -2])])
def test_a_planted_and_or_or_has_its_sign_and_size_and_nothing_else_has_any(model, expected):
    pairs = pairs_of(model, labels=CLASSES)
    planted = own(pairs, "antonym")
    assert (list(planted["class"]), list(planted.synergy)) == (list(CLASSES), pytest.approx(expected))
    assert pairs.drop(planted.index).synergy.abs().max() < 1e-12


def test_swapping_partners_moves_no_score_but_the_pairs_fall_to_their_controls():
    model = with_logits(lambda words: [0, 0, 3 * ({"hot", "cold"} <= words) + 3 * ({"tea", "brew"} <= words)])
    right, swapped = (
        score(
            model,
            [{**ROW, "interactions": [link("antonym", "hot", one), link("antonym", "tea", two)]}],
            labels=CLASSES,
            synergy=True,
        ).summary
        for one, two in (("cold", "brew"), ("brew", "cold"))
    )
    assert right["aopc_comp"] == swapped["aopc_comp"]
    assert [right["synergy"][0][name] for name in ("pairs", "controls")] == pytest.approx([2, 0])
    assert [swapped["synergy"][0][name] for name in ("pairs", "controls")] == pytest.approx([0, 2])


def test_a_pair_is_judged_on_its_types_class_or_else_on_the_prediction():
    row = {
        **ROW,
        "interactions": [
            link(kind, "hot", "cold") for kind in ("synonym_sys", "antonym", "hypernym_p1_p2", "hypernym_p2_p1", "mine")
        ],
    }

    def judged(**options):
        result = score(HOT_AND_COLD, [row], synergy=True, **options)
        pairs = result.pairs[result.pairs.judged & result.pairs.control.isna()]
        return dict(zip(pairs.type, pairs["class"], strict=True)), result.summary["counts"][
            "typed_pairs_judged_on_the_prediction"
        ]

    expected = {"hypernym_p2_p1": "entailment", "hypernym_p1_p2": "neutral"}
    expected |= {"synonym": "entailment", "antonym": "contradiction", "mine": "contradiction"}
    assert judged(labels=CLASSES) == (expected, 0)
    assert judged() == (dict.fromkeys(expected, "LABEL_2"), 4)


def test_a_probability_of_zero_is_floored_and_counted():
    def certain(pairs):
        return [float("hot" in premise and "cold" in hypothesis) for premise, hypothesis in pairs]

    result = score(certain, [ROW], synergy=True)
    assert list(own(result.pairs, "antonym").synergy) == pytest.approx([math.log(1e-9), -math.log(1e-9)])
    assert result.summary["counts"]["floored_pairs"] == 3


@pytest.mark.parametrize("operator", ["mask", "delete"])
def test_four_direct_calls_of_a_real_model_agree(operator):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(NLI_MODEL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(NLI_MODEL)

    def z(*gone):
        ids = tokenizer(*PAIR.values()).input_ids
        hit = tokenizer.convert_tokens_to_ids([f"Ġ{word}" for word in gone])
        if operator == "mask":
            ids = [tokenizer.mask_token_id if each in hit else each for each in ids]
        logits = model(torch.tensor([[each for each in ids if each not in hit]])).logits[0].detach()
        return logits - logits.mean()

    row = {**PAIR, "interactions": [link("antonym", "women", "men")]}
    found = own(pairs_of(model, row, tokenizer=tokenizer, operator=operator), "antonym")
    expected = z() - z("women") - z("men") + z("women", "men")
    assert list(found.synergy) == pytest.approx(expected.tolist(), abs=1e-4)
    assert expected.abs().max() > 0.1
