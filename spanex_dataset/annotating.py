"""The annotation tools, on any data that a user names or hands over."""

from pathlib import Path

from spanex_common.arguments import Json, PathLike
from spanex_dataset.annotation.brat_export import write_project
from spanex_dataset.annotation.brat_import import import_brat
from spanex_dataset.annotation.rules import broken_rules
from spanex_dataset.annotation.stats import statistics, stats_tables
from spanex_dataset.sources import read_data, unparsed_records

__all__ = ["check", "export_brat", "import_brat", "stats", "stats_tables"]


def export_brat(data: object, out: PathLike, *, annotators: int | None = None, limit: int | None = None) -> Json:
    """Write a brat project, and return the number of `documents` and `annotators` and what was `left_out`.

    Pairs that are already annotated bring their links along, in their own annotators' folders.

    Args:
        data: Labelled pairs, as anything that `read` takes.
        out: A new or empty folder.
        annotators: How many get a copy, at least. Default: those in the data, or else three.
        limit: Export only so many pairs, from the first.
    """
    return write_project(unparsed_records(data), Path(out), annotators, limit)


def check(data: object, *, split: str | None = "all") -> list[Json]:
    """Every broken rule, with its `row` (from 1), `id`, `annotator`, `level`, `rule` and `message`.

    Args:
        data: Anything that `read` takes.
        split: "train", "test" or "all".
    """
    return broken_rules(read_data(data, split).instances)


def stats(data: object, *, split: str | None = "all") -> Json:
    """Instances by label, interactions and span lengths by type and level, and agreement, ready for JSON.

    Args:
        data: Anything that `read` takes.
        split: "train", "test" or "all".
    """
    found = read_data(data, split)
    return {"data": found.name, **statistics(found.instances)}
