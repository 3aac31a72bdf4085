"""Reading: the public functions, and the parsers that the other packages use."""

from spanex_common.arguments import Json
from spanex_dataset.formats.class_labels import row_decoder
from spanex_dataset.formats.columns import Renaming
from spanex_dataset.formats.fields import TEXT_FIELDS
from spanex_dataset.formats.files import file_records, read_bytes, read_text
from spanex_dataset.formats.gold_labels import with_label_names
from spanex_dataset.formats.interactions import (
    MAX_INTERACTIONS,
    check_count,
    check_scores,
    credited,
    parse_interactions,
    ranked_words,
)
from spanex_dataset.formats.notes import Note, Reading, notes_on_bad_spans
from spanex_dataset.formats.read_options import READ_OPTIONS, BadSpans, Columns, DataLabels, option
from spanex_dataset.formats.rows import check_format, parse_record, parse_records
from spanex_dataset.formats.values import annotator_of, is_ordered, list_of, plain, score_of
from spanex_dataset.own_files import check_rows_replaceable, is_written_by_us
from spanex_dataset.published import published_row
from spanex_dataset.schema import to_row
from spanex_dataset.sources.data import GIVEN_NAME, SAMPLE_NAME, Data, input_files, read_data
from spanex_dataset.sources.objects import is_dataset, is_dataset_dict, parse_row, parse_texts, rows_of

__all__ = [
    "GIVEN_NAME",
    "MAX_INTERACTIONS",
    "READ_OPTIONS",
    "SAMPLE_NAME",
    "TEXT_FIELDS",
    "BadSpans",
    "Columns",
    "Data",
    "DataLabels",
    "Note",
    "Reading",
    "Renaming",
    "annotator_of",
    "check_count",
    "check_format",
    "check_rows_replaceable",
    "check_scores",
    "credited",
    "file_records",
    "input_files",
    "is_dataset",
    "is_dataset_dict",
    "is_ordered",
    "is_written_by_us",
    "list_of",
    "notes_on_bad_spans",
    "option",
    "parse_interactions",
    "parse_record",
    "parse_records",
    "parse_row",
    "parse_texts",
    "plain",
    "ranked_words",
    "read",
    "read_bytes",
    "read_data",
    "read_text",
    "row_decoder",
    "rows_of",
    "score_of",
    "to_published",
    "with_label_names",
]


def read(
    source: object,
    *,
    split: str | None = None,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
) -> list[Json]:
    """The checked rows, with names for classes and spans in full.

    Args:
        source: "sample", "snli", "fever", a file, a folder, a Hub dataset as "ORG/NAME:CONFIG", or rows in memory.
        split: "train", "test" or "all". Default: "test", where stored data has splits.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """
    reading = Reading.of(locals())
    return [to_row(instance) for instance in read_data(source, split, reading).instances]


def to_published(
    data: object,
    *,
    split: str | None = "all",
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
) -> list[Json]:
    """The rows with `relations`, as the published files have them.

    Args:
        data: Anything that `read` takes.
        split: "train", "test" or "all".
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """
    reading = Reading.of(locals())
    return [published_row(instance) for instance in read_data(data, split, reading).instances]
