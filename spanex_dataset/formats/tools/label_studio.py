"""Label Studio's exports. Its JSON has tasks, each with its `data` and every annotator's `result`."""

import re
from collections.abc import Mapping, Sequence

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.columns import Renaming, with_inner_fields
from spanex_dataset.formats.fields import LABEL_FIELDS, LIST_FIELDS, PART_NAMES
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.formats.read_options import NONE
from spanex_dataset.formats.rows import take_texts
from spanex_dataset.formats.spans import IN_UNITS, fitting
from spanex_dataset.formats.tools.links import Link, MarkedSpan, interactions
from spanex_dataset.formats.values import Fields, Record
from spanex_dataset.names import column_name
from spanex_dataset.schema import PARTS, Span

_CLASS_CONTROLS = ("label", "class", "category", "choice", "sentiment", "verdict", "nli")
_UPLOAD = re.compile(r"(/data/(upload|local-files)/|(s3|gs|azure-blob)://)\S+|https?://\S+\.txt")
_WORK = ("annotations", "completions")  # The second in exports before version 1.


def is_export(records: Sequence[Record]) -> bool:
    has_work = any(name in record.row for record in records for name in (*_WORK, "predictions"))
    return has_work and all(isinstance(record.row.get("data"), Mapping) for record in records)


def parse(records: Sequence[Record], renaming: Renaming, reading: Reading) -> list[Record]:
    parsed = []
    for record in records:
        task = record.row
        with reading.at(record.place):
            data = with_inner_fields(values.fields_of(task["data"], "data"), reading.options.columns.values())
            reading.field_names |= dict.fromkeys(data)
            row = renaming.row(data)
            if "id" in task:
                row.setdefault("id", task["id"])
            for name in ("predictions", "drafts"):
                if any(isinstance(each, Mapping) for each in values.list_of(task.get(name, []), name)):
                    reading.remark(f"a task's {name} are no finished annotations, and are left out.")
            annotations = values.list_of(values.first_of(task, _WORK) or [], "annotations")
            parsed.append(_annotated(record._replace(row=row), annotations, renaming, reading))
    return parsed


def parse_flat(records: Sequence[Record], renaming: Renaming, reading: Reading) -> list[Record]:
    """CSV and JSON-MIN have a row for each annotation, with a list of spans under each control's name."""
    controls = span_controls(records)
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
            control = reading.options.columns.get("label", "label")
            results.append({"type": "choices", "from_name": control, "value": value})
        row.pop("agreement", None)
        key = repr([row.get("id"), *(values.first_of(row, names) for names in PART_NAMES)])
        annotations.setdefault(key, []).append({"completed_by": row.pop("annotator", None), "result": results})
        tasks.setdefault(key, record._replace(row=row))

    parsed = []
    for key, task in tasks.items():
        with reading.at(task.place):
            parsed.append(_annotated(task, annotations[key], renaming, reading))
    return parsed


def span_controls(records: Sequence[Record]) -> list[str]:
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


def _annotated(task: Record, annotations: Sequence[object], renaming: Renaming, reading: Reading) -> Record:
    """The task's data with its annotators' spans, and their class if it has none."""
    texts = [text for text in take_texts(Fields(task.row), reading) if text is not None]
    if path := next(filter(_UPLOAD.fullmatch, texts), None):
        raise ValueError(f"{shown(path)} is where an upload lies, and not its text. Put that file's text in its place")
    lines, choices = [], []
    for each in annotations:
        annotation = values.fields_of(each, "an annotation")
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            reading.skipped["cancelled_annotations"] += 1
            reading.remark("a cancelled annotation is left out.")
            continue
        person = annotation.get("completed_by")
        annotator = values.first_of(person, ("id", "email")) if isinstance(person, Mapping) else person
        listed = values.list_of(annotation.get("result", []), "result")
        results = [values.fields_of(result, "a result") for result in listed]
        _check_marked_texts(results, task.row, renaming, reading)
        found = _interactions(results, texts, renaming, reading)
        lines += [Record(task.place, {**interaction, "annotator": annotator}) for interaction in found]
        choices += [result for result in results if result.get("type") == "choices"]
    return task._replace(row=_with_class(task.row, choices, reading), lines=tuple(lines))


