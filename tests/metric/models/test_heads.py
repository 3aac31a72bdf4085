"""Each module is scored as its own forward pass has it, and comes back unchanged."""

import copy
import random

import pytest
import torch
import transformers
from pytest import approx

from spanex_metric import explain, score
from tests.helpers import PAIR, Odds, tiny_bert, vocabulary, word_tokenizer

LINKED = [{**PAIR, "interactions": [{"premise": "women", "hypothesis": "men"}]}]
SEP = vocabulary()["[SEP]"]
SEQ2SEQ = {"eos_token_id": SEP, "bos_token_id": 2, "decoder_start_token_id": SEP}
ARCHITECTURES = {
    **{kind: {} for kind in ("Bert", "Electra", "MPNet", "FNet", "ConvBert", "MobileBert", "GPT2", "Llama")},
    "Roberta": {"type_vocab_size": 2},
    "Albert": {"embedding_size": 16},
    "DistilBert": {"hidden_dim": 32},
    "DebertaV2": {"relative_attention": True, "pooler_hidden_size": 32},
    "ModernBert": {
        "cls_token_id": 2,
        "sep_token_id": SEP,
        "bos_token_id": 2,
        "eos_token_id": SEP,
        "local_attention": 8,
    },
    "Bart": {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8, **SEQ2SEQ},
    "BigBird": {"block_size": 2, "num_random_blocks": 1},
}


@torch.no_grad()
def logits(model, tokenizer, *texts):
    return model(**tokenizer(*texts, return_tensors="pt")).logits[0]


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_probabilities_equal_the_models_own(kind):
    model = tiny_bert(kind=kind, **ARCHITECTURES[kind])
    has_segments = getattr(model.config, "type_vocab_size", 0) > 1
    names = ["input_ids", *["token_type_ids"] * has_segments, *["attention_mask"] * (kind != "FNet")]
    tokenizer, draw = word_tokenizer(), random.Random(kind)
    tokenizer.model_input_names = names
    words, rows = [word for word in vocabulary() if word.isalpha() and word.islower() and len(word) > 4], []
    for length in (2, 30, 27, 3, 26):
        premise, hypothesis = (" ".join(draw.sample(words, count)) for count in (length, 3))
        rows.append(
            {"premise": premise, "hypothesis": hypothesis, "premise_start": 0, "premise_end": premise.index(" ")}
        )
    before = copy.deepcopy(model)
    for found, row in zip(score(model, rows, tokenizer=tokenizer).scores.itertuples(), rows, strict=True):
        masked = "[MASK] " + row["premise"].partition(" ")[2]
        intact, without = (  # BigBird changes itself, so each call is a fresh model's.
            logits(copy.deepcopy(before), tokenizer, text, row["hypothesis"]).softmax(0)
            for text in (row["premise"], masked)
        )
        assert found.probability == approx(float(intact.max()), abs=1e-4)
        assert found.aopc_comp == approx(float(intact.max() - without[intact.argmax()]), abs=1e-4)
    assert repr(model) == repr(before) and getattr(model.base_model, "attention_type", "block_sparse") == "block_sparse"


def test_a_multi_label_model_has_a_sigmoid_for_each_class():
    model, tokenizer = tiny_bert(problem_type="multi_label_classification"), word_tokenizer()
    intact, one, two, both = (
        logits(model, tokenizer, f"Two {a} are running", f"Two {b} are walking")
        for b in ("men", "[MASK]")
        for a in ("women", "[MASK]")
    )
    pipeline = transformers.pipeline(
        "text-classification", model=tiny_bert(), tokenizer=tokenizer, function_to_apply="sigmoid"
    )
    for given in ((model, tokenizer), pipeline):
        result = score(given, LINKED, target="neutral", synergy=True)
        assert result.summary["aopc_comp"] == approx(float(intact.sigmoid()[1] - both.sigmoid()[1]), abs=1e-5)
        assert result.summary["comp_log_odds"] == approx(float(intact[1] - both[1]), abs=1e-4)
        assert list(result.pairs.synergy[:3]) == approx((intact - one - two + both).tolist(), abs=1e-4)


def test_a_regression_is_refused_and_a_lone_output_is_noted():
    with pytest.raises(ValueError, match=r"is a regression model.*Pass a function"):
        score(tiny_bert(id2label={0: "x"}, problem_type="regression"), LINKED, tokenizer=word_tokenizer())
    assert (
        "has one output" in score(tiny_bert(id2label={0: "x"}), LINKED, tokenizer=word_tokenizer()).summary["notes"][0]
    )


