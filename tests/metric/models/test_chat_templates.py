"""The tokens that are scored are those of the prompt and the answer as one string, at the place where it answers.

The templates are written for these tests, after what the named families' do.
"""

import json
from datetime import datetime

import pandas as pd
import pytest
import torch
import transformers
from pytest import approx
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from spanex_dataset import read
from spanex_metric import MODULE_PATH, Prompted, evaluate, explain, load_results, score
from tests.helpers import PAIR, shaken, tiny_llm, write_rows

LINKED = [{**PAIR, "interactions": [{"premise": "women", "hypothesis": "men"}]}]
TEMPLATE, ANSWERS = "{premise} so {hypothesis}?", {"a": "Yes", "b": "No", "c": "No way"}


def sentencepiece(chat_template=None):
    """It puts a space before a text, and has each answer with and without one."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(prepend_scheme="first"), decoders.Metaspace()
    alphabet = [chr(code) for code in (10, *range(33, 127))]
    trainer = trainers.BpeTrainer(vocab_size=130, special_tokens=["<unk>", "<s>", "</s>"], initial_alphabet=alphabet)
    tokenizer.train_from_iterator(["Yes No way Two women men are"] * 9, trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    names = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, chat_template=chat_template, **names)


def chat(asks, answers, content="m.content", start=""):
    """`asks` is the generation prompt, and `answers` what stands before a finished answer."""
    turn = f"{{% if m.role == 'user' %}}[U]{{% else %}}{answers}{{% endif %}}{{{{ {content} }}}}</s>"
    return f"{start}{{% for m in messages %}}{turn}{{% endfor %}}{{% if add_generation_prompt %}}{asks}{{% endif %}}"


@torch.no_grad()
def direct(model, tokenizer, before):
    """The softmax of the whole strings' log-probabilities. What they share cancels."""
    found = []
    for answer in ANSWERS.values():
        ids = torch.tensor([tokenizer(before + answer, add_special_tokens=False).input_ids])
        found.append(model(input_ids=ids).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None]).sum())
    return torch.stack(found).softmax(0).numpy()


def assert_as_direct(result, model, tokenizer, whole, **fields):
    intact = direct(model, tokenizer, whole.format(**PAIR, **fields))
    without = direct(model, tokenizer, whole.format(premise="Two are running", hypothesis="Two are walking", **fields))
    found = result.scores.iloc[0]
    assert [found.probability, found.aopc_comp] == approx([intact.max(), (intact - without)[intact.argmax()]], abs=1e-4)


def tiny():
    return tiny_llm(vocab_size=130)


QUIET = "{% if enable_thinking is false %}<think></think>{% endif %}"
CHATS = {
    "Zephyr": (chat("[A]\n", "[A]\n"), "[U]%s</s>[A]\n"),
    "Llama 2": (chat("[A]", "[A] ", start="{{ bos_token }}"), "<s>[U]%s</s>[A] "),
    "Qwen3": (chat(f"[A]{QUIET}", "[A]<think></think>"), "[U]%s</s>[A]<think></think>"),
    "R1": (chat("[A]<think>\n", "[A]"), "[U]%s</s>[A]"),
    "gpt-oss": (chat("[A]", "[A]<|channel|>final:"), "[U]%s</s>[A]<|channel|>final:"),
    "Gemma 4": (chat("[A]<|channel>thought<channel|>", "[A]"), "[U]%s</s>[A]<|channel>thought<channel|>"),
    "Llama 3.2": (chat("[A]", "[A]", start="{{ strftime_now('%d %b %Y') }}"), "26 Jul 2024[U]%s</s>[A]"),
    "SmolVLM": (chat("[A]:", "[A]: ", content="m.content[0].text"), "[U]%s</s>[A]: "),
    "Falcon": (chat("[A]", "[A]", content="m.content | replace('?', '!')"), "[U]{premise} so {hypothesis}!</s>[A]"),
}


@pytest.mark.parametrize("family", CHATS)
def test_a_chat_model_is_scored_where_it_answers(family):
    (template, whole), model = CHATS[family], tiny()
    result = score(Prompted(model, TEMPLATE, ANSWERS, tokenizer=sentencepiece(template)), LINKED)
    assert_as_direct(result, model, sentencepiece(), whole.replace("%s", TEMPLATE))
    assert str(datetime.now().year) not in result.summary["models"][0]["prompt"]["chat"]


@pytest.mark.parametrize(
    ("template", "whole"),
    [
        (TEMPLATE, f"<s> {TEMPLATE} "),
        (f"<s>{TEMPLATE}", f"<s>{TEMPLATE} "),
        (f"{TEMPLATE} ", f"<s> {TEMPLATE} "),
        (f"{TEMPLATE}\n", f"<s> {TEMPLATE}\n"),
        ("{premise} so {hypothesis}", "<s> {premise} so {hypothesis} "),
    ],
)
def test_prompt_and_answer_are_one_string_with_one_start_token_wherever_the_prompt_ends(template, whole):
    model, tokenizer = tiny(), sentencepiece()
    assert_as_direct(score(Prompted(model, template, ANSWERS, tokenizer=tokenizer), LINKED), model, tokenizer, whole)


