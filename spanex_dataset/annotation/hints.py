"""Parse hints: the phrases of a row's trees, which brat shows as spans that nobody can link."""

import re
from collections import Counter

from spanex_dataset.annotation.brat_layout import HINT_PREFIX
from spanex_dataset.annotation.trees import Constituent, constituents
from spanex_dataset.formats.fields import PART_NAMES, TREE_PATTERN
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.values import Record, first_of, is_missing
from spanex_dataset.schema import PARTS, Instance

_LONGEST_LABEL = 40

Hints = list[list[Constituent]]  # For each part, under brat's names.


def hints_of(record: Record, pair: Instance, reading: Reading, trees: Counter[str]) -> Hints:
    """`trees` counts the texts whose tree is `aligned`, `not_aligned` or `missing`."""
    hints: Hints = []
    for part, names, text in zip(PARTS, PART_NAMES, pair.texts, strict=True):
        fields = [TREE_PATTERN.format(name) for name in names]
        tree = None if isinstance(record.row, Instance) else first_of(record.row, fields)
        found = []
        if is_missing(tree):
            trees["missing"] += 1
        else:
            try:
                found = constituents(tree, text)
                trees["aligned"] += 1
            except ValueError as error:
                trees["not_aligned"] += 1
                reading.remark(f"{record.place}: the {part} gets no hints from its tree: {error}.", "trees")
        hints.append([Constituent(_brat_name(label), span) for label, span in found])
    return hints


def _brat_name(label: str) -> str:
    return HINT_PREFIX + re.sub(r"[^A-Za-z0-9_-]", "_", label[:_LONGEST_LABEL])