class Ending(Odds):
    def __init__(self, ending, **options):
        super().__init__(women=1.5, men=1.2, **options)
        self.ending = ending

    def forward(self, input_ids, attention_mask):
        return self.ending(super().forward(input_ids, attention_mask))


@pytest.mark.parametrize(
    ("one_logit", "ending"),
    [
        (False, torch.nn.Softmax(1)),
        (False, lambda x: x.log_softmax(1)),
        (False, lambda x: x.softmax(1)[:, 1]),
        (False, lambda x: x.exp() / x.exp().sum(1, keepdim=True)),
        (False, torch.sigmoid),
        (True, torch.nn.Sigmoid()),
        (True, lambda x: x.sigmoid().squeeze()),
        (False, lambda x: torch.cat([x[:, :1].sigmoid(), x[:, None, 1:].sigmoid()[:, 0]], 1)),
        (True, lambda x: x),
    ],
)
def test_a_module_that_gives_probabilities_is_not_squashed_twice(one_logit, ending):
    (row,) = score(Ending(ending, one_logit=one_logit), LINKED, tokenizer=word_tokenizer()).scores.itertuples()
    assert (row.predicted, row.probability, row.aopc_comp) == ("LABEL_1", approx(1.8 / 2.8), approx(1.8 / 2.8 - 0.5))


def test_a_squashing_is_found_in_a_transformers_head_and_an_unclear_one_is_refused():
    model, tokenizer = tiny_bert(), word_tokenizer()
    expected = score(model, LINKED, tokenizer=tokenizer).summary["aopc_comp"]
    model.classifier = torch.nn.Sequential(model.classifier, torch.nn.Softmax(-1))
    assert score(model, LINKED, tokenizer=tokenizer).summary["aopc_comp"] == approx(expected, abs=1e-6)
    with pytest.raises(ValueError, match="unclear whether the model gives logits"):
        score(Ending(lambda x: (x.sigmoid() + (2 * x).sigmoid()) / 2, one_logit=True), LINKED, tokenizer=tokenizer)


def test_a_module_with_other_arguments_is_shown_how_to_be_wrapped():
    with pytest.raises(ValueError, match=r"Embedding.forward cannot be called with input_ids.*lambda pairs:"):
        score(torch.nn.Embedding(9, 2), LINKED, tokenizer=word_tokenizer())


def test_a_token_can_stand_in_where_there_is_no_mask():
    result = score(Odds(women=9, Two=2), LINKED, tokenizer=word_tokenizer(mask_token=None), mask_with="Two")
    assert (result.summary["operator"], result.summary["mask_with"]) == ("mask", "Two")
    assert result.summary["aopc_comp"] == approx(36 / 37 - 16 / 17)


def test_the_attention_explainer_leaves_no_hooks():
    model = tiny_bert()
    first, second = (explain(model, [PAIR], method="attention", tokenizer=word_tokenizer()) for _ in range(2))
    assert first == second and not any(module._forward_hooks for module in model.modules())
    assert model(torch.tensor([[2, 3]]), output_hidden_states=True).hidden_states


@pytest.mark.filterwarnings("ignore")
def test_a_large_or_quantised_classifier_runs_as_it_is(monkeypatch, bert_folder):
    def precision(model, **options):
        return score(model, LINKED, **options).summary["models"][0]

    tokenizer = word_tokenizer()
    quantised = torch.ao.quantization.quantize_dynamic(tiny_bert(), {torch.nn.Linear})
    found = score(quantised, LINKED, tokenizer=tokenizer)
    assert found.summary["precision"] == "fp32, quantised"
    assert found.scores.probability[0] == approx(
        float(logits(quantised, tokenizer, *PAIR.values()).softmax(0).max()), abs=1e-5
    )
    assert precision(tiny_bert().bfloat16(), tokenizer=tokenizer)["precision"] == "fp32"
    assert precision(bert_folder, precision="bf16")["precision_error"]
    for module in ("weights", "kinds.stored"):
        monkeypatch.setattr(f"spanex_metric.models.{module}.LARGE", 1000)
    assert precision(tiny_bert().bfloat16(), tokenizer=tokenizer)["precision"] == "bf16"
    assert precision(bert_folder, precision="bf16")["precision_error"] is None
