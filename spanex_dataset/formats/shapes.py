"""Tell the shape of a source from all of its rows, and bring each into our loose format."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from spanex_dataset.formats import values
from spanex_dataset.formats.cells import read_cells, read_lists
from spanex_dataset.formats.columns import Renaming, with_inner_fields
from spanex_dataset.formats.fields import BARE_OFFSETS, LABEL_FIELDS, LIST_FIELDS, PART_NAMES
from spanex_dataset.formats.lines import has_span, have_bare_offsets, joined
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import NONE
from spanex_dataset.formats.span_lists import read_numbers
from spanex_dataset.formats.tools import doccano, eraser, esnli, label_studio
from spanex_dataset.formats.values import Record, TextRow
from spanex_dataset.schema import Instance

_ANLI_COLUMNS = {"premise": "context", "id": "uid"}
_PRODIGY_ANSWERS = ("accept", "reject", "ignore")


def in_our_format(stored: Sequence[Record], reading: Reading, path: Path | None = None) -> list[Record]:
    """`path` is the file that they come from, if any."""
    is_table = bool(stored) and isinstance(stored[0].row, TextRow)  # Its rows know their positions already.
    numbered = stored if is_table else [record._replace(position=number) for number, record in enumerate(stored)]
    if all(isinstance(record.row, Instance) for record in numbered):
        return list(numbered)
    records, names = _as_fields(numbered, reading)
    renaming = Renaming(_columns(names, reading), reading)
    if label_studio.is_export(records):  # Its names are a level down, in `data`.
        return label_studio.parse(records, renaming, reading)
    records = [_renamed(record, renaming, reading) for record in records]
    if is_table:
        read_cells(records, reading)
    read_numbers(records, reading)
    if all(str(record.row.get("answer", "accept")) in _PRODIGY_ANSWERS for record in records):
        _drop_unaccepted(records, reading)

    # Our own ways to give spans come first, then other tools', and last a bare start and end, which could be anything.
    if any(has_span(record.row) and not _has_any(record, LIST_FIELDS) for record in records):
        return _joined(records, reading, is_table=is_table)
    if not any(_has_any(record, ("interactions", "word_scores")) for record in records):
        if eraser.is_annotations(names):
            return eraser.parse(records, path, reading)
        if esnli.has_highlights(names):
            return esnli.parse(records, renaming, reading)
        if label_studio.span_controls(records):
            return label_studio.parse_flat(records, renaming, reading)
        if doccano.is_export(records):
            return doccano.parse(records, renaming, reading)
    has_lists = any(_has_any(record, (*LIST_FIELDS, "word_scores")) for record in records)
    if is_table:
        is_flat = has_lists or any(_has_any(record, BARE_OFFSETS) for record in records)
    else:
        is_flat = not has_lists and have_bare_offsets([record.row for record in records])
    return _joined(records, reading, is_table=is_table) if is_flat else records


def _joined(lines: list[Record], reading: Reading, *, is_table: bool) -> list[Record]:
    reading.is_foreign = True
    if not is_table:  # A frame that was read from a table has its gaps, and may have its texts for numbers.
        read_cells(lines, reading)
    return joined(lines, reading)


def _drop_unaccepted(records: Sequence[Record], reading: Reading) -> None:
    for record in records:
        if record.row.pop("answer", "accept") != "accept":
            reading.remark("A rejected or ignored answer gives no label and no spans.")
            for name in (*LABEL_FIELDS, *LIST_FIELDS):
                record.row.pop(name, None)


def _has_any(record: Record, names: Sequence[str]) -> bool:
    return not all(values.is_missing(record.row.get(name)) for name in names)


def _as_fields(records: Sequence[Record], reading: Reading) -> tuple[list[Record], dict[str, None]]:
    """The records with their keys in one spelling, and all those keys."""
    found = []
    names: dict[str, None] = {}
    for record in records:
        with reading.at(record.place):
            row = {"premise": record.row} if isinstance(record.row, str) else record.row
            fields = with_inner_fields(values.fields_of(row, "an instance"), reading.options.columns.values())
        names |= dict.fromkeys(fields)
        found.append(record._replace(row=fields))
    reading.field_names |= names
    return found, names


def _columns(names: Mapping[str, None], reading: Reading) -> Mapping[str, str]:
    given = reading.options.columns
    if "text" in names and given.get("hypothesis", NONE) not in (NONE, "text"):  # Bare offsets stay with that text.
        given = {f"text_{name}": name for name in BARE_OFFSETS if name not in given.values()} | dict(given)
    has_first_text = not {*names, *given}.isdisjoint(PART_NAMES[0])
    if has_first_text or not {"context", "hypothesis"} <= names.keys():
        return given
    anli = {ours: theirs for ours, theirs in _ANLI_COLUMNS.items() if ours not in names}
    return {ours: theirs for ours, theirs in anli.items() if theirs not in given.values()} | dict(given)


def _renamed(record: Record, renaming: Renaming, reading: Reading) -> Record:
    with reading.at(record.place):
        fields = renaming.row(record.row)
        read_lists(fields)
        for name in LIST_FIELDS:
            if name in fields:
                fields[name] = renaming.interactions(fields[name])
    return record._replace(row=fields)
