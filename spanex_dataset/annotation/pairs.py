"""Which rows can be annotated, and with what text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from spanex_common.arguments import Json
from spanex_dataset.formats.fever import evidence_sentences
from spanex_dataset.formats.fields import LABEL_FIELDS, PART_NAMES
from spanex_dataset.formats.gold_labels import note_class_ids, with_label_names
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.read_options import option
from spanex_dataset.formats.rows import parse_record
from spanex_dataset.formats.values import Fields, Record
from spanex_dataset.schema import LABELS, Instance
from spanex_dataset.wiki.evidence import SEVERAL_SENTENCES, NoEvidenceError, Wiki, groups_to_look_up

_LABELS_REMEMBERED = 10


@dataclass
class ChosenPairs:
    pairs: list[tuple[Record, Instance]] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    not_found: list[str] = field(default_factory=list)  # The claims whose sentence the wiki pages lack, and why.

    def evidence(self) -> Json:
        sources = Counter(pair.evidence_source for _, pair in self.pairs)
        return {"given": sources["given"], "retrieved": sources["retrieved"], "not_found": self.not_found}


def choose_pairs(
    records: Sequence[Record], reading: Reading, limit: int | None, wiki_folder: Path | None
) -> ChosenPairs:
    """No row after the last one that is needed is parsed or looked up."""
    wiki = Wiki(wiki_folder, records, reading) if wiki_folder else None
    choice, rest = ChosenPairs(), iter(records)
    label_examples: dict[str | None, Instance] = {}
    for name in LABEL_FIELDS:
        note_class_ids((record.row.get(name) for record in records if not isinstance(record.row, Instance)), reading)
    while True:
        batch = list(islice(rest, None if limit is None else limit - len(choice.pairs)))
        if not batch:
            break
        parsed = [parse_record(_without_pointers(record) if wiki else record, reading) for record in batch]
        for instance in parsed:
            if len(label_examples) < _LABELS_REMEMBERED:
                label_examples[instance.label] = instance
        # What "n" means depends on the other labels.
        named = with_label_names([*parsed, *label_examples.values()], reading)
        for record, instance in zip(batch, named, strict=False):
            _consider(record, instance, wiki, choice)
    reading.finish()
    if not choice.pairs:
        first = f" First of all, {choice.not_found[0]}." if choice.not_found else ""
        reasons = ", ".join(f"{count:,} × {what}" for what, count in choice.left_out.items())
        cause = f"Left out: {reasons}" if reasons else "The data holds no rows"
        raise ValueError(f"There is no pair to export. {cause}.{first}")
    return choice


def _without_pointers(record: Record) -> Record:
    if groups_to_look_up(record) is None:
        return record
    blank = {name: "" for name in PART_NAMES[0] if name in record.row} or {"evidence": ""}
    return record._replace(row=Fields(record.row, **blank))


def _consider(record: Record, instance: Instance, wiki: Wiki | None, choice: ChosenPairs) -> None:
    groups = groups_to_look_up(record) if wiki else None
    evidence = None if isinstance(record.row, Instance) or groups is not None else record.row.get("evidence")
    needed_texts = instance.texts if groups is None else instance.texts[1:]
    if isinstance(evidence, list) and len(evidence_sentences(evidence)) > 1:
        choice.left_out[SEVERAL_SENTENCES] += 1
    elif instance.hypothesis is None or not all(text.strip() for text in needed_texts):
        choice.left_out["rows without two texts"] += 1
    elif instance.label and instance.label.isdecimal():
        cure = option("data_labels", ",".join(LABELS))
        raise ValueError(f"{record.place}: the label is {instance.label}. Name the classes from 0, as in {cure}.")
    elif instance.label not in LABELS:
        choice.left_out["pairs without a gold label"] += 1
    elif wiki is None or groups is None:
        choice.pairs.append((record, instance))
    else:
        try:
            choice.pairs.append((record, wiki.with_evidence(instance, groups)))
        except NoEvidenceError as error:
            choice.left_out[error.kind] += 1
            if error.detail:
                choice.not_found.append(f"{record.place}: {error.detail}")
