"""Reading: the public functions, and the parsers that the other packages use."""

from spanex_common.arguments import Json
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


def read(source: object, *, split: str | None = None) -> list[Json]:
    """The checked rows, with names for classes and spans in full.

    Args:
        source: "sample", "snli", "fever", a file, a folder, or rows in memory.
        split: "train", "test" or "all". Default: "test", where stored data has splits.
    """
    return [to_row(instance) for instance in read_data(source, split).instances]


def to_published(data: object, *, split: str | None = "all") -> list[Json]:
    """The rows with `relations`, as the published files have them.

    Args:
        data: Anything that `read` takes.
        split: "train", "test" or "all".
    """
    return [published_row(instance) for instance in read_data(data, split).instances]
