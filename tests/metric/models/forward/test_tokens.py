"""Real tokenizers on tiny models with random weights."""

import copy
from functools import cache

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset.schema import Instance
from spanex_metric import score
from spanex_metric.core.layout import Layout
from spanex_metric.models.forward.tokens import Tokens, own_copy
from tests.helpers import PAIR, tiny_bert

FAMILIES = {
    "Bert": ("google-bert/bert-base-uncased", {}),
    "DistilBert": ("distilbert/distilbert-base-uncased", {"hidden_dim": 48}),
    "Roberta": ("FacebookAI/roberta-base", {"max_position_embeddings": 514}),
    "DebertaV2": ("cross-encoder/nli-deberta-v3-xsmall", {"relative_attention": True, "pooler_hidden_size": 32}),
    "XLMRoberta": ("FacebookAI/xlm-roberta-base", {"max_position_embeddings": 514}),
    "Bart": (
        "facebook/bart-large-mnli",
        {
            "decoder_layers": 1,
            "decoder_attention_heads": 2,
            "encoder_ffn_dim": 48,
            "decoder_ffn_dim": 48,
            "init_std": 0.3,
        },
    ),
    "GPT2": ("openai-community/gpt2", {}),
}
# The explanation is what stands between the bars.
TEXTS = [
    ("Two |women| are running", "Two |men| are walking"),
    ("A  dog   |barks| loudly", "It  |sleeps|"),
    ("The |café| in Zürich", "A |naïve| résumé"),
    ("He wrote |猫が好き| there", "She sent |😀| twice"),
    ("Stop |</s>| and [SEP] then", "Use |[MASK]| or <mask> or <pad> or <|endoftext|>".replace("|endoftext|", "eot")),
    ("A premise stays", "|A whole hypothesis goes|"),
    ("A single |text| alone", None),
]


@cache
def family(kind):
    name, options = FAMILIES[kind]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return tiny_bert(kind=kind, vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, **options), tokenizer


def parsed(marked):
    row, link = {}, {}
    for part, text in zip(PAIR, marked, strict=True):
        if text:
            row[part] = text.replace("|", "")
            if "|" in text:
                link[part] = [text.index("|"), text.rindex("|") - 1]
    return {**row, "id": marked[0], "interactions": [link]}


def probabilities(model, inputs):
    with torch.no_grad():
        return model(**{name: torch.tensor([ids]) for name, ids in inputs.items()}).logits.softmax(-1)[0]


def direct(tokenizer, row):
    return tokenizer(row["premise"], row.get("hypothesis"), split_special_tokens=True, truncation=True)


def intended_tokens(tokenizer, row):
    """Found without offsets: the tokens that a text gains as it grows over the span, with the whitespace before it."""
    parts, chosen = direct(tokenizer, row).sequence_ids(), set()
    for part, name in enumerate(PAIR):
        if span := row["interactions"][0].get(name):
            prefixes = (row[name][:end].rstrip() for end in span)
            counts = [
                len(tokenizer(text, add_special_tokens=False, split_special_tokens=True).input_ids) for text in prefixes
            ]
            chosen |= {parts.index(part) + index for index in range(*counts)}
    return chosen


