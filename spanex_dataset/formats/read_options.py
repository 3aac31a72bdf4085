"""What a user may say about their data: `columns`, `data_labels`, `bad_spans` and `encoding`."""

import shlex
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from spanex_common.arguments import Json, is_list_like
from spanex_common.messages import check_choice, shown
from spanex_dataset.formats.fields import KNOWN_FIELDS
from spanex_dataset.formats.values import name_of, plain
from spanex_dataset.names import column_name

# Each also as the command takes it, in one text: "premise=passage,hypothesis=question" and "negative,positive".
Columns = Mapping[str, str] | str | list[str] | None  # The command may repeat it.
DataLabels = Iterable[str] | Mapping[int, str] | Mapping[str, str] | str | None
BadSpans = Literal["error", "skip"]

NONE = "none"  # In `columns`: the data has no such field, whatever it looks like.

# With what the command and the scripts say of each.
READ_OPTIONS = {
    "columns": "Our names for its fields, as premise=passage,hypothesis=question.",
    "data_labels": "The names of its class ids from 0, as negative,positive.",
    "bad_spans": "skip leaves out and lists those that are not in their text.",
    "encoding": "Such as cp1252. Default: UTF-8.",
}


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # From our name to theirs.
    data_labels: Mapping[str, str] = field(default_factory=dict)  # From a label as it is written to its name.
    bad_spans: BadSpans = "error"
    encoding: str | None = None
    prompt_fields: tuple[str, ...] = ()  # The run's prompts name these, and not the user.

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "ReadOptions":
        bad_spans: BadSpans = "error" if arguments.get("bad_spans") is None else arguments["bad_spans"]
        encoding = arguments.get("encoding")
        check_choice("bad_spans", bad_spans, get_args(BadSpans))
        if encoding is not None:
            _check_encoding(encoding)
        columns, labels = _columns(arguments.get("columns")), _data_labels(arguments.get("data_labels"))
        return cls(columns, labels, bad_spans, encoding, tuple(arguments.get("prompt_fields", ())))

    def given(self) -> Json:
        """Those that are not the default, as the command takes them."""
        written = {
            "columns": as_option(self.columns),
            "data_labels": as_option(self.data_labels),
            "bad_spans": None if self.bad_spans == "error" else self.bad_spans,
            "encoding": self.encoding,
        }
        return {name: value for name, value in written.items() if value}


def option(name: str, value: str) -> str:
    """An option to try, for the command and for Python."""
    joint = "=" if value.startswith("-") else " "
    return f"--{name.replace('_', '-')}{joint}{shlex.quote(value)} (in Python, {name}={value!r})"


def as_option(mapping: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in mapping.items())


def _entries(name: str, given: object, example: str) -> list[tuple[object, object]]:
    if isinstance(given, Mapping):
        return list(given.items())
    if not (isinstance(given, str) and all("=" in entry for entry in given.split(","))):
        raise ValueError(f"{name} is {shown(given)}. Write it like {example}, or as a dict.")
    return [entry.partition("=")[::2] for entry in given.split(",")]


def _columns(given: Columns) -> dict[str, str]:
    columns: dict[str, str] = {}
    written = ",".join(map(str, given)) if isinstance(given, list) else given
    for key, value in _entries("columns", {} if given is None else written, "premise=passage,hypothesis=question"):
        ours, theirs = column_name(str(key)), column_name(str(value))
        if ours not in KNOWN_FIELDS:
            raise ValueError(
                f"columns names {shown(key)}, which is no field of ours. Ours go on the left, as in premise=passage: "
                "premise, hypothesis, label, id, split, interactions, type, annotator, score, premise_start and so on."
            )
        if ours in columns or (theirs != NONE and theirs in columns.values()):
            raise ValueError(f"columns is {shown(given)}. Name each field only once on each side.")
        columns[ours] = theirs
    return columns


def _data_labels(given: DataLabels) -> dict[str, str]:
    if given is None:
        return {}
    listed = given.split(",") if isinstance(given, str) and "=" not in given else given
    if is_list_like(listed) and not isinstance(listed, Set):
        entries: list[tuple[object, object]] = list(enumerate(listed))
    else:
        entries = _entries("data_labels", given, "negative,positive or -1=negative,1=positive")
    names = {}
    for written, name in entries:
        key, value = name_of(plain(written), "a label"), name_of(plain(name), "a label")
        if key is None or value is None:
            raise ValueError(f"data_labels is {shown(given)}, with an empty name. Name each class.")
        names[key.casefold()] = value
    return names


def _check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)  # Unlike a lookup, this refuses codecs that are not for text.
    except (LookupError, TypeError, UnicodeError):
        raise ValueError(f"Unknown encoding {shown(encoding)}. Give one such as cp1252, latin-1 or gbk.") from None
