import pytest
import torch
from captum.attr import LayerGradientXActivation, LayerIntegratedGradients
from pytest import approx

from spanex_metric import explain
from tests.helpers import PAIR, Odds, needs_words, tiny_bert, word_scores, word_tokenizer
from tests.metric.models.test_prompted import ANSWERS, FLAN, SMOL, TEMPLATE, prompted, tiny, tokenizer_of

METHODS = ("integrated_gradients", "input_x_gradient")


def by_captum(method, probabilities_of, table, ids, baseline):
    """A score for each token."""
    target = probabilities_of(ids).argmax().item()
    if method == "input_x_gradient":
        return LayerGradientXActivation(probabilities_of, table).attribute(ids, target=target)[0].sum(dim=1).detach()
    return LayerIntegratedGradients(probabilities_of, table).attribute(ids, baseline, target=target)[0].sum(dim=1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("row", [PAIR, {"text": PAIR["premise"]}], ids=len)
def test_an_encoders_scores_are_captums(method, row):
    model, tokenizer = tiny_bert(), word_tokenizer()
    (found,) = explain(model, [row], tokenizer=tokenizer, method=method)
    assert all(weight.grad is None and weight.requires_grad for weight in model.parameters())

    ids, segments = (tokenizer(*row.values(), return_tensors="pt")[name] for name in ("input_ids", "token_type_ids"))
    is_word = ids > tokenizer.mask_token_id

    def probabilities_of(ids):
        return model(ids, token_type_ids=segments.expand_as(ids)).logits.softmax(dim=1)

    masked = ids.masked_fill(is_word, tokenizer.mask_token_id)
    expected = by_captum(method, probabilities_of, model.get_input_embeddings(), ids, masked)[is_word[0]]
    assert word_scores(found) == approx(expected.tolist(), abs=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", [SMOL, FLAN])
def test_a_prompted_models_scores_are_captums_on_the_users_words(method, name):
    model, tokenizer = tiny(name), tokenizer_of(name)
    answers = {"entailment": "yes", "contradiction": "no"}
    template, text = "Is it so? {text} Say!", "Two women are running"
    (found,) = explain(
        prompted(name, model, template=template, answers=answers, chat=False), [{"text": text}], method=method
    )

    ids = tokenizer(template.format(text=text), return_tensors="pt").input_ids
    is_word = torch.tensor([[tokenizer.decode(each).strip() in text.split() for each in ids[0]]])
    own = [
        tokenizer(" " * (name == SMOL) + answer, add_special_tokens=False).input_ids[0] for answer in answers.values()
    ]
    if name == FLAN:  # So that captum's hook meets the encoder's input alone.
        model.decoder.embed_tokens = torch.nn.Embedding.from_pretrained(model.shared.weight.detach().clone())

    def probabilities_of(ids):
        start = {"decoder_input_ids": torch.zeros_like(ids[:, :1])} if name == FLAN else {}
        return model(ids, **start).logits[:, -1, own].softmax(dim=1)

    table = model.encoder.embed_tokens if name == FLAN else model.get_input_embeddings()
    expected = by_captum(method, probabilities_of, table, ids, ids.masked_fill(is_word, tokenizer.unk_token_id))
    assert word_scores(found) == approx(expected[is_word[0]].tolist(), abs=1e-4)


def test_a_chat_model_with_long_answers_gets_a_gradient_for_every_word():
    (found,) = explain(prompted(template=TEMPLATE, answers=ANSWERS), [PAIR], method="input_x_gradient")
    assert len(word_scores(found)) == 8 and all(word_scores(found))


def test_a_frozen_model_is_explained_where_gradients_are_off():
    (expected,) = explain(tiny_bert(), [PAIR], tokenizer=word_tokenizer(), method=METHODS[0], budget=16)
    with torch.no_grad():
        frozen = tiny_bert().requires_grad_(False)
        (found,) = explain(frozen, [PAIR], tokenizer=word_tokenizer(), method=METHODS[0], budget=16)
    assert word_scores(found) == approx(word_scores(expected))


@pytest.mark.parametrize("model", [needs_words(), Odds()], ids=["function", "module without embeddings"])
def test_a_model_without_gradients_says_so(model):
    with pytest.raises(ValueError, match="gradients"):
        explain(model, [PAIR], tokenizer=word_tokenizer(), method="integrated_gradients")
