"""One row in our loose format, or the published one, as a checked instance."""

from collections.abc import Iterable
from dataclasses import replace

from spanex_common.messages import shown
from spanex_dataset import prompt_fields
from spanex_dataset.documents import FIXED_PARTS, evidence_spans, starts_when_joined, with_sentence_starts
from spanex_dataset.formats import values
from spanex_dataset.formats.columns import no_text_advice
from spanex_dataset.formats.fever import are_texts, evidence_sentences
from spanex_dataset.formats.fields import LABEL_FIELDS, LIST_FIELDS, PART_NAMES
from spanex_dataset.formats.gold_labels import label_of, note_class_ids
from spanex_dataset.formats.interactions import (
    check_count,
    check_scores,
    credited,
    parse_interaction,
    parse_interactions,
    ranked_words,
)
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.values import Fields, Record
from spanex_dataset.names import label_name
from spanex_dataset.schema import EVIDENCE_SOURCES, LABELS, ROW_FORMAT, Instance


def parse_records(records: Iterable[Record], reading: Reading | None = None) -> list[Instance]:
    return [parse_record(record, reading) for record in records]


def parse_record(record: Record, reading: Reading | None = None) -> Instance:
    reading = reading or Reading()
    with reading.at(record.place):
        instance = _parse_row(record.row, reading)
    interactions = list(instance.interactions)
    for line in record.lines:
        with reading.at(line.place), reading.one_span():
            interactions += parse_interaction(line.row, instance, reading)
            check_count(len(interactions))
    with reading.at(record.place):
        check_scores(interactions)
    return replace(instance, interactions=tuple(interactions), row=record.position)


def check_format(found: object, newest: int) -> None:
    number = values.whole_number(found)
    if number is None or not 1 <= number <= newest:
        raise ValueError(f"it has format {shown(found)}, and this release reads up to {newest}. Upgrade spanex")


def take_texts(fields: Fields, reading: Reading) -> tuple[str, str | None]:
    is_evidence = "premise" not in fields and "evidence" in fields
    premise, hypothesis = values.take(fields, PART_NAMES[0]), values.take(fields, PART_NAMES[1])
    if premise is None:
        if any(reading.options.columns.get(name, name) in reading.field_names for name in PART_NAMES[0]):
            raise ValueError("it has no text, as other rows do. Fill it in; or, if this is no instance, delete it")
        fields |= {} if hypothesis is None else {"hypothesis": hypothesis}
        raise ValueError(f"there is no text among {shown(list(fields), 200)}. {no_text_advice(fields, reading)}")
    if isinstance(premise, list):
        reading.is_foreign = True
        premise = " ".join(evidence_sentences(premise) if is_evidence or not are_texts(premise) else premise)
    if hypothesis is None or hypothesis != hypothesis:
        return values.text_of(premise, "the premise"), None
    hypothesis = " ".join(hypothesis) if isinstance(hypothesis, list) and are_texts(hypothesis) else hypothesis
    return values.text_of(premise, "the premise"), values.text_of(hypothesis, "the hypothesis")


def _parse_row(row: object, reading: Reading) -> Instance:
    if isinstance(row, Instance):
        return row
    fields = values.fields_of(row, "an instance")
    check_format(fields.pop("spanex_format", ROW_FORMAT), ROW_FORMAT)
    is_claim = "claim" in fields
    task = _folded_name(fields, "task") or ("fever" if is_claim else None)
    listed = values.first_of(fields, PART_NAMES[0])
    premise, hypothesis = take_texts(fields, reading)
    if "split_source" in fields and isinstance(fields.get("label"), int) and not reading.options.data_labels:
        note_class_ids(range(len(LABELS)), reading)  # It is from a built dataset, which has them all.
    given_label = values.take(fields, LABEL_FIELDS)
    label = label_of(given_label, reading, is_pair=hypothesis is not None, is_claim=is_claim)
    if label and label != "support" and (is_claim or task == "fever"):  # That may stand beside "oppose".
        label = label_name(label)
    is_published_snli = "relations" in fields and isinstance(given_label, str) and label in LABELS
    made_by = fields.pop("made_by", None)
    instance = Instance(
        premise=premise,
        hypothesis=hypothesis,
        id=values.name_of(fields.pop("id", None), "id"),
        original_id=values.name_of(fields.pop("original_id", None), "original_id"),
        task=task or ("snli" if is_published_snli else None),
        label=label,
        split=_folded_name(fields, "split"),
        split_source=values.name_of(fields.pop("split_source", None), "split_source"),
        evidence_source=_evidence_source(fields),
        prompt_fields=prompt_fields.checked(fields.pop(prompt_fields.KEY, {})),
        made_by=made_by if isinstance(made_by, dict) else None,
    )
    instance = _with_interactions(_as_document(instance, listed, fields, reading), fields, reading)
    reading.left_over(fields, beside_single_text=hypothesis is None)
    return instance


def _folded_name(fields: Fields, key: str) -> str | None:
    name = values.name_of(fields.pop(key, None), key)
    return name and name.casefold()


def _evidence_source(fields: Fields) -> str | None:
    """With any other value the field is the user's own, and is left over."""
    is_ours = str(fields.get("evidence_source")).strip().casefold() in EVIDENCE_SOURCES
    return _folded_name(fields, "evidence_source") if is_ours else None


def _as_document(instance: Instance, listed: object, fields: Fields, reading: Reading) -> Instance:
    evidence, starts = values.plain(fields.pop("evidence_sentences", None)), fields.pop("sentence_starts", None)
    has_evidence = not values.is_missing(evidence)
    if isinstance(listed, list) and are_texts(listed) and len(listed) > 1:
        starts = starts_when_joined(
            listed if " ".join(listed) == instance.premise else evidence_sentences(listed), are_sentences=has_evidence
        )
        reading.has_tokens |= not starts
    instance = with_sentence_starts(instance, values.list_of(starts, "sentence_starts")) if starts else instance
    fixed = fields.pop("fixed") if fields.get("fixed") in FIXED_PARTS else "hypothesis" if has_evidence else None
    sets = list(map(values.plain, values.list_of(evidence, "evidence_sentences"))) if has_evidence else []
    spans = parse_interactions(evidence_spans(instance, sets), instance, reading) if sets else ()
    return replace(instance, fixed=fixed, interactions=spans) if fixed else instance


def _with_interactions(instance: Instance, fields: Fields, reading: Reading) -> Instance:
    """A row's own `annotator` and `explainer` go to those of its interactions that name none."""
    items = values.take(fields, LIST_FIELDS)
    interactions = instance.interactions
    interactions += () if values.is_missing(items) else parse_interactions(items, instance, reading)
    annotator = values.annotator_of(fields.pop("annotator", None))
    if annotator is not None:
        interactions = tuple(
            replace(each, annotator=annotator) if each.annotator is None else each for each in interactions
        )

    listed = fields.pop("explainers", None)
    names = [] if values.is_missing(listed) else values.list_of(listed, "explainers")
    explainer = values.name_of(fields.pop("explainer", None), "explainer")
    explainers = {name for name in (explainer, *(values.name_of(each, "explainer") for each in names)) if name}
    explainers.discard("annotation")
    if explainer in explainers:
        interactions = credited(interactions, explainer)
    word_scores = fields.pop("word_scores", None)
    if not values.is_missing(word_scores):
        interactions += credited(ranked_words(word_scores, instance), explainer or "word_scores")
    return replace(instance, interactions=interactions, explainers=tuple(sorted(explainers)))
