"""A prompt: the template that asks a language model, and the answer that stands for each class."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Formatter
from typing import TYPE_CHECKING

from spanex_common.arguments import Json, PathLike
from spanex_common.messages import first_line, located, shown
from spanex_dataset.names import column_name
from spanex_dataset.reading import TEXT_FIELDS, read_text
from spanex_dataset.schema import Instance, PromptFields
from spanex_metric.models.addresses import is_server

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

# The question comes first, as what all prompts start with is run only once.
BUILT_IN: dict[str, Json] = {
    "nli": {
        "template": "Does the hypothesis follow from the premise? Answer Yes, No or Maybe.\n"
        "Premise: {premise}\nHypothesis: {hypothesis}\nAnswer:",
        "answers": {"entailment": "Yes", "neutral": "Maybe", "contradiction": "No"},
    },
    "fever": {
        "template": "Is the claim true according to the evidence? Answer Yes, No or Maybe.\n"
        "Evidence: {premise}\nClaim: {hypothesis}\nAnswer:",
        "answers": {"supports": "Yes", "not enough info": "Maybe", "refutes": "No"},
    },
}
_FIELD_SETS = ({"premise", "hypothesis"}, {"text"}, {"premise"})
_PERTURBED = {"premise", "hypothesis", "text"}

Texts = tuple[str | None, ...]  # The first text, the second, and then those of a prompt's further fields.


@dataclass(frozen=True)
class Prompt:
    template: str
    answers: Mapping[str, str]
    chat: bool = True
    source: str | None = None  # What `--prompt` would be.
    closes_a_thought: bool = False  # With an empty one, where the chat template opens one.

    def __post_init__(self) -> None:
        if not (isinstance(self.template, str) and isinstance(self.chat, bool)):
            raise ValueError("the template must be text, and chat true or false")
        _check_fields(self.template)
        _check_answers(self.answers)

    @property
    def text_count(self) -> int:
        return len(_fields(self.template) & _PERTURBED)

    @cached_property
    def further_fields(self) -> list[str]:
        """The other fields of a row that it names. They are never perturbed."""
        return sorted(_fields(self.template) - _PERTURBED)

    def further_texts(self, given: PromptFields) -> tuple[str, ...]:
        return tuple(dict(given).get(column_name(name), "") for name in self.further_fields)

    def check_instance(self, instance: Instance) -> None:
        for name in self.further_fields:
            if column_name(name) not in dict(instance.prompt_fields):
                raise ValueError(
                    f"it has no field {shown(name)}, which the prompt names. Add it, or correct the template. "
                    "A source that was read before the prompt was known has lost it: give the rows as they are."
                )

    def filled(self, texts: Sequence[str | None]) -> str:
        first, second, *further = texts
        fields = dict(zip(self.further_fields, further, strict=True))
        return self.template.format(premise=first, text=first, hypothesis=second, **fields)


class Prompted:
    """A causal or sequence-to-sequence language model as a classifier. It goes wherever a model does.

    A class's logit is the summed log-probability of its answer's tokens after the prompt.

    Args:
        model: A Hub id, a folder, a loaded model, a text-generation pipeline, or a server's address.
        template: Text with {premise} and {hypothesis}, or with {text}; a literal brace is doubled. Any other {name} is
            that field of the row, and is never perturbed. Without `answers`:
            "nli", "fever", or a JSON or YAML file with `template`, `answers` and optionally `chat`.
        answers: From each class's name to what the model says for it, such as {"entailment": "Yes", ...}.
        tokenizer: The tokenizer of a loaded model.
        chat: False leaves out the tokenizer's chat template. By default, the prompt is one user turn of it.
        served_as: The model's name on a server that has several.
    """

    def __init__(
        self,
        model: object,
        template: PathLike = "nli",
        answers: Mapping[str, str] | None = None,
        *,
        tokenizer: PreTrainedTokenizerBase | None = None,
        chat: bool | None = None,
        served_as: str | None = None,
    ) -> None:
        if not is_server(model) and served_as is not None:
            raise ValueError(f"served_as names a model on a server, but {shown(model)} is no address. Leave it out.")
        model = model if served_as is None else f"{model}#{served_as}"
        self._model, self._tokenizer = model, tokenizer
        given: Json = _stored_prompt(template) if answers is None else {"template": template, "answers": answers}
        with located(given.get("source", "The prompt")):
            self._prompt = Prompt(**(given if chat is None else {**given, "chat": chat}))

    def __repr__(self) -> str:
        return f"Prompted({shown(self._model)}, {shown(self._prompt.template)})"


def prompt_fields(models: Iterable[object], prompt: PathLike | None) -> list[str]:
    """The fields of the rows that any of a run's prompts names, besides the texts."""
    prompted = [each for each in models if isinstance(each, Prompted)] + (
        [] if prompt is None else [Prompted(None, prompt)]
    )
    return sorted({column_name(name) for each in prompted for name in each._prompt.further_fields})


