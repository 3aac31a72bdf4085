import json
from functools import cache

import pandas as pd
import pytest
import torch
import transformers
from pytest import approx
from tokenizers.processors import TemplateProcessing

import spanex_dataset
from spanex_metric import Prompted, evaluate, explain, load_results, score
from spanex_metric.models.forward.prompt_tokens import PromptTokens
from spanex_metric.models.prompt import Prompt
from tests.helpers import PAIR, TWO_PROCESSES, files_in, python

SMOL, FLAN, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small", "openai-community/gpt2"
TEMPLATE = "{premise}\nSo {{is}} it true that {hypothesis}?"
ANSWERS = {"entailment": "Yes", "neutral": "It is not certain", "contradiction": "It is false"}
ROWS = spanex_dataset.read("sample")[:3]
LINKED = [{**PAIR, "interactions": [{"premise": "women", "hypothesis": "men"}]}]


@cache
def tokenizer_of(name):
    return transformers.AutoTokenizer.from_pretrained(name)


def tiny(name, **options):
    """A random model with a real tokenizer."""
    torch.manual_seed(0)
    size = {"vocab_size": len(tokenizer_of(name)), "initializer_range": 0.3, **options}
    if name == FLAN:
        config = transformers.T5Config(
            d_model=16, d_ff=16, d_kv=8, num_layers=1, num_heads=2, decoder_start_token_id=0, **size
        )
        return transformers.T5ForConditionalGeneration(config).eval()
    if name == GPT2:
        return transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, **size)).eval()
    config = transformers.LlamaConfig(
        hidden_size=16, intermediate_size=16, num_hidden_layers=2, num_attention_heads=2, **size
    )
    return transformers.LlamaForCausalLM(config).eval()


def prompted(name=SMOL, model=None, **options):
    return Prompted(
        model or tiny(name), **{"template": TEMPLATE, "answers": ANSWERS, **options}, tokenizer=tokenizer_of(name)
    )


@pytest.fixture(scope="module")
def llm_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llm")
    tiny(SMOL).save_pretrained(folder)
    tokenizer_of(SMOL).save_pretrained(folder)
    return folder


@torch.no_grad()
def direct(model, tokenizer, premise, hypothesis, chat=True):
    """Each answer's log-probability, by a call of its own."""
    text, chat = TEMPLATE.format(premise=premise, hypothesis=hypothesis), chat and tokenizer.chat_template
    if chat:
        text = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}], tokenize=False, add_generation_prompt=True
        )
    ids, found = tokenizer(text, add_special_tokens=not chat).input_ids, []
    for answer in ANSWERS.values():
        is_spaced = not chat and not model.config.is_encoder_decoder
        own = tokenizer(" " * is_spaced + answer, add_special_tokens=False).input_ids
        if model.config.is_encoder_decoder:
            logits = model(input_ids=torch.tensor([ids]), labels=torch.tensor([own])).logits[0]
        else:
            logits = model(input_ids=torch.tensor([ids + own])).logits[0, -len(own) - 1 : -1]
        found.append(logits.float().log_softmax(-1)[range(len(own)), own].sum())
    return torch.stack(found)


