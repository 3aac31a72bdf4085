"""How each kind of server is asked for the log-probabilities of the answers."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import pairwise, product
from typing import TypeVar
from urllib.parse import urlencode

from spanex_common.arguments import Json
from spanex_common.messages import shown
from spanex_dataset.segmentation import Words
from spanex_metric.models.prompt import Prompt, Texts
from spanex_metric.models.served.connection import Connection
from spanex_metric.models.wording import NO_THINKING, TODAY, Ids, Render, Wording, renderer, without_answer

_TOP = 20  # The most that OpenAI and Ollama give.
_BIAS = 100.0  # It lifts the answers over all other tokens.
_PLAIN_SAMPLING = {"backend_sampling": False, "mirostat": 0}  # Whatever the server was started with.
# What llama.cpp gives a model that has no chat template.
_NO_TEMPLATE = "{%- for message in messages -%}\n  {{- '<|im_start|>' + message.role + '\n' + message.content + "
_DATES = ("%d %b %Y", "%Y-%m-%d", "%d %B %Y", "%B %d, %Y")
_UNEVENNESS = 1.25  # A word's share of a text's tokens is guessed from its length.

_KNOWN_SPECIAL = re.compile(r"<[|｜][^<>\s]+>|<[^<>\s]+\|>|</?(?:s|bos|eos|\w+_of_\w+)>|\[/?(?:INST|SYSTEM_PROMPT)\]")
_MAY_BE_SPECIAL = re.compile(r"<[^<>\s]*\w[^<>\s]*>|\[/?\w{3,}\]")
# Some vocabularies have these as plain tokens.
_HTML = re.compile(
    r"</?([abiup]|br|em|h[1-6]|[ou]l|li|t[dhr]|div|span|su[bp]|code|strong|table|thead|tbody|body|html)>"
)

Token = TypeVar("Token")


class OpenAi:
    """It has no tokenizer that we can ask, so a prompt's "tokens" are its bytes."""

    name, workers, limit = "OpenAI-compatible", 8, sys.maxsize

    def __init__(self, connection: Connection, model: str, prompt: Prompt) -> None:
        self.connection, self._model, self._is_chat = connection, model, prompt.chat
        self.wording = Wording(prompt, None, is_causal=not prompt.chat)
        self.answers = [tuple(f"{answer}\0".encode()) for answer in self.wording.answers]  # None begins another.

    def batch(self, rows: Sequence[Texts], stand_in: str | None = None) -> list[Ids]:
        return [tuple(self.wording.text(row).encode()) for row in rows]

    def sizes(self, words: Words) -> list[float]:
        return [end - start for start, end in pairwise([0, *words.ends])]

    def decode(self, ids: Ids) -> str:
        return bytes(ids).decode()

    def special_token_in(self, text: str) -> str | None:
        return next(iter(_KNOWN_SPECIAL.findall(text)), None)

    def log_probabilities(self, ids: Ids, *, are_absolute: bool) -> list[float]:
        body = {"model": self._model, "max_tokens": 1, "temperature": 1}
        if self._is_chat:
            body |= {
                "messages": [{"role": "user", "content": self.decode(ids)}],
                "logprobs": True,
                "top_logprobs": _TOP,
            }
            logs = self.connection.ask(f"{self.connection.api}/chat/completions", body)["choices"][0]["logprobs"]
            top = {each["token"]: each["logprob"] for each in reversed(logs["content"][0]["top_logprobs"])}
        else:
            body |= {"prompt": self.decode(ids), "logprobs": _TOP}
            top = self.connection.ask(f"{self.connection.api}/completions", body)["choices"][0]["logprobs"][
                "top_logprobs"
            ][0]
        answers = self.wording.answers
        tokens = [f" {answer}" for answer in answers] if top.keys().isdisjoint(answers) else answers
        why = (
            f"gives only its {len(top)} likeliest first tokens, here {shown(list(top))}. Choose answers of one "
            "token that are always among those, or serve the model with llama.cpp or vLLM, which give any token's"
        )
        return [_given(top, token, answer, why) for token, answer in zip(tokens, answers, strict=True)]


