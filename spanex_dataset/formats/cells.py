"""What the text in a cell stands for: a list, a class id, or a number with a decimal comma."""

import ast
import json
import re
from collections.abc import Sequence

from spanex_common.messages import located, shown
from spanex_dataset.formats import values
from spanex_dataset.formats.fields import (
    BARE_OFFSETS,
    LABEL_FIELDS,
    LIST_FIELDS,
    PART_NAMES,
    SPAN_FIELDS,
    TEXT_FIELDS,
)
from spanex_dataset.formats.record import Record
from spanex_dataset.formats.values import Fields

_CLASS_FIELDS = (*LABEL_FIELDS, "type", "level")
_WHOLE_FIELDS = {*_CLASS_FIELDS, *BARE_OFFSETS, *SPAN_FIELDS, "id", "original_id", "annotator"}

_NESTED_LIST = re.compile(r"\s*\[\s*[\[{\]]")
_LIST_OF_TEXTS = re.compile(r"""\[\s*["'\[]""")
_WHOLE_WITH_COMMA = re.compile(r"\s*-?[0-9]+,00?\s*")
_DECIMAL_COMMA = re.compile(r"\s*[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?\s*")
_THOUSANDS = re.compile(r"\s*[+-]?[1-9][0-9]{0,2},[0-9]{3}\s*")


def read_lists(fields: Fields) -> None:
    """Lists as JSON, or as pandas prints them. They come in tables, and in frames that were read from one."""
    for name, cell in fields.items():
        if not isinstance(cell, str) or name in TEXT_FIELDS:
            continue
        is_list_field = name in (*LIST_FIELDS, "word_scores", "explainers") and bool(cell.strip())
        listed = _list_in(cell) if is_list_field or _NESTED_LIST.match(cell) else None
        if listed is not None:
            fields[name] = listed
        elif is_list_field:
            raise ValueError(f"{name} is {shown(cell)}. Write it as a JSON list")


def read_cells(lines: Sequence[Record]) -> None:
    """Drop the empty cells of a table, and turn the others into the values that JSON would hold."""
    has_decimal_commas = _has_decimal_commas([line.row.get("score") for line in lines])
    for line in lines:
        with located(line.place):
            for name, cell in list(line.row.items()):
                if values.is_missing(cell):
                    del line.row[name]
                elif isinstance(cell, str) and name == "score" and has_decimal_commas:
                    line.row[name] = cell.replace(",", ".")
                elif isinstance(cell, str):
                    line.row[name] = _value(name, cell)


def _has_decimal_commas(cells: Sequence[object]) -> bool:
    """1,250 alone could be either. Left as it is, it gets an error."""
    written = [cell for cell in cells if isinstance(cell, str)]
    is_clear = any(_DECIMAL_COMMA.fullmatch(cell) and not _THOUSANDS.fullmatch(cell) for cell in written)
    return is_clear and not any("." in cell for cell in written)


def _value(name: str, cell: str) -> object:
    if name in _WHOLE_FIELDS and not name.endswith(("text", "span")) and _WHOLE_WITH_COMMA.fullmatch(cell):
        cell = cell.partition(",")[0]
    if name in _CLASS_FIELDS and values.whole_number(cell) is not None:
        return values.whole_number(cell)
    if name in ("labels", "annotators"):
        return _list_in(cell) or [cell]
    if name in PART_NAMES[0][:2] and _LIST_OF_TEXTS.match(cell):  # Evidence, as sentences or as FEVER's entries.
        return _list_in(cell) or cell
    return cell


def _list_in(cell: str) -> list[object] | None:
    for parse in (json.loads, ast.literal_eval):
        try:
            found = parse(cell.strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        if isinstance(found, list):
            return found
    return None
