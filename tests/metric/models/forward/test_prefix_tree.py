import random

import peft
import pytest
import torch

from spanex_metric.models.forward.engines import prompt_engines
from spanex_metric.models.forward.packed_slices import FAMILIES
from spanex_metric.models.forward.prefix_tree import Tree
from spanex_metric.models.forward.stock_slices import TESTED_KINDS
from spanex_metric.models.forward.token_rows import TokenRow
from tests.helpers import answers_one_by_one, engines_named, random_rows, tiny_llm

ANSWERS = [(5,), (5, 6, 7), (4, 3), (9,)]
ENGINES = [("prefix tree", kind) for kind in TESTED_KINDS] + [("packed tree", each.lower()) for each in FAMILIES]


@pytest.mark.parametrize(("engine", "kind"), ENGINES)
@torch.no_grad()
def test_a_tree_in_slices_of_any_size_gives_each_answer_its_own_probability(engine, kind):
    generator, model = random.Random(0), tiny_llm(kind)
    for budget, count, longest in ((1, 3, 4), (7, 6, 30), (250, 8, 110)):
        rows = random_rows(generator, count, longest)
        expected = answers_one_by_one(model, rows, ANSWERS)
        for runner in engines_named(engine, prompt_engines(model, ANSWERS, budget)):
            torch.testing.assert_close(runner.logits(rows), expected, atol=1e-4, rtol=0)


def test_each_beginning_is_one_node():
    prompts = [row.ids for row in random_rows(random.Random(1), 40, 12)]
    texts = [prompt + answer[:-1] for prompt in prompts for answer in ANSWERS]
    beginnings = {text[: length + 1] for text in texts for length in range(len(text))}
    assert len(Tree.of(prompts, ANSWERS).tokens) == len(beginnings)


@torch.no_grad()
def test_no_more_than_one_prompt_is_held_and_a_slice_that_does_not_fit_is_halved(caplog):
    model, rows, held, shares = tiny_llm(), random_rows(random.Random(2), 30, 20), [], []
    tree = engines_named("prefix tree", prompt_engines(model, ANSWERS, 40))[0]
    run_slice = tree.run_slice

    def cramped(part):
        held.extend(keys.shape[2] for keys, _ in part.held)
        output = run_slice(part)
        if part.held and len(part.tokens) > 10:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return output

    tree.run_slice = cramped
    torch.testing.assert_close(tree.logits(rows, shares.append), answers_one_by_one(model, rows, ANSWERS))
    assert (tree.budget, sum(shares)) == (10, pytest.approx(1)) and "Out of memory" in caplog.text
    assert 10 < max(held) <= 21


@torch.no_grad()
def test_a_prompt_that_just_fills_a_sliding_window_is_run_and_a_longer_one_is_not():
    model, rows = tiny_llm("mistral", sliding_window=12), [TokenRow.of(tuple(range(3, 13)), None)]
    tree = engines_named("prefix tree", prompt_engines(model, ANSWERS, None))[0]
    torch.testing.assert_close(tree.logits(rows), answers_one_by_one(model, rows, ANSWERS))
    with pytest.raises(ValueError, match="longer than the window"):
        tree.logits([TokenRow.of(tuple(range(3, 14)), None)])


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("mamba", {}),
        ("gemma3_text", {"use_bidirectional_attention": True}),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}),
        ("gpt_neo", {"attention_types": [[["global", "local"], 1]], "num_layers": 2}),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
    ],
)
def test_a_model_whose_tokens_meet_in_other_ways_gets_no_tree(kind, options):
    assert prompt_engines(tiny_llm(kind, **options), ANSWERS, None)[0].name == "equal lengths"


def test_rough_weights_get_a_tree_only_if_their_kind_is_tested_and_unhooked():
    models = [tiny_llm("llama"), tiny_llm("llama"), tiny_llm("granite")]
    models[1].lm_head.register_forward_hook(lambda *_: None)
    firsts = [prompt_engines(model.bfloat16(), ANSWERS, None)[0].name for model in models]
    assert firsts == ["prefix tree", "equal lengths", "equal lengths"]


@pytest.mark.parametrize(
    ("options", "engine"), [({}, "prefix tree"), ({"alora_invocation_tokens": [5, 6]}, "equal lengths")]
)
def test_an_adapter_that_searches_its_input_gets_no_tree(options, engine):
    if not all(hasattr(peft.LoraConfig, name) for name in options):
        pytest.skip("this peft has no such adapter")
    model = peft.get_peft_model(tiny_llm(), peft.LoraConfig(task_type="CAUSAL_LM", **options))
    assert prompt_engines(model, ANSWERS, None)[0].name == engine
