"""Join flat rows, which have one interaction each, into one record for each instance."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, product
from typing import NamedTuple

from spanex_common.arguments import Json
from spanex_common.messages import located, shown
from spanex_dataset.formats import values
from spanex_dataset.formats.interactions import PART_NAMES
from spanex_dataset.formats.rows import Record
from spanex_dataset.names import column_name, label_name

_TEXT_COLUMNS = set(chain(*PART_NAMES))
_SPAN_PATTERNS = ("start_{}", "end_{}", "{}_start", "{}_end", "{}_text", "{}_span")
_SPAN_COLUMNS = {"start", "end"} | {pattern.format(name) for pattern, name in product(_SPAN_PATTERNS, _TEXT_COLUMNS)}
_INTERACTION_COLUMNS = _SPAN_COLUMNS | {"type", "score", "labels"}
_INSTANCE_COLUMNS = _TEXT_COLUMNS | {"id", "original_id", "task", "label", "gold_label", "split", "split_source"}
_LIST_COLUMNS = ("interactions", "relations")
KNOWN_COLUMNS = _INSTANCE_COLUMNS | _INTERACTION_COLUMNS | {*_LIST_COLUMNS, "level", "annotator", "explainer"}


class _Identity(NamedTuple):
    texts: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()


def joined_if_flat(records: Iterator[Record]) -> Iterator[Record]:
    for first in records:
        columns = {column_name(str(key)) for key in first.row} if isinstance(first.row, Mapping) else set()
        is_flat = columns & _SPAN_COLUMNS - {"start", "end"} and columns.isdisjoint(_LIST_COLUMNS)
        yield from joined(chain([first], records)) if is_flat else chain([first], records)


def joined(lines: Iterable[Record]) -> Iterator[Record]:
    """One record for the lines that share their texts and ids."""
    instances: dict[_Identity, tuple[str, Json, list[Record]]] = {}
    identity = _Identity()
    for place, line, _ in lines:
        with located(place):
            fields = values.fields_of(line, "a row")
            cells = {name: _decoded(name, cell) for name, cell in fields.items() if not values.is_missing(cell)}
            identity = _identity(cells, identity)
            _, row, own = instances.setdefault(identity, (place, {}, []))
            _add_shared(row, cells)
            interactions = _interactions(cells)
            own += [Record(place, each) for each in interactions]
            if "explainer" in cells and not interactions:
                row.setdefault("explainers", []).append(cells["explainer"])
    for place, row, own in instances.values():
        yield Record(place, row, tuple(own))


def _identity(cells: Mapping[str, object], previous: _Identity) -> _Identity:
    """A line that repeats the texts above it may leave out their ids, or their second text."""
    texts = tuple(str(cells[name]).rstrip() for name in chain(*PART_NAMES) if name in cells)
    ids = tuple(str(values.name_of(cells[name], name)) for name in ("id", "original_id") if name in cells)
    continues = texts and texts == previous.texts[: len(texts)] and ids in ((), previous.ids)
    return previous if continues else _Identity(texts, ids)


def _add_shared(row: dict[str, object], cells: Mapping[str, object]) -> None:
    for name in cells.keys() & _INSTANCE_COLUMNS:
        first = row.setdefault(name, cells[name])
        if first != cells[name] and label_name(str(first)) != label_name(str(cells[name])):
            raise ValueError(
                f"{name} is {shown(cells[name])}, but {shown(first)} on an earlier line of the same instance. "
                "Correct one, or give the two different ids"
            )


def _interactions(cells: Mapping[str, object]) -> list[dict[str, object]]:
    own = {name: cell for name, cell in cells.items() if name not in _INSTANCE_COLUMNS}
    listed = values.first_of(cells, _LIST_COLUMNS)
    if listed is not None:
        return [own | values.fields_of(each, "an interaction") for each in values.list_of(listed, "the interactions")]
    return [own] if own.keys() & _INTERACTION_COLUMNS else []


def _decoded(name: str, cell: object) -> object:
    """What a cell's text stands for: a class id, or a list in JSON."""
    if not isinstance(cell, str):
        return cell
    if name in ("label", "gold_label", "type", "level") and values.whole_number(cell) is not None:
        return values.whole_number(cell)
    if name in ("labels", "annotators") and not cell.lstrip().startswith("["):
        return [cell]
    if name in (*_LIST_COLUMNS, "labels", "annotators") or (name == "evidence" and cell.startswith('[["')):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            raise ValueError(f"{name} is {shown(cell)}. Write it as a JSON list") from None
    return cell
