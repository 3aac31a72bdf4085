"""Label Studio's JSON: tasks, each with its `data` and every annotator's `result`."""

from collections.abc import Mapping, Sequence

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.columns import Renaming
from spanex_dataset.formats.fields import LABEL_FIELDS
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.formats.read_options import option
from spanex_dataset.formats.record import Record
from spanex_dataset.formats.rows import take_texts
from spanex_dataset.formats.spans import reads_as
from spanex_dataset.formats.tools.links import Link, MarkedSpan, interactions, note_emoji_before
from spanex_dataset.formats.values import Fields
from spanex_dataset.names import column_name

_CLASS_CONTROLS = ("label", "class", "category", "choice", "sentiment", "verdict", "nli")
_WORK = ("annotations", "completions")  # The second in exports before version 1.


def is_export(records: Sequence[Record]) -> bool:
    has_work = any(name in record.row for record in records for name in (*_WORK, "predictions"))
    return has_work and all(isinstance(record.row.get("data"), Mapping) for record in records)


def parse(records: Sequence[Record], renaming: Renaming, reading: Reading) -> list[Record]:
    parsed = []
    for record in records:
        task = record.row
        with reading.at(record.place):
            data = values.fields_of(task["data"], "data")
            reading.field_names |= dict.fromkeys(data)
            row = renaming.row(data)
            if "id" in task:
                row.setdefault("id", task["id"])
            for name in ("predictions", "drafts"):
                if any(isinstance(each, Mapping) for each in values.list_of(task.get(name, []), name)):
                    reading.remark(f"a task's {name} are no finished annotations, and are left out.")
            annotations = values.list_of(values.first_of(task, _WORK) or [], "annotations")
            parsed.append(annotated(record._replace(row=row), annotations, renaming, reading))
    return parsed


def annotated(task: Record, annotations: Sequence[object], renaming: Renaming, reading: Reading) -> Record:
    """The task's data with its annotators' spans, and their class if it has none."""
    texts = [text for text in take_texts(Fields(task.row)) if text is not None]
    lines, choices = [], []
    for each in annotations:
        annotation = values.fields_of(each, "an annotation")
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            reading.skipped["cancelled_annotations"] += 1
            reading.remark("a cancelled annotation is left out.")
            continue
        person = annotation.get("completed_by")
        annotator = values.first_of(person, ("id", "email")) if isinstance(person, Mapping) else person
        results = [
            values.fields_of(result, "a result") for result in values.list_of(annotation.get("result", []), "result")
        ]
        _check_marked_texts(results, task.row, renaming)
        found = _interactions(results, texts, renaming, reading)
        lines += [Record(task.place, {**interaction, "annotator": annotator}) for interaction in found]
        choices += [result for result in results if result.get("type") == "choices"]
    return task._replace(row=_with_class(task.row, choices, reading), lines=tuple(lines))


def _check_marked_texts(results: Sequence[Fields], data: Fields, renaming: Renaming) -> None:
    for result in results:
        tag = column_name(str(result.get("to_name")))
        if result.get("type") == "labels" and tag in data and renaming.part_of(tag) is None:
            cure = option("columns", f"hypothesis={tag}")
            raise ValueError(f"there are spans in {shown(tag)}, which is not one of the texts. Name it, as in {cure}")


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
    part = 0 if len(texts) == 1 else renaming.part_of(tag)
    if part is None:
        fitting = [number for number, text in enumerate(texts) if _fitting_offsets(value, text)]
        if len(fitting) != 1:
            raise BadSpanError(
                f"it is unclear which text the span {shown(value.get('text'))} of {shown(tag)} is in. "
                "Name the tag after its text, as premise or hypothesis"
            )
        (part,) = fitting
    text = texts[part]
    if "text" not in value:
        note_emoji_before(value.get("end"), text, reading)
    as_given = {name: value.get(name) for name in ("start", "end", "text")}
    return MarkedSpan(part, _fitting_offsets(value, text) or as_given, _names(value.get("labels", [])))


def _fitting_offsets(value: Fields, text: str) -> dict[str, object] | None:
    """Those at which the stated text stands. A browser counts UTF-16 units, of which an emoji has two."""
    start, end = values.whole_number(value.get("start")), values.whole_number(value.get("end"))
    if start is None or end is None or "text" not in value or not 0 <= start < end:
        return None
    stated = str(value["text"])
    for in_units in (False, True):
        first, last = (_characters(text, offset) if in_units else offset for offset in (start, end))
        if reads_as(text[first:last], stated) or reads_as(text[first:last], stated.replace("\\n", "\n")):
            return {"start": first, "end": last}
    return None


def _characters(text: str, units: int) -> int:
    return len(text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))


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
        reading.remark(f"the choices {shown(control)} are read as the gold label.")
    if len(chosen) > 1:
        reading.remark(f"the annotators chose {shown(sorted(chosen))}, so the task has no label.", "several classes")
    return Fields(row, label=chosen.pop()) if len(chosen) == 1 else row