def test_a_model_that_answers_only_after_a_thought_is_given_an_empty_one(caplog):
    class Thinker(transformers.LlamaForCausalLM):
        def forward(self, input_ids, **options):
            output = super().forward(input_ids=input_ids, **options)
            for row, ids in enumerate(input_ids):
                output.logits[row, :, answers] += 20 if "</think>" in tokenizer.decode(ids) else -20
            return output

    tokenizer, model = sentencepiece(CHATS["R1"][0]), Thinker(tiny().config).eval()
    answers = [tokenizer(f"\n{each}").input_ids[3] for each in "YN"]
    result = score(Prompted(model, TEMPLATE, {"a": "Y", "b": "N"}, tokenizer=tokenizer), LINKED)
    assert result.summary["models"][0]["answer_mass"] > 0.99 and "an empty one" in caplog.text


def test_a_template_that_drops_the_text_is_refused():
    with pytest.raises(ValueError, match=r"leaves out the user's text.*chat=False"):
        score(Prompted(tiny(), tokenizer=sentencepiece(chat("[A]", "[A]", content="''"))), LINKED)


def test_a_reply_is_greedy_whatever_the_models_own_config_says():
    def reply(**settings):
        model, said = tiny(), []
        model.generation_config.update(**settings)
        model.register_forward_pre_hook(
            lambda _, __, inputs: said.append(inputs["input_ids"][0, -1].item()), with_kwargs=True
        )
        explain(Prompted(model, TEMPLATE, ANSWERS, tokenizer=sentencepiece()), [PAIR], method="self")
        assert all(getattr(model.generation_config, name) == value for name, value in settings.items())
        return said

    assert reply() == reply(repetition_penalty=9.0, no_repeat_ngram_size=1)


def test_flash_attention_gets_no_prefix_tree():
    from spanex_metric.models.forward.stock_slices import StockSlices

    model = tiny()
    could = StockSlices.can_run(model)
    model.config._attn_implementation = "flash_attention_2"
    assert could and not StockSlices.can_run(model)


def test_the_text_model_of_a_vision_language_checkpoint_is_scored(tmp_path):
    vision = {
        "model_type": "pixtral",
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "head_dim": 4,
    }
    config = transformers.Mistral3Config(
        vision_config=vision, text_config=tiny_llm("mistral", vocab_size=130).config.to_dict(), image_token_index=0
    )
    model = shaken(transformers.Mistral3ForConditionalGeneration(config))
    model.save_pretrained(tmp_path)
    sentencepiece().save_pretrained(tmp_path)
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": CHATS["SmolVLM"][0]}))
    result = score(Prompted(tmp_path, TEMPLATE, ANSWERS), LINKED)
    assert_as_direct(result, model, sentencepiece(), CHATS["SmolVLM"][1] % TEMPLATE)


def judge(model):
    return Prompted(model, "{Question} " + TEMPLATE, ANSWERS, tokenizer=sentencepiece())


@pytest.mark.parametrize("interface", ["score", "evaluate", "module"])
def test_a_further_field_is_filled_in_and_never_perturbed(interface, caplog):
    import evaluate as hf_evaluate

    model, rows = tiny(), [{**LINKED[0], "question": "Who are {they}?"}]
    own = score(judge(model), rows)
    assert_as_direct(own, model, sentencepiece(), "<s> {question} " + TEMPLATE + " ", question="Who are {they}?")
    if interface == "module":
        metric = hf_evaluate.load(MODULE_PATH)
        metric.add_batch(references=rows)
        assert metric.compute(model=judge(model))["aopc_comp"] == approx(own.summary["aopc_comp"])
    elif interface == "evaluate":
        assert evaluate(judge(model), rows).summary["aopc_comp"] == approx(own.summary["aopc_comp"])
    assert "not used" not in caplog.text


def test_rows_that_differ_only_in_a_further_field_stay_apart_in_every_file(tmp_path):
    table, model = (
        pd.DataFrame({"text": "Two women", "text_text": "women", "question": ["Who is it?", "And </s> why?"]}),
        tiny(),
    )
    table.to_csv(tmp_path / "a.csv")
    asked = Prompted(model, "{question} {text}:", ANSWERS, tokenizer=sentencepiece())
    explain(asked, tmp_path / "a.csv", method="input_x_gradient", out=tmp_path / "found.jsonl")
    result = evaluate(asked, tmp_path / "a.csv", explanations=tmp_path / "found.jsonl", out=tmp_path / "out")
    assert result.scores.probability.round(6).nunique() == 2 and not result.summary["counts"]["repeated_instances"]
    assert [row["prompt_fields"]["question"] for row in read(tmp_path / "found.jsonl")] == list(table.question)
    assert load_results(tmp_path / "out").summary == result.summary


def test_crossed_pairs_keep_their_instances_further_field():
    model = tiny()
    rows = [
        {"premise": one, "hypothesis": two, "question": "#", "interactions": [{"premise": one, "hypothesis": two}]}
        for one, two in (("hot", "cold"), ("tall", "short"))
    ]
    plain = Prompted(model, "# " + TEMPLATE, ANSWERS, tokenizer=sentencepiece())
    one, other = (score(each, rows, synergy=True).pairs.crossed.dropna() for each in (judge(model), plain))
    assert len(one) and list(one) == approx(list(other), abs=1e-4)


def test_a_missing_further_field_or_one_that_is_a_text_is_an_error(tmp_path):
    with pytest.raises(ValueError, match=r"row 1, counted from 0.*no field 'Question'"):
        score(judge(tiny()), write_rows(tmp_path / "a.jsonl", [{**LINKED[0], "question": "Who?"}, LINKED[0]]))
    with pytest.raises(ValueError, match=r"would never be perturbed. Write \{hypothesis\}"):
        score(judge(tiny()), [{"premise": "a", "question": "b", "premise_text": "a"}], columns="hypothesis=question")
