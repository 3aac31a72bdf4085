"""The annotation tools, on any data that a user names or hands over."""

import os
from pathlib import Path
from typing import Any

from spanex_dataset.annotation.brat_export import write_project
from spanex_dataset.annotation.brat_import import import_brat
from spanex_dataset.annotation.rules import broken_rules
from spanex_dataset.annotation.stats import statistics, stats_tables
from spanex_dataset.sources import read_data, unparsed_records

__all__ = ["check", "export_brat", "import_brat", "stats", "stats_tables"]


def export_brat(
    data: Any, out: str | os.PathLike[str], *, annotators: int | None = None, limit: int | None = None
) -> dict[str, Any]:
    """Write a brat project, and return the number of `documents` and `annotators` and what was `left_out`.

    Pairs that are already annotated bring their links along, in their own annotators' folders. There are
    as many `annotators` as the data has, or else three, unless more are asked for.
    """
    return write_project(unparsed_records(data), Path(out), annotators, limit)


def check(data: Any, *, split: str | None = "all") -> list[dict[str, Any]]:
    """Every broken rule, with its `row` (from 1), `id`, `annotator`, `level`, `rule` and `message`."""
    return broken_rules(read_data(data, split).instances)


def stats(data: Any, *, split: str | None = "all") -> dict[str, Any]:
    """Instances by label, interactions and span lengths by type and level, and agreement, ready for JSON."""
    found = read_data(data, split)
    return {"data": found.name, **statistics(found.instances)}
