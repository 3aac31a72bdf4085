"""The annotation tools, on any data that a user names or hands over."""

from pathlib import Path

from spanex_common.arguments import Json, PathLike
from spanex_dataset.annotation.brat_export import write_project
from spanex_dataset.annotation.brat_import import import_brat
from spanex_dataset.annotation.rules import broken_rules
from spanex_dataset.annotation.stats import statistics, stats_tables
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import BadSpans, Columns, DataLabels
from spanex_dataset.sources.data import read_data, unparsed_records

__all__ = ["check", "export_brat", "import_brat", "stats", "stats_tables"]


def export_brat(
    data: object,
    out: PathLike,
    *,
    annotators: int | None = None,
    limit: int | None = None,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
) -> Json:
    """Write a brat project, and return the number of `documents` and `annotators` and what was `left_out`.

    Pairs that are already annotated bring their links along, in their own annotators' folders.

    Args:
        data: Labelled pairs, as anything that `read` takes.
        out: A new or empty folder.
        annotators: How many get a copy, at least. Default: those in the data, or else three.
        limit: Export only so many pairs, from the first.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """
    reading = Reading.of(columns, data_labels, bad_spans, encoding)
    return write_project(unparsed_records(data, reading), reading, Path(out), annotators, limit)


def check(
    data: object,
    *,
    split: str | None = "all",
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
) -> list[Json]:
    """Every broken rule, with its `row` (from 1), `id`, `annotator`, `level`, `rule` and `message`.

    Args:
        data: Anything that `read` takes.
        split: "train", "test" or "all".
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """
    reading = Reading.of(columns, data_labels, bad_spans, encoding)
    return broken_rules(read_data(data, split, reading).instances)


def stats(
    data: object,
    *,
    split: str | None = "all",
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
) -> Json:
    """Instances by label, interactions and span lengths by type and level, and agreement, ready for JSON.

    Args:
        data: Anything that `read` takes.
        split: "train", "test" or "all".
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """
    found = read_data(data, split, Reading.of(columns, data_labels, bad_spans, encoding))
    return {"data": found.name, **statistics(found.instances)}
