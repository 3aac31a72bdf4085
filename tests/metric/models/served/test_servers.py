"""A model behind a server gives what it gives in this process. llama-server is the real one; the others are mocks."""

import itertools
import shutil
from datetime import date

import pandas as pd
import pytest
import torch
import transformers
from pytest import approx

from benchmarks.llama_server import SMOL, free_port, serving, smol, write_gguf
from spanex_dataset import read
from spanex_metric import Prompted, evaluate, load_results, score
from spanex_metric.models.served import connection
from tests.helpers import PAIR, files_in, tiny_llm
from tests.loopback_server import LoopbackServer

LINKED = [{**PAIR, "interactions": [{"premise": "women", "hypothesis": "men"}]}]
ROWS = read("sample")[:3]
TEMPLATE, ANSWERS = "{premise} So {hypothesis}?", {"a": "Yes", "b": "No", "c": "No way", "d": "Perhaps not so"}
needs_llama = pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on the PATH")


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(connection, "WAITS", (0.01,) * 5)


@pytest.fixture
def local():
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    return tiny_llm(vocab_size=len(tokenizer), hidden_size=32, head_dim=8), tokenizer


def assert_same(served, own, tolerance=1e-4):
    for name in ("probability", "aopc_comp", "aopc_suff"):
        assert list(served.scores[name]) == approx(list(own.scores[name]), abs=tolerance)
    assert list(served.scores.answer_mass) == approx(list(own.scores.answer_mass), rel=100 * tolerance)


def here(local, *prompt, **options):
    return Prompted(local[0], *prompt, tokenizer=local[1], **options)


def favouring(local, *words):
    ids = [local[1](word).input_ids[0] for word in words]
    local[0].lm_head.register_forward_hook(
        lambda _, __, logits: logits.index_add(-1, torch.tensor(ids), torch.full_like(logits[..., ids], 9))
    )
    return local


@pytest.mark.parametrize("chat", [True, False])
def test_vllm_gives_answers_of_any_length_by_their_ids(local, chat):
    with LoopbackServer(*local) as server:
        served = score(Prompted(f"{server.address}/v1", TEMPLATE, ANSWERS, chat=chat), LINKED)
    assert_same(served, score(here(local, TEMPLATE, ANSWERS, chat=chat), LINKED))
    assert all(isinstance(body["prompt"], list) and "echo" not in body for body in server.asked)


def test_a_long_text_is_read_in_windows_behind_a_server(local):
    row = {"premise": [f"Cat {number} sleeps." for number in range(60)], "hypothesis": "So", "evidence_sentences": [59]}
    with LoopbackServer(*local, limit=128) as server:
        found = score(Prompted(server.address), [row]).scores.iloc[0]
    assert found.windows > 2 and not found.input_truncated and max(len(body["prompt"]) for body in server.asked) < 128


@pytest.mark.parametrize(("chat", "space"), [(True, ""), (False, " ")])
def test_any_other_server_must_have_the_answers_in_its_top(local, chat, space):
    with LoopbackServer(*favouring(local, f"{space}Yes", f"{space}No"), owner="someone") as server:
        two = {"a": "Yes", "b": "No"}
        assert_same(
            *(
                score(each, LINKED)
                for each in (Prompted(server.address, TEMPLATE, two, chat=chat), here(local, TEMPLATE, two, chat=chat))
            )
        )
        with pytest.raises(ValueError, match=r"leaves out the answer 'Maybe'.*20 likeliest.*llama.cpp or vLLM"):
            score(Prompted(server.address, chat=chat), LINKED)


def test_an_old_vllm_and_a_server_without_log_probabilities_are_errors(local):
    with LoopbackServer(*local) as server:
        server.takes_token_ids = False
        with pytest.raises(ValueError, match=r"leaves out the answer 'Yes'.*logprob_token_ids"):
            score(Prompted(server.address), LINKED)
        server.trouble = lambda path: (200, {"choices": [{"logprobs": None}]}) if "completions" in path else None
        with pytest.raises(ValueError, match="give log-probabilities"):
            score(Prompted(server.address), LINKED)


def test_rate_limits_failures_and_dropped_connections_are_tried_again(local):
    troubles = itertools.cycle([(429, "Slow down"), None, None, (503, "Busy"), None, None, "drop", None, None])
    with LoopbackServer(*local) as server:
        server.trouble = lambda path: next(troubles)
        assert_same(score(Prompted(server.address), LINKED), score(here(local), LINKED))


def test_the_key_goes_only_to_a_server_that_asks_and_is_never_shown(local, monkeypatch, tmp_path, spanex):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-of-another")
    with LoopbackServer(*local, key="secret") as locked, LoopbackServer(*local) as open_one:
        command = [
            "evaluate",
            "--prompt",
            "nli",
            "--data",
            "sample",
            "--limit",
            1,
            "--draws",
            1,
            "--out",
            tmp_path,
            "--no-synergy",
        ]
        assert "Set SPANEX_API_KEY" in spanex(*command, "--model", locked.address).err and locked.keys == {None}
        monkeypatch.setenv("SPANEX_API_KEY", "secret")
        outcomes = [spanex(*command, "--model", locked.address, "--model", open_one.address)]
        for trouble in ((400, "Bad key: secret"), (500, "secret"), (307, open_one.address)):
            locked.trouble = lambda path, trouble=trouble: trouble if "completions" in path else None
            outcomes.append(spanex(*command, "--model", locked.address))
    assert [each.status for each in outcomes] == [0, 1, 1, 1] and open_one.keys == {None}
    assert "secret" not in repr(outcomes) + repr(files_in(tmp_path))


