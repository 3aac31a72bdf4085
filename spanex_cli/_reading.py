"""The options of every command that reads data."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from typer import Option

from spanex_dataset.reading import READ_OPTIONS, BadSpans

DATA_HELP = "A file, a folder, a Hub dataset as ORG/NAME:CONFIG, snli, fever, or sample (model-labelled, not SpanEx)."
READING = "Reading the data"

Command = TypeVar("Command", bound=Callable[..., None])
ReadOption = Any

_TYPES = {"columns": list[str] | None, "bad_spans": BadSpans | None}


def reads_data(command: Command) -> Command:
    """Shows typer these options in place of the command's last parameter, `**reading`."""
    *parameters, _ = inspect.signature(command).parameters.values()
    for name, meaning in READ_OPTIONS.items():
        option = Annotated[_TYPES.get(name, str | None), Option(help=meaning, rich_help_panel=READING)]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option))
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command
