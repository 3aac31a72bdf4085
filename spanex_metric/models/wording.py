"""The one string that a language model reads: the prompt, any chat template round it, and then an answer."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import cycle
from unittest.mock import patch

from spanex_common.arguments import Json
from spanex_common.messages import first_line, shown
from spanex_metric.models.prompt import Prompt

Ids = tuple[int, ...]
# A chat template, from the turns and whether a generation prompt follows them. It may raise ValueError.
Render = Callable[[list[Json], bool], str]

TODAY = date(2024, 7, 26)  # For templates that write the date. It is what Llama's say without a clock.
NO_THINKING = {"enable_thinking": False}

_QUESTION, _ANSWER = "Qwfp-question", "Qwfp-answer"
_AWKWARD = f' \n{_QUESTION}\r\n\n\n\tIs  <it> & "that"? \n'
_OPENS_A_THOUGHT = re.compile(r"[<\[](?!/|\|?end)[^<>\[\]]*(think|thought|reason)[^<>\[\]]*[>\]]\s*$", re.IGNORECASE)


class Chat:
    """A chat template, up to the place where the model answers."""

    def __init__(self, render: Render, *, is_causal: bool, closes_a_thought: bool) -> None:
        self._render, self._in_parts = render, _takes_only_parts(render)
        self._head, _, self._asked = self._rendered([_QUESTION], asks=True).partition(_QUESTION)
        self._tail = self._before_an_answer() if is_causal else self._asked
        opener = _OPENS_A_THOUGHT.search(self._asked)
        self.opens_a_thought = bool(opener)
        if opener and closes_a_thought:
            self._tail = f"{self._asked.rstrip()}\n\n{opener[0][0]}/{opener[0][1:].rstrip()}\n\n"
        # Most templates put the text in as it is, or trimmed. Those need not run again for each.
        awkward, trims = self._up_to_the_answer([_AWKWARD]), (str, str.strip)
        self._trim = next((trim for trim in trims if awkward == self._head + trim(_AWKWARD) + self._tail), None)

    def text(self, *turns: str) -> str:
        """The user's and the model's turns, in turn."""
        if self._trim and len(turns) == 1:
            return self._head + self._trim(turns[0]) + self._tail
        return self._up_to_the_answer(turns)

    def _up_to_the_answer(self, turns: Sequence[str]) -> str:
        text = self._rendered(turns, asks=True)
        return text.removesuffix(self._asked) + self._tail if text.endswith(self._asked) else text

    def _rendered(self, turns: Sequence[str], *, asks: bool) -> str:
        return self._render(_messages(turns, in_parts=self._in_parts), asks)

    def _before_an_answer(self) -> str:
        """A generation prompt may end where the model starts to think. A finished turn shows where it answers."""
        with suppress(ValueError):  # The template has no such turn.
            turn = self._rendered([_QUESTION, _ANSWER], asks=False).partition(_QUESTION)[2]
            answered = turn[: turn.index(_ANSWER)]
            if not self._asked.startswith(answered) or _OPENS_A_THOUGHT.search(self._asked[len(answered) :]):
                return answered
        return self._asked


def _messages(turns: Sequence[str], *, in_parts: bool) -> list[Json]:
    messages: list[Json] = []
    for role, text in zip(cycle(("user", "assistant")), turns):
        messages.append({"role": role, "content": [{"type": "text", "text": text}] if in_parts else text})
    return messages


def _takes_only_parts(render: Render) -> bool:
    """Such a template drops a plain string without a word."""
    faults = []
    for in_parts in (False, True):
        try:
            if _QUESTION in render(_messages([_QUESTION], in_parts=in_parts), True):
                return in_parts
            faults.append("leaves out the user's text")
        except ValueError as error:
            faults.append(f"fails ({error})")
    raise ValueError(f"its chat template {faults[0]}. Give chat=False")


def renderer(template: str, special_tokens: Json) -> Render:
    """Runs a chat template as transformers does, but on our day."""
    from transformers.utils import chat_template_utils

    def render(turns: list[Json], asks: bool) -> str:
        options = {"chat_template": template, "add_generation_prompt": asks, **special_tokens, **NO_THINKING}
        try:
            with patch.object(chat_template_utils, "datetime", _StoppedClock):
                (text,), _ = chat_template_utils.render_jinja_template([turns], **options)
        except Exception as error:  # A template is a program, and may raise anything.
            raise ValueError(first_line(error)) from None
        return str(text)

    return render


class _StoppedClock(datetime):
    """A template's `strftime_now` cannot be replaced by an argument."""

    now = staticmethod(lambda: TODAY)  # type: ignore[assignment]


class Wording:
    """`answers` are as they follow the `text`."""

    def __init__(self, prompt: Prompt, render: Render | None, *, is_causal: bool = True) -> None:
        self.prompt, self.chat = prompt, None
        if render and prompt.chat:
            self.chat = Chat(render, is_causal=is_causal, closes_a_thought=prompt.closes_a_thought)
        self._is_spaced = is_causal and not self.chat and not prompt.template[-1].isspace()
        self.answers = [f" {each.removeprefix(' ')}" if self._is_spaced else each for each in prompt.answers.values()]

    def text(self, texts: Sequence[str | None], *further_turns: str) -> str:
        content = self.prompt.filled(texts)
        if self.chat:
            return self.chat.text(content, *further_turns)
        if further_turns:
            return "{} {}\n{}\n".format(content, *further_turns)
        return content.rstrip(" ") if self._is_spaced else content

    def answer_ids(self, encode: Callable[[str], Ids]) -> list[Ids]:
        """As they come out when prompt and answer are one string. So a prompt's last space may go to the answers."""
        text = self.text(["A dog sleeps."] * (2 + len(self.prompt.further_fields)))
        alone, together = encode(text), [encode(text + answer) for answer in self.answers]
        start = min(common_length(alone, each) for each in together)
        return self.distinct([each[start:] for each in together])

    def distinct(self, answer_ids: list[Ids]) -> list[Ids]:
        answers: dict[Ids, str] = {}
        for ids, answer in zip(answer_ids, self.prompt.answers.values(), strict=True):
            if not ids:
                raise ValueError(f"its tokenizer has no tokens for the answer {shown(answer)}. Choose another")
            if answers.setdefault(ids, answer) != answer:
                raise ValueError(
                    f"the answers {shown(answers[ids])} and {shown(answer)} have the same tokens. Change one"
                )
        return answer_ids

    @property
    def record(self) -> Json:
        """Part of the model's identity."""
        prompt, chat = self.prompt, self.chat and self.chat.text(self.prompt.template)
        return {"source": prompt.source, "template": prompt.template, "answers": dict(prompt.answers), "chat": chat}


def without_answer(text: str, ids: Ids, answer: Ids, encode: Callable[[str], Ids]) -> Ids:
    """The prompt's share of the `ids` of its `text` with an answer. If the two fused, it is tokenised by itself."""
    end = len(ids) - len(answer)
    return ids[:end] if ids[end:] == answer else encode(text.rstrip(" "))


def common_length(one: Ids, other: Ids) -> int:
    if one == other:
        return len(one)
    for position, (first, second) in enumerate(zip(one, other, strict=False)):
        if first != second:
            return position
    return min(len(one), len(other))
