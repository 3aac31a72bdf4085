"""Write pairs as a brat project, with one folder for each annotator."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.writing import check_writable, is_vacant, json_lines, write_new_folder
from spanex_dataset.annotation.brat_layout import ENTITIES, HINT_PREFIX, PAIRS_FILE, RELATIONS, document
from spanex_dataset.annotation.hints import Hints, hints_of
from spanex_dataset.annotation.pairs import ChosenPairs
from spanex_dataset.formats.notes import Reading
from spanex_dataset.schema import SYSTEM_TYPES, Annotator, Instance, Interaction, Span, to_row

MAX_ANNOTATORS = 100

_COLOURS = {"High": "#56B4E9", "Low": "#F0E442"}
_HINT_COLOUR = "#EEEEEE"


def check_project(out: Path, annotators: int | None) -> None:
    if not is_vacant(out):
        raise FileExistsError(f"{out} is not empty, and may hold someone's annotations. Choose another --out.")
    if annotators is not None and not 1 <= annotators <= MAX_ANNOTATORS:
        raise ValueError(f"--annotators is {annotators}. Give a number from 1 to {MAX_ANNOTATORS}.")
    check_writable(out)


def write_project(
    choice: ChosenPairs, reading: Reading, out: Path, annotators: int | None, *, with_hints: bool
) -> Json:
    left_out = choice.left_out.copy()
    trees: Counter[str] = Counter(aligned=0, not_aligned=0, missing=0)
    pairs, hints = [], []
    for record, pair in choice.pairs:
        pairs.append(_with_brat_links(pair, left_out))
        hints.append(hints_of(record, pair, reading, trees) if with_hints else [[], []])
    reading.finish()
    people = _people(pairs, annotators)

    files = {name: text.encode() for name, text in _configuration(_hint_names(hints)).items()}
    names = [f"{number:05d}" for number in range(1, len(pairs) + 1)]
    listing = json_lines(
        {"document": name, **to_row(replace(pair, interactions=(), explainers=()))}
        for name, pair in zip(names, pairs, strict=True)
    )
    for person in people:
        files[f"annotator_{person}/{PAIRS_FILE}"] = listing
        for name, pair, own_hints in zip(names, pairs, hints, strict=True):
            files[f"annotator_{person}/{name}.txt"] = document(pair)[0].encode()
            files[f"annotator_{person}/{name}.ann"] = _standoff(pair, person, own_hints).encode()
    write_new_folder(out, files)
    done = {"documents": len(pairs), "annotators": len(people), "left_out": dict(+left_out)}
    return {**done, "trees": dict(trees)} if trees["aligned"] or trees["not_aligned"] else done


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


def _with_brat_links(pair: Instance, left_out: Counter[str]) -> Instance:
    links = list(filter(_fits_brat, pair.annotations))
    derived = sum(each.type in SYSTEM_TYPES for each in pair.interactions)
    left_out["system interactions, which import derives again"] += derived
    other = len(pair.interactions) - len(links) - derived
    left_out["interactions without a SpanEx type, a level, an annotator or two spans"] += other
    return replace(pair, interactions=tuple(links))


def _standoff(instance: Instance, annotator: Annotator, hints: Hints) -> str:
    text, starts = document(instance)
    entities: dict[tuple[str, Span], str] = {}

    def entity_id(kind: str, part: int, span: Span) -> str:
        in_document = Span(starts[part] + span.start, starts[part] + span.end)
        return entities.setdefault((kind, in_document), f"T{len(entities) + 1}")

    links: list[str] = []
    for link in instance.interactions:
        if link.annotator == annotator:
            ends = [entity_id(ENTITIES[str(link.level)], part, span) for part, span in enumerate(link.spans) if span]
            links.append(f"R{len(links) + 1}\t{RELATIONS[str(link.type)]} Arg1:{ends[0]} Arg2:{ends[1]}\n")
    for part, phrases in enumerate(hints):
        for label, span in phrases:
            entity_id(label, part, span)
    lines = []
    for (kind, (start, end)), name in entities.items():
        lines.append(f"{name}\t{kind} {start} {end}\t{text[start:end]}\n")
    return "".join(lines + links)


def _hint_names(hints: Iterable[Hints]) -> list[str]:
    names: set[str] = set()
    for premise, hypothesis in hints:
        names.update(phrase.label for phrase in premise + hypothesis)
    return sorted(names)


def _configuration(hint_names: Sequence[str]) -> dict[str, str]:
    entities = list(ENTITIES.values())
    relations = [f"{name}\tArg1:{entity}, Arg2:{entity}" for name, entity in product(RELATIONS.values(), entities)]
    overlap = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    labels = []
    colours = [f"{name}\tbgColor:{colour}" for name, colour in _COLOURS.items()]
    for name in hint_names:
        entities.append(f"!{name}")  # brat shows such a type, but does not offer it.
        labels.append(f"{name} | {name.removeprefix(HINT_PREFIX)}")
        colours.append(f"{name}\tbgColor:{_HINT_COLOUR}")
    sections = {
        "annotation.conf": ["[entities]", *entities, "[relations]", *relations, overlap, "[events]", "[attributes]"],
        "visual.conf": ["[labels]", *labels, "[drawing]", *colours],
        "tools.conf": ["[options]", "Sentences\tsplitter:newline", "Validation\tvalidate:all"],
    }
    return {name: "\n".join(lines) + "\n" for name, lines in sections.items()}