def assert_as_direct(result, model, tokenizer, stand_in="", chat=True):
    (row,), intact = result.scores.itertuples(), direct(model, tokenizer, *PAIR.values(), chat)
    word = f" {stand_in}".rstrip()
    without = direct(model, tokenizer, f"Two{word} are running", f"Two{word} are walking", chat).softmax(0)
    p = intact.softmax(0)
    assert (row.predicted, row.probability) == (list(ANSWERS)[p.argmax()], approx(float(p.max()), abs=1e-4))
    assert row.aopc_comp == approx(float(p.max() - without[p.argmax()]), abs=1e-4)
    assert result.summary["models"][0]["answer_mass"] == approx(float(intact.exp().sum()), rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", [SMOL, FLAN])
def test_real_models_give_the_probabilities_of_direct_calls(name):
    kind = transformers.AutoModelForCausalLM if name == SMOL else transformers.AutoModelForSeq2SeqLM
    result = score(Prompted(name, TEMPLATE, ANSWERS), LINKED)
    assert_as_direct(result, kind.from_pretrained(name, dtype=torch.float32), tokenizer_of(name))
    assert result.summary["models"][0]["engine"].startswith("packed tree" if name == SMOL else "encoded once")


@pytest.mark.parametrize(("name", "chat"), [(SMOL, None), (SMOL, False), (GPT2, None), (FLAN, None)])
def test_loaded_models_with_and_without_a_chat_template_can_be_masked(name, chat):
    model = tiny(name)
    result = score(prompted(name, model, chat=chat), LINKED, mask_with="thing")
    assert_as_direct(result, model, tokenizer_of(name), "thing", chat is None)


@pytest.mark.parametrize(("name", "special"), [(SMOL, "<|im_end|>"), (GPT2, "<|endoftext|>"), (FLAN, "</s>")])
def test_braces_and_special_tokens_in_a_users_text_stay_text(name, special):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokens = PromptTokens(tokenizer, Prompt(TEMPLATE, ANSWERS), is_causal=name != FLAN)
    plain, found = tokens.batch([("a b", "c"), (f"a {special} b", "{premise}")])
    special_id = tokenizer.convert_tokens_to_ids(special)
    assert found.count(special_id) == plain.count(special_id) and (found[:1], found[-1:]) == (plain[:1], plain[-1:])
    if name != FLAN:  # T5 has no tokens for < and {.
        assert f"a {special} b\nSo {{is}} it true that {{premise}}?" in tokenizer.decode(found)


def test_a_special_stand_in_stays_one_token_and_no_end_token_comes_before_an_answer():
    tokens = PromptTokens(transformers.AutoTokenizer.from_pretrained(FLAN), Prompt(TEMPLATE, ANSWERS), is_causal=False)
    assert (
        tokens.tokenizer.convert_tokens_to_ids("<extra_id_0>")
        in tokens.batch([("a <extra_id_0>", "b")], "<extra_id_0>")[0]
    )
    with_end = transformers.AutoTokenizer.from_pretrained(GPT2)
    end = with_end.eos_token, with_end.eos_token_id
    with_end.backend_tokenizer.post_processor = TemplateProcessing(f"$A {end[0]}", special_tokens=[end])
    assert with_end("a").input_ids[-1] == with_end.eos_token_id
    assert (
        with_end.eos_token_id
        not in PromptTokens(with_end, Prompt(TEMPLATE, ANSWERS), is_causal=True).batch([("a", "b")])[0]
    )


@pytest.mark.slow
def test_two_processes_share_a_prompted_run(tmp_path, llm_folder):
    command = ("evaluate", "--model", llm_folder, "--prompt", "nli", "--data", "sample", "--limit", 2, "--no-report")
    done = python(*TWO_PROCESSES, "-m", "spanex_cli", *command, "--baselines", "none", "--out", tmp_path)
    assert done.status == 0 and "works alone" not in done.err, done.err
    expected = evaluate(llm_folder, "sample", prompt="nli", limit=2, baselines="none").scores
    pd.testing.assert_frame_equal(
        *(each.drop(columns="curve") for each in (load_results(tmp_path).scores, expected)), atol=1e-4
    )


def test_a_long_text_is_read_in_windows_each_with_the_whole_prompt():
    model, sentences = tiny(GPT2, n_positions=64), [f"Cat {number} sleeps." for number in range(40)]
    row = {"premise": sentences, "hypothesis": "dogs bark", "evidence_sentences": [39]}
    found = score(prompted(GPT2, model), [row]).scores.iloc[0]
    alone = direct(model, tokenizer_of(GPT2), sentences[39], "dogs bark").softmax(0)
    assert found.probability - found.aopc_suff == approx(float(alone[list(ANSWERS).index(found.predicted)]), abs=1e-4)
    assert found.windows > 1 and not found.input_truncated


def test_a_long_input_is_cut_in_the_users_text_and_counted():
    model, seen = tiny(GPT2, n_positions=48), []
    model.register_forward_pre_hook(lambda _, __, inputs: seen.extend(inputs["input_ids"].tolist()), with_kwargs=True)
    row = {
        "premise": "cat " * 200 + "end",
        "hypothesis": "dogs bark",
        "interactions": [{"premise": [0, 7]}, {"premise": "end"}],
    }
    result = score(prompted(GPT2, model), [row], mask_with="a very long stand-in", batch_tokens=1, long="truncate")
    texts = [text for text in tokenizer_of(GPT2).batch_decode(seen) if "cat cat" in text]
    assert max(map(len, seen)) == 48 and all("\nSo {is} it true that " in text and "?" in text for text in texts)
    assert (result.summary["counts"]["truncated_instances"], list(result.scores.words)) == (1, [2])
    with pytest.raises(ValueError, match="template alone takes more"):
        score(prompted(GPT2, tiny(GPT2, n_positions=8)), LINKED)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "{premise} {claim}"}, "unknown field '{claim}'"),
        ({"template": "{premise.upper} {hypothesis!r}"}, "unknown field"),
        ({"template": "{hypothesis}"}, "one is missing"),
        ({"template": "{premise} {"}, "stray brace"),
        ({"template": "{text}"}, "has no place for {hypothesis}"),
        ({"answers": {"a": "Yes", "b": "Yes "}}, "'a' and 'b' have the same answer"),
        ({"answers": {"a": "Yes", "b": ""}}, "Give some text"),
        ({"answers": {"a": "it is", "b": "it  is"}}, "have the same tokens"),
        ({"answers": {"a": "Yes", "b": "是"}}, "no tokens for the answer"),
        ({"answers": None}, "needs answers="),
    ],
)
def test_a_bad_prompt_is_refused_before_any_inference(options, message):
    model = tiny(FLAN)
    model.register_forward_pre_hook(lambda *_: pytest.fail("the model ran"))
    with pytest.raises(ValueError, match=message):
        score(prompted(FLAN, model, **options), LINKED)


