"""What the text in a cell stands for: a list, a class id, or a number with a decimal comma."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.fields import INSTANCE_FIELDS, LABEL_FIELDS, LIST_FIELDS, SPAN_FIELDS, TEXT_FIELDS
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.values import Fields, Record

_CLASS_FIELDS = (*LABEL_FIELDS, "type", "level")
_WHOLE_FIELDS = {*_CLASS_FIELDS, *SPAN_FIELDS, "start", "end", "id", "original_id", "annotator"}

_NESTED_LIST = re.compile(r"\s*\[\s*[\[{\]]")
_LIST_OR_OBJECT = re.compile(r"""\s*(\[\s*[\[{(\]0-9"']|\{\s*["'])""")
_LIST_OF_TEXTS = re.compile(r"""\[\s*(["'\[]|array\().*\]\s*""", re.DOTALL)
_WHOLE_WITH_COMMA = re.compile(r"\s*-?[0-9]+,00?\s*")
_DECIMAL_COMMA = re.compile(r"\s*[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?\s*")
_THOUSANDS = re.compile(r"\s*[+-]?[1-9][0-9]{0,2},[0-9]{3}\s*")


def read_lists(fields: Fields) -> None:
    """Lists and objects as JSON, or as pandas prints them. They come in tables, and in frames read from one."""
    for name, cell in fields.items():
        if not isinstance(cell, str) or name in TEXT_FIELDS:
            continue
        is_list_field = name in (*LIST_FIELDS, "word_scores", "explainers", "evidence_sentences") and bool(cell.strip())
        looks_listed = (_NESTED_LIST if name in INSTANCE_FIELDS else _LIST_OR_OBJECT).match(cell)
        is_a_quote = looks_listed and any(cell in str(fields.get(text)) for text in TEXT_FIELDS)  # Such as [1].
        listed = list_in(cell) if is_list_field or (looks_listed and not is_a_quote) else None
        if listed is not None:
            fields[name] = listed
        elif is_list_field:
            raise _no_list(name, cell)


def read_cells(lines: Sequence[Record], reading: Reading) -> None:
    """Drop the empty cells of a table, and turn the others into the values that JSON would hold."""
    has_decimal_commas = _has_decimal_commas([line.row.get("score") for line in lines])
    for line in lines:
        with reading.at(line.place):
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
    if name in _CLASS_FIELDS and values.plain_number(cell) is not None:
        return values.plain_number(cell)
    if name in ("labels", "annotators"):
        return list_in(cell) or [cell]
    if name in TEXT_FIELDS and _LIST_OF_TEXTS.fullmatch(cell):
        listed = list_in(cell)
        if listed is None and name == "evidence":
            raise _no_list(name, cell)
        return listed or cell
    return cell


def list_in(cell: str) -> list | dict | None:
    """Python's form must be just as it prints: NumPy's has no commas, and its texts would be fused."""
    written = cell.strip()
    with suppress(ValueError, RecursionError):
        found = json.loads(written)
        return found if isinstance(found, list | dict) else None
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        found = ast.literal_eval(written)
        if isinstance(found, list | dict) and repr(found).replace(" ", "") == written.replace(" ", ""):
            return found
    return None


def _no_list(name: str, cell: str) -> ValueError:
    return ValueError(f"{name} is {shown(cell)}. Write it as a JSON list, or save the data with to_json and not to_csv")
