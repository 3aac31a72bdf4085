"""doccano's JSON Lines: spans as `[start, end, label]`, or as `entities` with `relations`; classes as a list."""

from collections.abc import Mapping, Sequence

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.columns import Renaming
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.span_lists import spans_in
from spanex_dataset.formats.spans import IN_UNITS
from spanex_dataset.formats.tools.links import Link, MarkedSpan, interactions
from spanex_dataset.formats.values import Fields, Record

_SPAN_LISTS = ("label", "labels", "entities")


def is_export(records: Sequence[Record]) -> bool:
    return any(isinstance(record.row.get("label"), list) or _span_lists(record.row) for record in records)


def parse(records: Sequence[Record], renaming: Renaming, reading: Reading) -> list[Record]:
    parsed, part = [], renaming.part_of("text") or 0
    for record in records:
        row = Fields(record.row)
        with reading.at(record.place):
            marks = _take_marks(row, part)
            links = [_link(each) for each in values.list_of(row.pop("relations", []), "relations")]
            found = interactions(marks, links, reading)
        if isinstance(row.get("cats"), list):
            row.setdefault("label", row.pop("cats"))
        annotator = values.take(row, ("annotator", "user"))
        lines = [Record(record.place, {**each, "annotator": annotator}) for each in found]
        parsed.append(record._replace(row=row, lines=tuple(lines)))
    return parsed


def _span_lists(row: Fields) -> list[str]:
    names = []
    for name in _SPAN_LISTS:
        first = row[name][0] if isinstance(row.get(name), list) and row[name] else None
        if isinstance(first, list | tuple) or (isinstance(first, Mapping) and "start_offset" in first):
            names.append(name)
    return names


def _take_marks(row: Fields, part: int) -> dict[object, MarkedSpan]:
    marks: dict[object, MarkedSpan] = {}
    for name in _span_lists(row):
        is_doccanos = name != "entities" or "comments" in row or isinstance(row[name][0], Mapping)  # Or it is spaCy's.
        for number, item in enumerate(spans_in(row.pop(name), name)):
            span = values.fields_of(item, "a span")
            key = values.name_of(span.get("id"), "id") or (name, number)
            if key in marks:
                raise ValueError(f"the id {shown(key)} is used twice. Give each span its own")
            offsets = {"start": span.get("start"), "end": span.get("end"), IN_UNITS: is_doccanos}
            marks[key] = MarkedSpan(part, offsets, _names(span.get("type")))
    return marks


def _link(relation: object) -> Link:
    fields = values.fields_of(relation, "a relation")
    source, target = (values.name_of(fields.get(end), end) for end in ("from_id", "to_id"))
    return Link(source, target, _names(fields.get("type")))


def _names(value: object) -> list[str]:
    name = values.name_of(value, "a label")
    return [name] if name else []