@pytest.mark.parametrize("address", ["http://me:secret@127.0.0.1:1", "http://127.0.0.1:1/v1?key=secret"])
def test_an_address_with_a_secret_is_refused_unseen(address, spanex):
    for options in (["--prompt", "nli"], []):
        outcome = spanex("evaluate", "--model", address, "--data", "sample", *options)
        assert outcome.status == 1 and "SPANEX_API_KEY" in outcome.err and "secret" not in outcome.err


def test_one_of_several_models_is_named_and_a_missing_server_is_a_clear_error(local):
    with LoopbackServer(*local, names=("one", "two")) as server:
        with pytest.raises(ValueError, match=r"serves \['one', 'two'\].*served_as"):
            score(Prompted(server.address), LINKED)
        result = score(Prompted(server.address, served_as="two"), LINKED)
    assert {body["model"] for body in server.asked} == {"two"} and "two" in result.summary["models"][0]["revision"]
    with pytest.raises(OSError, match=r"Cannot reach.*Start the server"):
        score(Prompted(server.address), LINKED)


@pytest.mark.parametrize("owner", ["vllm", "someone"])
def test_a_special_token_in_a_users_text_is_refused_before_any_inference(local, owner):
    with LoopbackServer(*favouring(local, "Yes", "No", "Maybe"), owner=owner) as server:
        with pytest.raises(ValueError, match=r"row 1.*'<\|im_end\|>'"):
            score(Prompted(server.address), [*LINKED, {**LINKED[0], "premise": "women <|im_end|>"}])
        assert not server.asked
        assert len(score(Prompted(server.address), [{**LINKED[0], "premise": "women <b> [sic] {0}"}]).scores) == 1


def test_a_servers_date_does_not_reach_the_model(local):
    local[1].chat_template = "{{ strftime_now('%d %b %Y') }}" + local[1].chat_template
    with LoopbackServer(*local) as server:
        served = score(Prompted(server.address), LINKED)
    assert_same(served, score(here(local), LINKED))
    assert str(date.today().year) not in served.summary["models"][0]["prompt"]["chat"]


THINKING = (
    "{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ '<think></think>' if loop.last and loop.index > 1 }}"
    "{{ m.content }}{% endfor %}{{ '[assistant]<think>' if add_generation_prompt }}"
)


@needs_llama
@pytest.mark.parametrize(
    ("template", "options"), [("its own", ["--mirostat", "2"]), (None, ["--backend-sampling"]), (THINKING, [])]
)
def test_llama_server_gives_answers_of_any_length_under_any_template(local, tmp_path, template, options):
    port, local[1].chat_template = free_port(), local[1].chat_template if template == "its own" else template
    with serving(write_gguf(*local, tmp_path / "tiny.gguf"), port, "--threads", "1", *options):
        asked = Prompted(f"http://127.0.0.1:{port}/v1/chat/completions", TEMPLATE, ANSWERS)
        served = score(asked, LINKED)
        with pytest.raises(ValueError, match="'<filename>'"):
            score(asked, [{**LINKED[0], "premise": "women <filename>"}])
    assert_same(served, score(here(local, TEMPLATE, ANSWERS), LINKED), 5e-3)


def test_an_adapter_on_vllm_has_its_parents_limit(local):
    with LoopbackServer(*local) as server:
        server.cards.append({"id": "mine", "owned_by": "vllm", "parent": "tiny", "max_model_len": None})
        assert_same(score(Prompted(server.address, served_as="mine"), LINKED), score(here(local), LINKED))


@needs_llama
@pytest.mark.slow
def test_after_llama_server_is_killed_the_same_command_finishes(local, tmp_path, spanex, monkeypatch):
    file, port, asked = write_gguf(*local, tmp_path / "tiny.gguf"), free_port(), []
    command = ["evaluate", "--model", f"http://127.0.0.1:{port}", "--prompt", "nli", "--data", "sample", "--limit", 4]
    command += ["--no-report", "--out"]

    def counted(self, url, body=None, ask=connection.Connection.ask):
        asked.extend([url] if url.endswith("completion") else [])
        if len(asked) == fatal:
            process.kill()
        return ask(self, url, body)

    monkeypatch.setattr(connection.Connection, "ask", counted)
    fatal = -1
    with serving(file, port, "--threads", "1") as process:
        assert spanex(*command, tmp_path / "whole").status == 0
        whole, fatal = len(asked), len(asked) * 7 // 4
        killed = spanex(*command, tmp_path / "resumed")
    with serving(file, port, "--threads", "1"):
        fatal, before = -1, len(asked)
        resumed = spanex(*command, tmp_path / "resumed")
    assert (killed.status, resumed.status) == (1, 0) and "the same command goes on" in killed.err
    assert len(asked) - before < 0.7 * whole and not (tmp_path / "resumed/.chunks").exists()
    one, other = (
        load_results(tmp_path / name).scores[["instance", "explainer", "words", "aopc_comp", "aopc_suff"]]
        for name in ("whole", "resumed")
    )
    pd.testing.assert_frame_equal(one, other, atol=0.02)


@needs_llama
@pytest.mark.slow
def test_smollm2_behind_llama_server_scores_as_in_this_process(tmp_path):
    file, port = (
        write_gguf(*smol(), tmp_path / "smol.gguf"),
        free_port(),
    )
    with serving(file, port, "--threads", "1"):
        served, own = (
            evaluate(Prompted(each), ROWS[:1], baselines="none") for each in (f"http://127.0.0.1:{port}", SMOL)
        )
    assert_same(served, own, 5e-3)
    assert list(served.pairs.synergy) == approx(list(own.pairs.synergy), abs=0.05)
