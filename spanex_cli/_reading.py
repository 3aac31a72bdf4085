"""The options of every command that reads data."""

from functools import partial
from typing import Annotated

from typer import Option

from spanex_dataset.reading import READ_OPTIONS, BadSpans

DATA_HELP = "A file, a folder, a Hub dataset as ORG/NAME:CONFIG, snli, fever, or sample (model-labelled, not SpanEx)."
READING = "Reading the data"

_reading = partial(Option, rich_help_panel=READING)
ColumnsOption = Annotated[list[str] | None, _reading(help=READ_OPTIONS["columns"])]
DataLabelsOption = Annotated[str | None, _reading(help=READ_OPTIONS["data_labels"])]
BadSpansOption = Annotated[BadSpans, _reading(help=READ_OPTIONS["bad_spans"])]
EncodingOption = Annotated[str | None, _reading(help=READ_OPTIONS["encoding"])]
