"""A row's other fields that a prompt names, such as a question. They travel with the instance, as text."""

import json
from collections.abc import Collection, Mapping, MutableMapping

from spanex_common.messages import shown
from spanex_dataset.schema import PARTS, PromptFields

KEY = "prompt_fields"


def gather(
    row: MutableMapping[str, object], names: Collection[str], columns: Mapping[str, str], ours: Collection[str]
) -> None:
    """Move them under `KEY`. One that we read too, such as the label, also stays where it is."""
    for name in names:
        for part in PARTS:
            if columns.get(part) == name:
                raise ValueError(
                    f"the prompt's {{{name}}} is the {part}, and would never be perturbed. Write {{{part}}}"
                )
        value = row.get(name) if name in ours or name in columns.values() else row.pop(name, None)
        if value is not None and value == value:
            row[KEY] = {**dict(checked(row.get(KEY, {}))), name: _as_text(value)}


def checked(given: object) -> PromptFields:
    if not (isinstance(given, Mapping) and all(isinstance(each, str | None) for each in given.values())):
        raise ValueError(f"{KEY} is {shown(given)}. Give an object of texts")
    return tuple(sorted((name, text) for name, text in given.items() if text is not None))


def _as_text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "\n".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