def _check_marked_texts(results: Sequence[Fields], data: Fields, renaming: Renaming, reading: Reading) -> None:
    for result in results:
        tag = column_name(str(result.get("to_name")))
        if result.get("type") == "labels" and tag in data and renaming.part_of(tag) is None:
            cure = reading.that_reads([{part: tag} for part in reversed(PARTS)]) or "--columns"
            raise ValueError(f"there are spans in {shown(tag)}, which is not one of the texts. Name it with {cure}")


def _interactions(
    results: Sequence[Fields], texts: Sequence[str], renaming: Renaming, reading: Reading
) -> list[Fields]:
    marks: dict[object, MarkedSpan] = {}
    links, given_spans = [], set()
    for number, result in enumerate(results):
        value = values.fields_of(result.get("value", {}), "a value")
        if result.get("type") == "relation":
            ends = [str(result.get(end)) for end in ("from_id", "to_id")]
            source, target = reversed(ends) if result.get("direction") == "left" else ends
            links.append(Link(source, target, _names(result.get("labels", []))))
        elif "start" in value and ("labels" in value or result.get("type") in ("labels", None)):
            name = str(result.get("id", number))
            given_spans.add(name)
            with reading.one_span():
                mark = _mark(value, column_name(str(result.get("to_name"))), texts, renaming, reading)
                earlier = marks[name].labels if name in marks else []  # Each control gives a result of its own.
                marks[name] = mark._replace(labels=[*earlier, *mark.labels])
        elif result.get("type") != "choices":
            reading.remark(f"the result {shown(result.get('from_name') or result.get('type'))} is not used.")
    bad = given_spans - marks.keys()  # They are listed already, so their links are not.
    return interactions(marks, [link for link in links if bad.isdisjoint((link.source, link.target))], reading)


def _mark(value: Fields, tag: str, texts: Sequence[str], renaming: Renaming, reading: Reading) -> MarkedSpan:
    """A tag is usually named after its text. If not, only the span's words can tell which text it is in."""
    start, end = values.whole_number(value.get("start")), values.whole_number(value.get("end"))
    if "startoffset" in value or start is None or end is None:
        raise ValueError("a span has no offsets into plain text, as in HyperText. Annotate a Text tag instead")
    part, stated = 0 if len(texts) == 1 else renaming.part_of(tag), value.get("text")
    if part is None:
        parts = [part for part, text in enumerate(texts) if stated and fitting(Span(start, end), stated, text, reading)]
        if len(parts) != 1:
            raise BadSpanError(
                f"it is unclear which text the span {shown(stated)} of {shown(tag)} is in. "
                "Name the tag after its text, as premise or hypothesis"
            )
        (part,) = parts
    span = {"start": start, "end": end, "text": stated, IN_UNITS: True}
    return MarkedSpan(part, span, _names(value.get("labels", [])))


def _names(labels: object) -> list[str]:
    return [str(label) for label in values.list_of(labels, "labels")]


def _with_class(row: Fields, choices: Sequence[Fields], reading: Reading) -> Fields:
    """The one class that all annotators chose. `columns` may name the control that holds it."""
    wanted = reading.options.columns.get("label")
    by_control: dict[str, set[str]] = {}
    for result in choices:
        value = values.fields_of(result.get("value", {}), "a value")
        control = column_name(str(result.get("from_name")))
        if "start" in value:
            reading.remark(f"the choices {shown(control)} on single spans are not used.")
        else:
            by_control.setdefault(control, set()).update(_names(value.get("choices", [])))
    reading.field_names |= dict.fromkeys(by_control)
    control = wanted or (min(by_control) if len(by_control) == 1 else "label")
    chosen = by_control.pop(control, set()) if row.keys().isdisjoint(LABEL_FIELDS) else set()
    reading.left_over({name: sorted(classes) for name, classes in by_control.items()})
    if chosen and not wanted and control not in _CLASS_CONTROLS:
        yes, no = reading.columns_with(label=control), reading.columns_with(label=NONE)
        raise ValueError(f"are the choices {shown(control)} the gold label? If so, give {yes}. If not, give {no}")
    if len(chosen) > 1:
        reading.remark(f"the annotators chose {shown(sorted(chosen))}, so the task has no label.", "several classes")
    return Fields(row, label=chosen.pop()) if len(chosen) == 1 else row