class _ByIds:
    """It lends us its chat template and its tokenizer, and takes token ids. So the tokens are as in this process."""

    _why_left_out: str

    def __init__(self, connection: Connection, model: str, prompt: Prompt, limit: int, workers: int) -> None:
        self.connection, self._model, self.workers = connection, model, workers
        self._is_one_token = cache(lambda text: len(self._encode(text)) <= len(self._encode("a")))
        self.wording = Wording(prompt, self._renderer())
        self.answers = self.wording.answer_ids(self._encode)
        self.limit = limit - max(map(len, self.answers)) - 1
        whole = self._encode("a", with_start=not self.wording.chat)
        self._start = whole[: whole.index(self._encode("a")[0])]
        self._following: dict[Ids, set[int]] = defaultdict(set)  # From each beginning of an answer.
        for answer in self.answers:
            for place, token in enumerate(answer):
                self._following[answer[:place]].add(token)

    def batch(self, rows: Sequence[Texts], stand_in: str | None = None) -> list[Ids]:
        return self.connection.each(lambda row: self._ids(self.wording.text(row)), rows, min(self.workers, 4))

    def sizes(self, words: Words) -> list[float]:
        per_character = _UNEVENNESS * len(self._encode(words.text)) / max(1, len(words.text))
        return [per_character * (end - start) for start, end in pairwise([0, *words.ends])]

    def special_token_in(self, text: str) -> str | None:
        candidates = (each for each in _MAY_BE_SPECIAL.findall(text) if not _HTML.fullmatch(each))
        return next(filter(self._is_one_token, candidates), None)

    def log_probabilities(self, ids: Ids, *, are_absolute: bool) -> list[float]:
        are_absolute = are_absolute or len(self._following) > 1
        after = {lead: self._next(ids + lead, wanted, are_absolute) for lead, wanted in self._following.items()}
        found = []
        for answer, text in zip(self.answers, self.wording.answers, strict=True):
            logs = [
                _given(after[answer[:place]], token, text, self._why_left_out) for place, token in enumerate(answer)
            ]
            found.append(sum(logs))
        return found

    def _ask(self, path: str, **body: object) -> Json:
        return dict(self.connection.ask(f"{self.connection.root}/{path}", {"model": self._model, **body}))

    def _ids(self, text: str) -> Ids:
        ids = without_answer(text, self._encode(text + self.wording.answers[0]), self.answers[0], self._encode)
        return ids if ids[: len(self._start)] == self._start else self._start + ids

    def _renderer(self) -> Render | None:
        raise NotImplementedError

    def _encode(self, text: str, *, with_start: bool = False) -> Ids:
        raise NotImplementedError

    def _next(self, ids: Ids, wanted: Collection[int], are_absolute: bool) -> Mapping[int, float]:
        raise NotImplementedError