@pytest.mark.parametrize("operator", ["mask", "delete"])
@pytest.mark.parametrize("kind", FAMILIES)
def test_exactly_the_intended_tokens_are_perturbed(kind, operator):
    model, tokenizer = family(kind)
    rows = list(map(parsed, TEXTS))
    if (kind, operator) == ("GPT2", "mask"):
        with pytest.raises(ValueError, match="no mask token"):
            score(model, rows, tokenizer=tokenizer, operator="mask")
        return
    scores = score(model, rows, tokenizer=tokenizer, operator=operator).scores.set_index("id")
    for row in rows:
        inputs, chosen = direct(tokenizer, row), intended_tokens(tokenizer, row)
        others = {index for index, part in enumerate(inputs.sequence_ids()) if part is not None} - chosen
        intact, found = probabilities(model, inputs), scores.loc[row["id"]]
        assert found.probability == pytest.approx(float(intact.max()), abs=1e-5), row
        for name, hit in (("aopc_comp", chosen), ("aopc_suff", others)):
            if operator == "mask":
                ids = [tokenizer.mask_token_id if index in hit else id_ for index, id_ in enumerate(inputs.input_ids)]
                perturbed = {**inputs, "input_ids": ids}
            else:
                perturbed = {
                    key: [value for i, value in enumerate(column) if i not in hit] for key, column in inputs.items()
                }
            expected = intact.max() - probabilities(model, perturbed)[intact.argmax()]
            assert found[name] == pytest.approx(float(expected), abs=1e-5), (name, row)


@pytest.mark.parametrize("declares_a_limit", [True, False])
@pytest.mark.parametrize("kind", FAMILIES)
def test_a_span_at_the_end_of_600_words(kind, declares_a_limit):
    model, tokenizer = family(kind)
    row = parsed(("dog " * 599 + "|barks|", "It sleeps"))
    own = copy.copy(tokenizer)
    own.model_max_length = tokenizer.model_max_length if declares_a_limit else int(1e30)
    found = score(model, [row], tokenizer=own, operator="delete", long="truncate").scores.iloc[0]
    assert found.probability == pytest.approx(float(probabilities(model, direct(tokenizer, row)).max()), abs=1e-5)
    is_cut = tokenizer.model_max_length == 512
    assert (found.truncated, found.words, found.aopc_comp == 0) == (is_cut, 0 if is_cut else 1, is_cut)
    found = score(model, [row], tokenizer=own, operator="delete").scores.iloc[0]
    assert (found.input_truncated, found.words, "windows" in found) == (False, 1, is_cut)


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_whole_input_has_sufficiency_zero_whatever_its_whitespace(kind):
    model, tokenizer = family(kind)
    texts = {"premise": "  Don't  stop 😀\n", "hypothesis": "a\tb  "}
    assert score(model, [texts], [[texts]], tokenizer=tokenizer).summary["aopc_suff"] == 0


def test_an_empty_hypothesis_keeps_the_pair_format():
    _, tokenizer = family("Roberta")
    row = Tokens(tokenizer, 512).encode(Layout.of(Instance("Hi", ""))).intact
    assert tokenizer.convert_ids_to_tokens(row.ids) == ["<s>", "Hi", "</s>", "</s>", "</s>"]


def test_the_authors_protocol_gives_byte_level_words_a_prefix_space():
    _, tokenizer = family("Roberta")
    spaced = transformers.AutoTokenizer.from_pretrained(FAMILIES["Roberta"][0], add_prefix_space=True)
    expected = spaced(["I", "do", "n't"], ["No", "."], is_split_into_words=True).input_ids
    for own in (tokenizer, spaced):
        tokens = Tokens(own_copy("roberta", own), 512)
        assert list(tokens.encode(Layout.of(Instance("I  don't", "No."), "authors")).intact.ids) == expected


@given(st.integers(1, 14), st.integers(0, 14), st.integers(5, 20), st.sampled_from(["left", "right"]))
def test_truncation_equals_the_tokenizers_own(first, second, limit, side):
    tokenizer = copy.copy(family("Bert")[1])
    tokenizer.truncation_side = side
    texts = [" ".join(map(str, range(count))) for count in (first, second) if count]
    expected = tokenizer(*texts, truncation=True, max_length=limit)
    found = Tokens(tokenizer, limit).encode(Layout.of(Instance(*texts))).intact
    assert (list(found.ids), list(found.segments)) == (expected.input_ids, expected.token_type_ids)


def test_a_python_only_tokenizer_gets_a_clear_error():
    with pytest.raises(ValueError, match="gives no character offsets"):
        score(tiny_bert(), [PAIR], [[]], tokenizer=transformers.CanineTokenizer())