def test_a_language_model_needs_a_prompt_and_a_classifier_takes_none(llm_folder, bert_folder):
    for model in (llm_folder, (tiny(SMOL), tokenizer_of(SMOL))):
        with pytest.raises(ValueError, match=r"is a language model.*--prompt nli"):
            score(model, LINKED)
    with pytest.raises(ValueError, match="is no language model"):
        score(Prompted(bert_folder), LINKED)
    with pytest.raises(ValueError, match="the data has single texts"):
        score(llm_folder, [{"text": "a", "text_text": "a"}], prompt="fever")


def test_the_command_prompts_the_language_models_and_shows_what_it_asked(tmp_path, spanex, llm_folder, bert_folder):
    (tmp_path / "p.yaml").write_bytes(
        b"\xef\xbb\xbftemplate: |-\r\n  {premise} <b>\r\n  {hypothesis}\r\n"
        b"answers: {entailment: Yes, contradiction: No, neutral: Maybe}\r\n"
    )
    models = ("--model", llm_folder, "--model", bert_folder, "--prompt", tmp_path / "p.yaml")
    done = spanex("evaluate", *models, "--data", "sample", "--limit", 1, "--draws", 1, "--out", tmp_path / "out")
    summary, page = load_results(tmp_path / "out").summary, (tmp_path / "out/report.html").read_text()
    llm, bert = summary["models"]
    assert (llm["prompt"]["template"], llm["prompt"]["answers"]["entailment"]) == ("{premise} <b>\n{hypothesis}", "Yes")
    assert llm["accuracy"] is not None and "prompt" not in bert and summary["synergy"]
    assert "'No' for contradiction" in done.out and "{premise} &lt;b&gt;" in page and "--prompt " in page
    for shown in (done.err, page, json.dumps(summary["notes"])):
        assert "puts only 0.0% of its probability on the answers" in shown


def test_a_note_says_when_one_class_takes_nearly_every_prediction():
    rows = [{**row, "label": label} for row, label in zip(ROWS, ANSWERS, strict=True)]
    notes = score(prompted(), rows).summary["notes"]  # A random model never prefers the longer answers.
    assert "predicts entailment for 100% of the instances" in notes[1]
    assert len(score(prompted(), [{**row, "label": "entailment"} for row in ROWS]).summary["notes"]) == 1


def test_bounds_and_black_box_explainers_work():
    model = prompted(answers={"entailment": "Yes", "neutral": "Maybe", "contradiction": "No"})
    for method in ("occlusion", "synergy"):
        (row,) = explain(model, [PAIR], method=method, budget=32)
        assert row["interactions"] and row["made_by"]["prompt"]["template"] == TEMPLATE
    assert 0 <= score(model, [row], bounds=1).summary["naopc_comp"] <= 1
    with pytest.raises(ValueError, match="no attention weights"):
        explain(model, [PAIR], method="attention")


def test_the_prompt_is_part_of_the_models_identity(tmp_path, llm_folder, caplog, monkeypatch):
    def run(out, prompt):
        caplog.clear()
        evaluate(llm_folder, LINKED, prompt=prompt, out=tmp_path / out, report=False, baselines="none")
        return "Resumed" in caplog.text

    with monkeypatch.context() as patch:
        patch.setattr("spanex_metric.running.job.Job.finish", lambda _: None)  # As if it were killed at the end.
        assert [run("a", "nli"), run("a", "fever"), run("a", "nli")] == [False, False, True]
    assert "earlier-2/summary.json" in files_in(tmp_path / "a")
    with pytest.raises(ValueError, match="cannot be pooled"):
        load_results(tmp_path / "a", tmp_path / "a/earlier-2")


def test_a_language_model_runs_in_its_own_type_and_the_results_say_so(llm_folder):
    model, seen = tiny(SMOL).bfloat16(), set()
    model.lm_head.register_forward_hook(lambda layer, *_: seen.add((id(layer), layer.weight.dtype)))
    assert score(prompted(SMOL, model), LINKED).summary["precision"] == "bf16"
    assert seen == {(id(model.lm_head), torch.bfloat16)}
    by_name = score(Prompted(llm_folder, TEMPLATE, ANSWERS), LINKED, precision="bf16").summary
    assert (by_name["precision"], by_name["models"][0]["precision_error"]) == ("bf16", None)
    assert by_name["models"][0]["answer_mass"] == approx(
        score(prompted(SMOL, model), LINKED).summary["models"][0]["answer_mass"], rel=0.05
    )


def test_a_model_with_a_device_map_runs_as_it_is(llm_folder, tmp_path):
    places = {"model": "cpu", "lm_head": "disk"}
    model = transformers.AutoModelForCausalLM.from_pretrained(llm_folder, device_map=places, offload_folder=tmp_path)
    result = score(prompted(SMOL, model), LINKED)
    assert_as_direct(result, tiny(SMOL), tokenizer_of(SMOL))
    assert result.summary["models"][0]["device"] == "device_map: cpu, disk" and model.lm_head.weight.is_meta