class LlamaCpp(_ByIds):
    name = "llama.cpp"
    _why_left_out = "must give post_sampling_probs for biased tokens. Update it, or choose answers of whole characters"

    def __init__(self, connection: Connection, model: str, prompt: Prompt) -> None:
        own = self._properties = connection.ask(f"{connection.root}/props?{urlencode({'model': model})}")
        super().__init__(connection, model, prompt, own["default_generation_settings"]["n_ctx"], own["total_slots"])

    def decode(self, ids: Ids) -> str:
        return str(self._ask("detokenize", tokens=ids)["content"])

    def _renderer(self) -> Render | None:
        """The server's own rendering cannot end with a finished turn."""
        template = self._properties["chat_template"]
        tokens = {name: self._properties.get(name, "") for name in ("bos_token", "eos_token")}
        return None if template.startswith(_NO_TEMPLATE) else renderer(template, tokens)

    def _encode(self, text: str, *, with_start: bool = False) -> Ids:
        return tuple(self._ask("tokenize", content=text, add_special=with_start)["tokens"])

    def _next(self, ids: Ids, wanted: Collection[int], are_absolute: bool) -> Mapping[int, float]:
        """An equal bias keeps the tokens' ratios. One token of the plain top then gives the scale."""
        top = self._top(ids, n_probs=_TOP, temperature=0) if are_absolute else {}
        if top.keys() >= {*wanted}:
            return top
        anchor = list(top)[:1]
        lifted = [[token, _BIAS] for token in {*wanted, *anchor}]
        found = self._top(ids, n_probs=len(lifted), logit_bias=lifted, post_sampling_probs=True, samplers=[])
        shift = top[anchor[0]] - found[anchor[0]] if anchor else 0
        return {token: log + shift for token, log in found.items()}

    def _top(self, ids: Ids, **options: object) -> dict[int, float]:
        """The server picks the slot. It clears idle ones, and restores their caches only for a slot that it picked."""
        answer = self._ask(
            "completion",
            prompt=ids,
            n_predict=1,
            cache_prompt=True,
            **_PLAIN_SAMPLING,
            response_fields=["completion_probabilities"],
            **options,
        )
        (first,) = answer.get("completion_probabilities") or [{}]
        lifted = {each["id"]: math.log(each["prob"]) for each in first.get("top_probs", ()) if each["prob"]}
        return lifted or {each["id"]: each["logprob"] for each in first.get("top_logprobs", ())}


class Vllm(_ByIds):
    name = "vLLM"
    _why_left_out = "must take logprob_token_ids. Update it"

    def decode(self, ids: Ids) -> str:
        return str(self._ask("detokenize", tokens=ids)["prompt"])

    def _renderer(self) -> Render:
        def render(turns: list[Json], asks: bool) -> str:
            found = self._ask("tokenize", messages=turns, add_generation_prompt=asks, chat_template_kwargs=NO_THINKING)
            return _on_our_day(self.decode(found["tokens"]))

        return render

    def _encode(self, text: str, *, with_start: bool = False) -> Ids:
        return tuple(self._ask("tokenize", prompt=text, add_special_tokens=with_start)["tokens"])

    def _next(self, ids: Ids, wanted: Collection[int], are_absolute: bool) -> Mapping[int, float]:
        """Unlike `echo` and `prompt_logprobs`, this keeps its prefix cache."""
        options = {"logprobs": _TOP, "logprob_token_ids": sorted(wanted), "return_tokens_as_token_ids": True}
        answer = self._ask("v1/completions", prompt=ids, max_tokens=1, temperature=0, **options)
        top = answer["choices"][0]["logprobs"]["top_logprobs"][0]
        return {int(token.removeprefix("token_id:")): log for token, log in top.items()}


Dialect = OpenAi | LlamaCpp | Vllm


def dialect_of(connection: Connection, card: Json, prompt: Prompt) -> Dialect:
    """`card` is the model's entry in the server's list."""
    if card.get("owned_by") == "vllm":
        return Vllm(connection, card["id"], prompt, card["max_model_len"], workers=32)
    if card.get("owned_by") == "llamacpp":
        return LlamaCpp(connection, card["id"], prompt)
    return OpenAi(connection, card["id"], prompt)


def _given(logs: Mapping[Token, float], token: Token, answer: str, why: str) -> float:
    if logs.get(token, -math.inf) <= -9999:  # What OpenAI and vLLM write where they have no number.
        raise ValueError(f"The server leaves out the answer {shown(answer.strip())}. It {why}.")
    return logs[token]


def _on_our_day(text: str) -> str:
    """The server's clock cannot be set, and it may be in another time zone."""
    for days, form in product((-1, 0, 1), _DATES):
        text = text.replace((date.today() + timedelta(days)).strftime(form), TODAY.strftime(form))
    return text
