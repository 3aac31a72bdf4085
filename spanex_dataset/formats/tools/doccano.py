"""doccano's JSON Lines: spans as `[start, end, label]`, or as `entities` with `relations`; classes as a list."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.columns import Renaming
from spanex_dataset.formats.fields import PART_NAMES
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.record import Record
from spanex_dataset.formats.tools.links import Link, MarkedSpan, interactions, note_emoji_before
from spanex_dataset.formats.values import Fields
from spanex_dataset.schema import Instance

_SPAN_LISTS = ("label", "labels", "entities")


def is_export(records: Sequence[Record]) -> bool:
    for record in records:
        if isinstance(record.row.get("label"), list):
            return True
        for name in _SPAN_LISTS:
            listed = record.row.get(name)
            if isinstance(listed, list) and any(map(_is_span, listed)):
                return True
    return False


def parse(records: Sequence[Record], renaming: Renaming, reading: Reading) -> list[Record]:
    parsed, part = [], renaming.part_of("text") or 0
    for record in records:
        row = Fields(record.row)
        with reading.at(record.place):
            marks = _take_marks(row, part)
            for mark in marks.values():
                note_emoji_before(mark.span["end"], str(values.first_of(row, PART_NAMES[part])), reading)
            links = [_link(each) for each in values.list_of(row.pop("relations", []), "relations")]
            found = interactions(marks, links, reading)
            _put_class(row)
        annotator = values.take(row, ("annotator", "user"))
        lines = [Record(record.place, {**each, "annotator": annotator}) for each in found]
        parsed.append(record._replace(row=row, lines=tuple(lines)))
    return parsed


def by_annotator(files: Mapping[Path, list[Instance]]) -> dict[Path, list[Instance]]:
    """An export has a file for each annotator, named after them. Files with no text in common are batches instead."""
    files_by_text: Counter[object] = Counter()
    for instances in files.values():
        files_by_text.update({instance.texts for instance in instances})
    if max(files_by_text.values(), default=0) < 2:
        return dict(files)
    joined: dict[object, tuple[Path, Instance]] = {}
    for path, instances in files.items():
        seen: Counter[object] = Counter()
        for instance in instances:
            identity = instance.texts, instance.id, instance.label
            seen[identity] += 1
            own = tuple(
                replace(each, annotator=values.annotator_of(path.stem)) if each.annotator is None else each
                for each in instance.interactions
            )
            home, first = joined.get((identity, seen[identity]), (path, replace(instance, interactions=())))
            joined[identity, seen[identity]] = home, replace(first, interactions=first.interactions + own)
    by_home: dict[Path, list[Instance]] = {path: [] for path in files}
    for home, instance in joined.values():
        by_home[home].append(instance)
    return by_home


def _is_span(item: object) -> bool:
    if isinstance(item, Mapping):
        return "start_offset" in item
    return isinstance(item, list | tuple) and len(item) == 3 and values.whole_number(item[0]) is not None


def _take_marks(row: Fields, part: int) -> dict[object, MarkedSpan]:
    marks: dict[object, MarkedSpan] = {}
    for name in _SPAN_LISTS:
        listed = row.get(name)
        if not isinstance(listed, list) or any(isinstance(item, str) for item in listed):
            continue
        del row[name]
        for number, item in enumerate(listed):
            if not _is_span(item):
                raise ValueError(f"{name} holds {shown(item)}. Write a span as [start, end, label]")
            span = (
                item
                if isinstance(item, Mapping)
                else dict(zip(("start_offset", "end_offset", "label"), item, strict=True))
            )
            offsets = {"start": span["start_offset"], "end": span.get("end_offset")}
            key = values.name_of(span.get("id"), "id") or (name, number)
            if key in marks:
                raise ValueError(f"the id {shown(key)} is used twice. Give each span its own")
            marks[key] = MarkedSpan(part, offsets, _names(span.get("label")))
    return marks


def _link(relation: object) -> Link:
    fields = values.fields_of(relation, "a relation")
    source, target = (values.name_of(fields.get(end), end) for end in ("from_id", "to_id"))
    return Link(source, target, _names(fields.get("type")))


def _names(value: object) -> list[str]:
    name = values.name_of(value, "a label")
    return [name] if name else []


def _put_class(row: Fields) -> None:
    name = "label" if "label" in row else "cats"
    classes = row.get(name)
    if isinstance(classes, list):
        if len(classes) > 1:
            raise ValueError(f"{name} is {shown(classes)}, but an instance has one class. Keep one, or drop the field")
        del row[name]
        if classes:
            row["label"] = classes[0]
