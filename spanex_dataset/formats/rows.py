"""One row, in any format that we read, as a checked instance."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from spanex_common.messages import located, shown
from spanex_dataset.formats import values
from spanex_dataset.formats.fever import evidence_sentences
from spanex_dataset.formats.interactions import (
    PART_NAMES,
    TypeMap,
    check_count,
    check_scores,
    credited,
    parse_interaction,
    parse_interactions,
    ranked_words,
)
from spanex_dataset.names import is_fever_label, label_name
from spanex_dataset.schema import LABELS, ROW_FORMAT, Instance


class Record(NamedTuple):
    """A row as it was stored, and its place for messages."""

    place: str
    row: Any  # From a file it is a JSON object, and from memory whatever the user gave.
    # A table gives each interaction a line of its own.
    lines: tuple["Record", ...] = ()


def parse_records(records: Iterable[Record], type_map: TypeMap | None = None) -> list[Instance]:
    return [parse_record(record, type_map) for record in records]


def parse_record(record: Record, type_map: TypeMap | None = None) -> Instance:
    with located(record.place):
        instance = parse_row(record.row, type_map)
    if not record.lines:
        return instance
    interactions = list(instance.interactions)
    for line in record.lines:
        with located(line.place):
            interactions.extend(parse_interaction(line.row, instance, type_map))
            check_count(len(interactions))
    with located(record.place):
        check_scores(interactions)
    return replace(instance, interactions=tuple(interactions))


def parse_row(row: object, type_map: TypeMap | None = None) -> Instance:
    if isinstance(row, Instance):
        return row
    fields = values.fields_of({"premise": row} if isinstance(row, str) else row, "an instance")
    check_format(fields.get("spanex_format", ROW_FORMAT), ROW_FORMAT)
    premise, hypothesis = _texts(fields)
    given_label = values.first_of(fields, ("label", "gold_label"))
    split = values.name_of(fields.get("split"), "split")
    instance = Instance(
        premise=premise,
        hypothesis=hypothesis,
        id=values.name_of(fields.get("id"), "id"),
        original_id=values.name_of(fields.get("original_id"), "original_id"),
        task=_task(fields, given_label),
        label=_label(given_label, is_pair=hypothesis is not None, is_claim="claim" in fields),
        split=split and split.casefold(),
        split_source=values.name_of(fields.get("split_source"), "split_source"),
    )

    return _with_interactions(instance, fields, type_map)


def check_format(found: object, newest: int) -> None:
    number = values.whole_number(found)
    if number is None or not 1 <= number <= newest:
        raise ValueError(f"it has format {shown(found)}, and this release reads up to {newest}. Upgrade spanex")


def _with_interactions(instance: Instance, fields: Mapping[str, object], type_map: TypeMap | None) -> Instance:
    """A row's own `annotator` and `explainer` go to those of its interactions that name none."""
    items = values.first_of(fields, ("interactions", "relations"))
    interactions = () if values.is_missing(items) else parse_interactions(items, instance, type_map)
    annotator = values.annotator_of(fields.get("annotator"))
    if annotator is not None:
        interactions = tuple(
            replace(each, annotator=annotator) if each.annotator is None else each for each in interactions
        )

    listed = [values.name_of(each, "explainer") for each in values.list_of(fields.get("explainers", []), "explainers")]
    explainer = values.name_of(fields.get("explainer"), "explainer")
    explainers = {name for name in (*listed, explainer) if name and name != "annotation"}
    if explainer in explainers:
        interactions = credited(interactions, explainer)
    if "word_scores" in fields:
        interactions += credited(ranked_words(fields["word_scores"], instance), explainer or "word_scores")
    check_scores(interactions)
    return replace(instance, interactions=interactions, explainers=tuple(sorted(explainers)))


def _texts(fields: Mapping[str, object]) -> tuple[str, str | None]:
    premise, hypothesis = (values.first_of(fields, names) for names in PART_NAMES)
    if premise is None:
        raise ValueError(
            f"there is no text among the fields {shown(list(fields))}. Name it {' or '.join(PART_NAMES[0])}"
        )
    if "premise" not in fields and "evidence" in fields and isinstance(premise, list):
        premise = " ".join(evidence_sentences(map(values.plain, premise)))
    if hypothesis is None or hypothesis != hypothesis:
        return values.text_of(premise, "the premise"), None
    return values.text_of(premise, "the premise"), values.text_of(hypothesis, "the hypothesis")


def _label(value: object, *, is_pair: bool, is_claim: bool) -> str | None:
    if values.whole_number(value) == -1 or value == "-":  # SNLI's two ways to say that there is no gold label
        return None
    if is_claim and not isinstance(value, str) and values.whole_number(value) is not None:
        raise ValueError(f"the label is {value}, and FEVER's classes have no agreed order. Write the name instead")
    name = values.class_of(value, "label", LABELS) if is_pair else values.name_of(value, "label")
    return name and label_name(name)


def _task(fields: Mapping[str, object], label: object) -> str | None:
    task = values.name_of(fields.get("task"), "task")
    if task:
        return task.casefold()
    if "claim" in fields or (isinstance(label, str) and is_fever_label(label)):
        return "fever"
    return "snli" if "relations" in fields and isinstance(label, str) and label_name(label) in LABELS else None
