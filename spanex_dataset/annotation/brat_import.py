"""Read annotators' brat folders back, and add the system interactions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from spanex_common.arguments import Json, PathLike, one_or_several
from spanex_common.messages import counted
from spanex_common.writing import json_lines, replace_file
from spanex_dataset.annotation.brat_layout import PAIRS_FILE, RELATIONS, document
from spanex_dataset.annotation.brat_standoff import read_standoff
from spanex_dataset.annotation.derive import with_system_interactions
from spanex_dataset.formats.files import file_records, read_text
from spanex_dataset.formats.rows import parse_record
from spanex_dataset.own_files import check_rows_replaceable
from spanex_dataset.schema import Instance, Interaction, to_row

_PROBLEMS_SHOWN = 50
_MADE_BY = {"method": "brat import"}

# For each document's name and pair, each annotator's links.
Links = dict[tuple[str, Instance], dict[int, list[Interaction]]]


def import_brat(folders: PathLike | Iterable[PathLike], out: PathLike) -> Json:
    """Read annotations back from brat, and return the counts of what was read and passed over.

    Nothing is written if any span or link is faulty; the error lists them all.

    Args:
        folders: A project that `export_brat` wrote, or its annotators' folders.
        out: The JSON Lines file to write. It may replace only an earlier import.
    """
    paths: list[PathLike] = one_or_several(folders)
    annotators = _numbered(_annotator_folders(paths))
    passed_over: Counter[str] = Counter()
    links = _read_links(annotators, passed_over)
    instances, sizes = [], []
    for (_, pair), by_annotator in links.items():
        marked = tuple(chain.from_iterable(by_annotator.values()))
        instances.append(with_system_interactions(replace(pair, interactions=marked), by_annotator))
        sizes += [len(own) for own in by_annotator.values()]

    annotators_of = {pair: by_annotator.keys() for (_, pair), by_annotator in links.items()}
    check_out = partial(check_rows_replaceable, Path(out), "brat import", partial(_is_imported_row, annotators_of))
    check_out()
    if not any(sizes):
        raise ValueError(f"There is no link in {', '.join(map(str, annotators))}. Annotate the pairs in brat first.")
    replace_file(Path(out), json_lines({**to_row(each), "made_by": _MADE_BY} for each in instances), check_out)
    return {
        "instances": len(instances),
        "annotators": {str(folder): number for folder, number in annotators.items()},
        "links": sum(sizes),
        "documents_without_links": sizes.count(0),
        "passed_over": dict(+passed_over),
    }


def _read_links(annotators: Mapping[Path, int], passed_over: Counter[str]) -> Links:
    links: Links = {}
    problems: list[str] = []
    for folder, annotator in annotators.items():
        for standoff, instance in _documents(folder, problems, passed_over):
            by_annotator = links.setdefault((standoff.stem, instance), {})
            if annotator in by_annotator:
                raise ValueError(
                    f"Annotator {annotator} has {standoff} twice. End each one's folder with its own number."
                )
            by_annotator[annotator] = read_standoff(standoff, instance, annotator, problems, passed_over)
    if problems:
        heading = f"{counted(len(problems), 'fault')} in the annotations; nothing was written."
        more = [f"... and {len(problems) - _PROBLEMS_SHOWN:,} more"] if len(problems) > _PROBLEMS_SHOWN else []
        raise ValueError("\n".join([heading, *problems[:_PROBLEMS_SHOWN], *more]))
    return links


def _is_imported_row(annotators_of: Mapping[Instance, Set[int]], instance: Instance, made_by: object) -> bool:
    """It holds just what an import writes: links that brat can make, and the system interactions for them.

    The first imports have no `made_by`, and a file from `read` may look the same. So such a row must also be one of
    the pairs at hand, with no annotator who is not being imported.
    """
    if instance.hypothesis is None:
        return False
    annotators = dict.fromkeys(each.annotator for each in instance.interactions if each.annotator is not None)
    links = []
    for each in instance.interactions:
        if each.type in RELATIONS and each.annotator is not None and all(each.spans):
            links.append(Interaction(each.premise, each.hypothesis, each.type, each.level, each.annotator))
    pair = replace(instance, interactions=())
    rebuilt = with_system_interactions(replace(pair, interactions=tuple(links)), annotators)
    if set(rebuilt.interactions) != set(instance.interactions):
        return False
    if made_by is None:
        return bool(annotators) and annotators.keys() <= annotators_of.get(pair, set())
    return made_by == _MADE_BY


def _annotator_folders(paths: Sequence[PathLike]) -> Iterator[Path]:
    for path in map(Path, paths):
        listings = [path / PAIRS_FILE] if (path / PAIRS_FILE).is_file() else sorted(path.glob(f"*/{PAIRS_FILE}"))
        found = [listing.parent for listing in listings]
        if not found:
            raise FileNotFoundError(
                f"{path} has no {PAIRS_FILE}, which says what each document is. "
                "Give a project that `spanex brat export` wrote, or its annotators' folders."
            )
        for file in path.glob("*/*.ann"):
            if file.parent not in found:
                raise FileNotFoundError(
                    f"{file.parent} has annotations but no {PAIRS_FILE}. Copy it from another annotator's."
                )
        yield from found


def _numbered(folders: Iterator[Path]) -> dict[Path, int]:
    """Each folder's annotator: the number that ends its name, or else the lowest one free."""
    by_place = {folder.resolve(): folder for folder in folders}
    stated = {folder: re.search("[0-9]{1,9}$", place.name) for place, folder in by_place.items()}
    taken = {int(match.group()) for match in stated.values() if match}
    free = (number for number in count() if number not in taken)
    return {folder: int(match.group()) if match else next(free) for folder, match in stated.items()}


def _documents(folder: Path, problems: list[str], passed_over: Counter[str]) -> Iterator[tuple[Path, Instance]]:
    """Each `.ann` file with its pair."""
    unclaimed = set(folder.glob("*.ann"))
    for record in file_records(folder / PAIRS_FILE):
        instance, name = parse_record(record), str(record.row.get("document"))
        if not name.isdecimal() or instance.hypothesis is None:
            raise ValueError(f"{record.place} is not as `spanex brat export` wrote it. Restore the file.")
        text_file, standoff = folder / f"{name}.txt", folder / f"{name}.ann"
        if standoff not in unclaimed:
            passed_over["documents without an .ann file"] += 1
        elif text_file.is_file() and _lines(read_text(text_file)) != _lines(document(instance)[0]):
            problems.append(f"{text_file} was edited after the export. Restore it, so that the offsets hold.")
        else:
            yield standoff, instance
        unclaimed.discard(standoff)
    passed_over["documents that were not exported"] += len(unclaimed)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().splitlines()]
