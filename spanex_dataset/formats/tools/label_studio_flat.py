"""Label Studio's CSV and JSON-MIN: a row for each annotation, with a list of spans under each control's name."""

from collections.abc import Mapping, Sequence

from spanex_dataset.formats import values
from spanex_dataset.formats.columns import Renaming
from spanex_dataset.formats.fields import LIST_FIELDS, PART_NAMES
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.record import Record
from spanex_dataset.formats.tools.label_studio import annotated
from spanex_dataset.formats.values import Fields
from spanex_dataset.schema import PARTS


def is_export(records: Sequence[Record]) -> bool:
    return bool(_controls(records))


def parse(records: Sequence[Record], renaming: Renaming, reading: Reading) -> list[Record]:
    controls = _controls(records)
    tasks: dict[str, Record] = {}
    annotations: dict[str, list[object]] = {}
    for record in records:
        row = Fields({name: cell for name, cell in record.row.items() if not values.is_missing(cell)})
        results: list[object] = []
        with reading.at(record.place):
            for name in controls:
                for span in values.list_of(row.pop(name, []), name):
                    results.append({"type": "labels", "to_name": _text_in(name), "value": span})
        if isinstance(row.get("label"), str):  # Each annotator's choice, on which they may differ.
            value = {"choices": [row.pop("label")]}
            results.append(
                {"type": "choices", "from_name": reading.options.columns.get("label", "label"), "value": value}
            )
        row.pop("agreement", None)
        key = repr([row.get("id"), *(values.first_of(row, names) for names in PART_NAMES)])
        annotations.setdefault(key, []).append({"completed_by": row.pop("annotator", None), "result": results})
        tasks.setdefault(key, record._replace(row=row))

    parsed = []
    for key, task in tasks.items():
        with reading.at(task.place):
            parsed.append(annotated(task, annotations[key], renaming, reading))
    return parsed


def _controls(records: Sequence[Record]) -> list[str]:
    """The fields that hold spans."""
    names: dict[str, None] = {}
    for record in records:
        for name, cell in record.row.items():
            first = cell[0] if isinstance(cell, list) and cell else None
            if isinstance(first, Mapping) and first.keys() >= {"start", "end", "labels"} and name not in LIST_FIELDS:
                names[name] = None
    return list(names)


def _text_in(control: str) -> str:
    """These exports do not say which text a control marks, but its name may: premise_labels, for one."""
    named = [part for part in PARTS if part in control.split("_")]
    return named[0] if len(named) == 1 else control
