"""Rows in memory: a list, a DataFrame, a `Dataset` or a `DatasetDict`."""

from collections.abc import Iterable, Mapping, Sized
from functools import partial
from typing import TYPE_CHECKING, TypeGuard

from spanex_common.messages import shown
from spanex_dataset.formats.class_labels import named_rows
from spanex_dataset.formats.fields import LABEL_FIELDS
from spanex_dataset.formats.frames import rows_in
from spanex_dataset.formats.gold_labels import note_class_ids, with_label_names
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.rows import parse_records, take_texts
from spanex_dataset.formats.shapes import in_our_format
from spanex_dataset.formats.values import Record, fields_of
from spanex_dataset.names import column_name
from spanex_dataset.schema import Instance
from spanex_dataset.sources.part import Part

if TYPE_CHECKING:
    from datasets import Dataset


def is_dataset(source: object) -> TypeGuard["Dataset"]:
    """One of its columns has `features` too, and is only a list."""
    return hasattr(source, "features") and hasattr(source, "with_format")


def is_dataset_dict(source: object) -> TypeGuard[Mapping[str, "Dataset"]]:
    return isinstance(source, Mapping) and bool(source) and all(map(is_dataset, source.values()))


def object_parts(source: object, reading: Reading, name: str | None = None) -> list[Part]:
    """`name` is that of a dataset that was loaded for the user."""
    if not is_dataset_dict(source):
        stored = object_records(source, reading, name or "instances")
        return [Part.of(_parsed(stored, reading), len(stored), own_split(source))]
    parts = []
    for split, rows in source.items():
        parse = partial(_split_instances, rows, reading, f"{name or 'instances'}[{str(split)!r}]")
        names = map(column_name, getattr(rows, "features", None) or ())
        if isinstance(rows, Sized) and "split" not in {*names, *reading.options.columns}:
            note_class_ids(_plain_labels(rows, reading), reading)
            parts.append(Part(parse, len(rows), str(split), may_name_splits=False))
        else:
            parts.append(Part.of(parse(), 0, str(split)))
    return parts


def _plain_labels(rows: "Dataset", reading: Reading) -> list[object]:
    """The distinct ones, unless the dataset names them."""
    label_fields = {reading.options.columns.get(name, name) for name in LABEL_FIELDS}
    for name, feature in rows.features.items():
        if column_name(name) in label_fields and type(feature).__name__ == "Value":
            return list(rows.unique(name))
    return []


def own_split(dataset: object) -> str | None:
    split = str(getattr(dataset, "split", None))
    return split if split in ("train", "validation", "test") else None


def object_records(source: object, reading: Reading, name: str = "instances") -> list[Record]:
    return [Record(f"{name}[{index}]", row) for index, row in enumerate(rows_of(source, reading))]


def parse_row(row: object, reading: Reading | None = None) -> Instance:
    reading = reading or Reading()
    (instance,) = with_label_names(_parsed([Record("the instance", row)], reading), reading)
    return instance


def parse_texts(row: object, reading: Reading) -> Instance:
    """The row's texts, whatever else it holds."""
    if isinstance(row, Instance):
        return Instance(row.premise, row.hypothesis)
    (record,) = in_our_format([Record("the instance", row)], reading)
    with reading.at(record.place):
        return Instance(*take_texts(fields_of(record.row, "an instance"), reading))


def _split_instances(rows: object, reading: Reading, name: str) -> list[Instance]:
    return _parsed(object_records(rows, reading, name), reading)


def _parsed(stored: list[Record], reading: Reading) -> list[Instance]:
    return parse_records(in_our_format(stored, reading), reading)


def rows_of(source: object, reading: Reading) -> Iterable[object]:
    if is_dataset(source):
        return named_rows(source, reading)
    if hasattr(source, "to_dict") and hasattr(source, "columns"):
        return source.to_dict("records")
    if isinstance(source, Mapping):
        rows = rows_in(source, reading)
        if rows is None:
            raise ValueError("The instances must be a list of rows. Put a single one in a list.")
        return rows
    if not isinstance(source, Iterable):
        raise ValueError(f"The instances must be a list of rows, a dataset or a path, not {shown(source)}.")
    return source
