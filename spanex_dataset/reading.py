"""Reading: the public functions, and the parsers that the other packages use."""

from typing import Any

from spanex_dataset.formats.files import file_records, read_bytes
from spanex_dataset.formats.interactions import check_scores, credited, parse_interactions, ranked_words
from spanex_dataset.formats.own_files import check_rows_replaceable
from spanex_dataset.formats.published import published_row
from spanex_dataset.formats.rows import check_format, parse_record, parse_row
from spanex_dataset.formats.values import annotator_of, list_of, score_of
from spanex_dataset.schema import to_row
from spanex_dataset.sources import SAMPLE_NAME, Data, input_files, read_data

__all__ = [
    "SAMPLE_NAME",
    "Data",
    "annotator_of",
    "check_format",
    "check_rows_replaceable",
    "check_scores",
    "credited",
    "file_records",
    "input_files",
    "list_of",
    "parse_interactions",
    "parse_record",
    "parse_row",
    "ranked_words",
    "read",
    "read_bytes",
    "read_data",
    "score_of",
    "to_published",
]


def read(source: Any, *, split: str | None = None) -> list[dict[str, Any]]:
    """The checked rows of `sample`, `snli`, `fever`, a file or a folder, with names for classes and spans in full."""
    return [to_row(instance) for instance in read_data(source, split).instances]


def to_published(data: Any, *, split: str | None = "all") -> list[dict[str, Any]]:
    """The rows of `data` with `relations`, as the published files have them."""
    return [published_row(instance) for instance in read_data(data, split).instances]
