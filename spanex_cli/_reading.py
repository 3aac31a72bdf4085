"""The options of every command that reads data."""

from typing import Annotated

from typer import Option

from spanex_dataset.reading import BadSpans

DATA_HELP = "A file, a folder, a Hub dataset as ORG/NAME:CONFIG, snli, fever, or sample (model-labelled, not SpanEx)."
READING = "Reading the data"

ColumnsOption = Annotated[
    list[str] | None,
    Option(help="Our names for its fields, as premise=passage,hypothesis=question.", rich_help_panel=READING),
]
DataLabelsOption = Annotated[
    str | None, Option(help="The names of its class ids from 0, as negative,positive.", rich_help_panel=READING)
]
BadSpansOption = Annotated[
    BadSpans, Option(help="skip leaves out and lists those that are not in their text.", rich_help_panel=READING)
]
EncodingOption = Annotated[str | None, Option(help="Such as cp1252. Default: UTF-8.", rich_help_panel=READING)]


def joined(columns: list[str] | None) -> str | None:
    """--columns may be repeated."""
    return ",".join(columns) if columns else None