def _stored_prompt(source: PathLike) -> Json:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else shown(source)
    if name in BUILT_IN:
        return {**BUILT_IN[name], "source": name}
    if "{" in name or not Path(name).is_file():
        raise ValueError(
            f"The prompt {shown(name)} is not {', '.join(BUILT_IN)} or a file. A template of your own needs answers=."
        )
    stored = _parsed(Path(name))
    if not (isinstance(stored, dict) and {"template", "answers"} <= stored.keys() <= {"template", "answers", "chat"}):
        raise ValueError(
            f'{name} holds {shown(stored)}. Write it like {{"template": "{{text}} Is it good?", '
            '"answers": {"negative": "No", "positive": "Yes"}}; the only other key is "chat".'
        )
    chat = stored.get("chat", True)
    return {**stored, "chat": {"true": True, "false": False}.get(str(chat).lower(), chat), "source": name}


def _parsed(path: Path) -> object:
    import yaml

    text = read_text(path).replace("\r\n", "\n")
    try:
        # YAML's usual loader would take the answers Yes and No for truth values.
        return json.loads(text) if text.lstrip().startswith("{") else yaml.load(text, yaml.BaseLoader)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        where = getattr(error, "problem_mark", None)
        line = f", line {where.line + 1}" if where else ""
        raise ValueError(f"{path}{line} is not JSON or YAML ({first_line(error)}). Correct it.") from None


def _fields(template: str) -> set[str]:
    fields = set()
    for _, name, format_spec, conversion in Formatter().parse(template):
        if name is not None:
            fields.add(name + (f"!{conversion}" if conversion else "") + (f":{format_spec}" if format_spec else ""))
    return fields


def _check_fields(template: str) -> None:
    advice = "Use {premise} and {hypothesis}, or {text}; write a literal brace twice"
    try:
        fields = _fields(template)
    except ValueError as error:
        raise ValueError(f"the template has a stray brace ({error}). {advice}") from None
    # Under another name, such as claim, a text would reach the model unperturbed.
    unknown = sorted(
        name for name in fields - _PERTURBED if not name.isidentifier() or column_name(name) in TEXT_FIELDS
    )
    if unknown:
        raise ValueError(f"the template has the unknown field {shown('{' + unknown[0] + '}')}. {advice}")
    if fields & _PERTURBED not in _FIELD_SETS:
        raise ValueError(f"the template has the fields {sorted(fields)}, so one is missing or too many. {advice}")


def _check_answers(answers: object) -> None:
    if not (isinstance(answers, Mapping) and len(answers) > 1):
        raise ValueError(f"the answers are {shown(answers)}. Give a dict from two or more classes to their answers")
    classes: dict[str, object] = {}
    for name, answer in answers.items():
        if not (isinstance(answer, str) and answer.strip()):
            raise ValueError(f"the answer for {shown(name)} is {shown(answer)}. Give some text")
        if classes.setdefault(answer.strip(), name) != name:
            other = classes[answer.strip()]
            raise ValueError(f"{shown(other)} and {shown(name)} have the same answer, {shown(answer)}. Change one")
