"""ERASER's annotations, whose evidence counts the tokens of documents in `docs/` or `docs.jsonl` beside them."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_dataset.formats import values
from spanex_dataset.formats.files import file_records, read_text
from spanex_dataset.formats.notes import BadSpanError, Reading
from spanex_dataset.formats.values import Fields, Record
from spanex_dataset.names import is_fever_label
from spanex_dataset.schema import PARTS

DOCUMENTS = ("docs", "docs.jsonl")


class _Document(NamedTuple):
    sentences: list[str]
    starts: list[int]  # Of each token, and of one more after the last.


Documents = Callable[[str], _Document | None]


def is_annotations(names: Collection[str]) -> bool:
    return "annotation_id" in names and "evidences" in names


def parse(records: Sequence[Record], path: Path | None, reading: Reading) -> list[Record]:
    if path is None:
        raise ValueError("These rows are ERASER's, and hold no text. Give their file, with its documents beside it.")
    documents = _documents(path.parent, reading)
    is_query_fixed = _is_query_fixed(records)
    parsed = []
    for record in records:
        with reading.at(record.place):
            row = Fields(record.row)
            row["id"] = values.name_of(row.pop("annotation_id", None), "annotation_id")
            row["label"] = values.take(row, ("label", "classification"))
            evidences, query = _evidences(row.pop("evidences", [])), row.pop("query", None)
            row.pop("query_type", None)
            names = _document_names(row.pop("docids", None), evidences, str(row["id"]), documents)
            texts = {name: _found(name, documents, path) for name in names}
            row |= {part: document.sentences or "" for part, document in zip(PARTS, texts.values(), strict=False)}
            if len(texts) == 1 and not is_query_fixed and not values.is_missing(query):
                row |= {"hypothesis": query, "fixed": "hypothesis"}
            elif not is_query_fixed:
                reading.left_over({"query": query})
            lines = []
            for evidence in evidences:
                with reading.one_span():
                    lines.append(Record(record.place, _interaction(evidence, texts)))
        parsed.append(record._replace(row=dict(row), lines=tuple(lines)))
    return parsed


def _is_query_fixed(records: Sequence[Record]) -> bool:
    """Movies and e-SNLI ask the same of every row, which is their task and no input."""
    queries = {str(record.row.get("query")) for record in records}
    labels = {str(record.row.get("classification")).casefold() for record in records}
    if len(queries) > 1 or any(map(is_fever_label, labels)):
        return False
    return len(records) > 1 or labels <= {"pos", "neg", "entailment", "neutral", "contradiction"}


def _documents(folder: Path, reading: Reading) -> Documents:
    listed = {}
    if (folder / "docs.jsonl").is_file():
        for record in file_records(folder / "docs.jsonl", reading):
            with reading.at(record.place):
                listed[str(record.row.get("docid"))] = record.row.get("document")

    @cache
    def document(name: str) -> _Document | None:
        file = folder / "docs" / name
        is_in_docs = len(name) < 250 and Path(name).name == name and file.is_file()
        if name not in listed and not is_in_docs:
            return None
        text = values.text_of(listed[name] if name in listed else read_text(file, reading), "the document")
        lines = [" ".join(filter(None, line.strip().split(" "))) for line in text.split("\n") if line.strip()]
        tokens = " ".join(lines).split(" ")  # Other whitespace is part of a token.
        return _Document(lines, [0, *accumulate(len(token) + 1 for token in tokens)])

    return document


def _evidences(groups: object) -> list[Fields]:
    evidences = []
    for number, group in enumerate(values.list_of(groups, "evidences")):
        for each in values.list_of(group, "a group"):
            evidences.append(Fields(values.fields_of(each, "an evidence"), set=number))
    return evidences


def _document_names(listed: object, evidences: Sequence[Fields], own_id: str, documents: Documents) -> list[str]:
    """Where they are not listed, the evidence may touch only one of e-SNLI's two."""
    pair = [f"{own_id}_{part}" for part in PARTS]
    if listed:
        names = list(map(str, values.list_of(listed, "docids")))
    elif all(map(documents, pair)):
        names = pair
    else:
        names = [str(evidence.get("docid")) for evidence in evidences] or [own_id]
    names = sorted(dict.fromkeys(names), key=lambda name: name.endswith("hypothesis"))
    if len(names) > len(PARTS):
        raise ValueError(f"there are {len(names)} documents, {shown(names)}, and a model takes one or two. Join them")
    return names


def _found(name: str, documents: Documents, path: Path) -> _Document:
    document = documents(name)
    if document is None:
        raise ValueError(f"the document {shown(name)} is not in {' or '.join(DOCUMENTS)} beside {path.name}. Add it")
    return document


def _interaction(evidence: Fields, texts: dict[str, _Document]) -> dict[str, object]:
    name = str(evidence.get("docid"))
    if name not in texts:
        raise BadSpanError(f"there is evidence in {shown(name)}, which is not among the row's docids. Correct one")
    starts = texts[name].starts
    first, last = evidence.get("start_token"), evidence.get("end_token")
    start, end = values.whole_number(first), values.whole_number(last)
    if start is None or end is None or not 0 <= start < end < len(starts):
        raise BadSpanError(
            f"the tokens {shown([first, last])} are no span of {shown(name)}, which has {len(starts) - 1}. "
            "They count from 0, end exclusive"
        )
    stated = evidence.get("text")
    span = {"start": starts[start], "end": starts[end] - 1, "text": stated if isinstance(stated, str) else None}
    return {PARTS[list(texts).index(name)]: span, "evidence_set": evidence["set"]}
