"""Rows from one object that holds a whole table, as `DataFrame.to_json`, `to_dict` or a dataset's slice gives it."""

from collections.abc import Iterable, Mapping

from spanex_common.arguments import is_list_like
from spanex_dataset.formats.fields import TEXT_FIELDS
from spanex_dataset.formats.notes import Reading
from spanex_dataset.names import column_name


def rows_in(table: Mapping[object, object], reading: Reading) -> list[object] | None:
    """None if it is not such a table, and so may be one row."""
    data, columns = table.get("data"), table.get("columns")
    if isinstance(data, list) and table.keys() <= {"data", "columns", "index", "schema"}:
        if not isinstance(columns, list):
            return data
        if all(isinstance(cells, list) and len(cells) == len(columns) for cells in data):
            return [dict(zip(map(str, columns), cells, strict=True)) for cells in data]
    inner = [value for value in table.values() if isinstance(value, Mapping)]
    if inner and len(inner) == len(table):
        is_by_row = _names_a_text(inner[0], reading) and not _names_a_text(table, reading)
        return list(inner) if is_by_row else _by_index(dict(zip(table, inner, strict=True)))
    return transposed(table)


def transposed(table: Mapping[object, object]) -> list[object] | None:
    """An object of lists that are equally long, as a list of objects."""
    lists = [list(value) for value in table.values() if isinstance(value, Iterable) and is_list_like(value)]
    if len(lists) == len(table) and len(set(map(len, lists))) <= 1:
        return [dict(zip(table, cells, strict=True)) for cells in zip(*lists, strict=True)]
    return None


def _names_a_text(keys: Iterable[object], reading: Reading) -> bool:
    names = {column_name(str(key)) for key in keys}
    return bool(names & {*TEXT_FIELDS, *reading.options.columns.values()})


def _by_index(columns: Mapping[object, Mapping[object, object]]) -> list[object]:
    rows: dict[object, dict[object, object]] = {}
    for name, column in columns.items():
        for index, cell in column.items():
            rows.setdefault(index, {})[name] = cell
    return list(rows.values())
