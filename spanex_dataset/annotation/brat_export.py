"""Write pairs as a brat project, with one folder for each annotator."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.writing import is_vacant, json_lines, write_new_folder
from spanex_dataset.annotation.brat_layout import ENTITIES, PAIRS_FILE, RELATIONS, document
from spanex_dataset.formats.fever import evidence_sentences
from spanex_dataset.formats.gold_labels import with_label_names
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.record import Record
from spanex_dataset.formats.rows import parse_record
from spanex_dataset.schema import LABELS, SYSTEM_TYPES, Annotator, Instance, Interaction, Span, to_row

MAX_ANNOTATORS = 100

_COLOURS = {"High": "#56B4E9", "Low": "#F0E442"}


def write_project(
    records: Iterable[Record], reading: Reading, out: Path, annotators: int | None, limit: int | None
) -> Json:
    if not is_vacant(out):
        raise FileExistsError(f"{out} is not empty, and may hold someone's annotations. Choose another --out.")
    if annotators is not None and not 1 <= annotators <= MAX_ANNOTATORS:
        raise ValueError(f"--annotators is {annotators}. Give a number from 1 to {MAX_ANNOTATORS}.")
    left_out: Counter[str] = Counter()
    pairs = list(islice(_pairs(records, reading, left_out), limit))
    reading.finish()
    if not pairs:
        raise ValueError(f"There is no pair to export. Left out: {dict(+left_out)}.")
    people = _people(pairs, annotators)

    files = {name: text.encode() for name, text in _configuration().items()}
    names = [f"{number:05d}" for number in range(1, len(pairs) + 1)]
    listing = json_lines(
        {"document": name, **to_row(replace(pair, interactions=(), explainers=()))}
        for name, pair in zip(names, pairs, strict=True)
    )
    for person in people:
        files[f"annotator_{person}/{PAIRS_FILE}"] = listing
        for name, pair in zip(names, pairs, strict=True):
            files[f"annotator_{person}/{name}.txt"] = document(pair)[0].encode()
            files[f"annotator_{person}/{name}.ann"] = _standoff(pair, person).encode()
    write_new_folder(out, files)
    return {"documents": len(pairs), "annotators": len(people), "left_out": dict(+left_out)}


def _people(pairs: Sequence[Instance], wanted: int | None) -> list[Annotator]:
    """The data's annotators, and the lowest free numbers if more are wanted."""
    present: set[Annotator] = set()
    for pair in pairs:
        present.update(each.annotator for each in pair.annotations if each.annotator is not None)
    wanted = wanted or len(present) or 3
    free = [number for number in range(wanted) if number not in present]
    people = [*sorted(present, key=str), *free[: max(0, wanted - len(present))]]
    if not all(isinstance(person, int) and person >= 0 for person in people) or len(people) > MAX_ANNOTATORS:
        raise ValueError(f"The annotators are {people[:10]}. Number up to {MAX_ANNOTATORS} of them 0, 1, 2, ...")
    return people


def _fits_brat(link: Interaction) -> bool:
    return link.type in RELATIONS and link.level in ENTITIES and link.annotator is not None and all(link.spans)


def _pairs(records: Iterable[Record], reading: Reading, left_out: Counter[str]) -> Iterator[Instance]:
    for record in records:
        (instance,) = with_label_names([parse_record(record, reading)])
        evidence = None if isinstance(record.row, Instance) else record.row.get("evidence")
        if isinstance(evidence, list) and len(evidence_sentences(evidence)) > 1:
            left_out["claims with several evidence sentences"] += 1
        elif instance.hypothesis is None or not all(text.strip() for text in instance.texts):
            left_out["rows without two texts"] += 1
        elif instance.label not in LABELS:
            left_out["pairs without a gold label"] += 1
        else:
            links = list(filter(_fits_brat, instance.annotations))
            derived = sum(each.type in SYSTEM_TYPES for each in instance.interactions)
            left_out["system interactions, which import derives again"] += derived
            other = len(instance.interactions) - len(links) - derived
            left_out["interactions without a SpanEx type, a level, an annotator or two spans"] += other
            yield replace(instance, interactions=tuple(links))


def _standoff(instance: Instance, annotator: Annotator) -> str:
    text, starts = document(instance)
    entities: dict[tuple[str, Span], str] = {}
    links: list[str] = []
    for interaction in instance.interactions:
        if interaction.annotator == annotator:
            spans = [Span(at + s.start, at + s.end) for at, s in zip(starts, interaction.spans, strict=True) if s]
            ends = [entities.setdefault((str(interaction.level), span), f"T{len(entities) + 1}") for span in spans]
            links.append(f"R{len(links) + 1}\t{RELATIONS[str(interaction.type)]} Arg1:{ends[0]} Arg2:{ends[1]}\n")
    lines = []
    for (level, (start, end)), name in entities.items():
        lines.append(f"{name}\t{ENTITIES[level]} {start} {end}\t{text[start:end]}\n")
    return "".join(lines + links)


def _configuration() -> dict[str, str]:
    entities = list(ENTITIES.values())
    relations = [f"{name}\tArg1:{entity}, Arg2:{entity}" for name, entity in product(RELATIONS.values(), entities)]
    overlap = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    sections = {
        "annotation.conf": ["[entities]", *entities, "[relations]", *relations, overlap, "[events]", "[attributes]"],
        "visual.conf": ["[labels]", "[drawing]", *(f"{name}\tbgColor:{colour}" for name, colour in _COLOURS.items())],
        "tools.conf": ["[options]", "Sentences\tsplitter:newline", "Validation\tvalidate:all"],
    }
    return {name: "\n".join(lines) + "\n" for name, lines in sections.items()}
