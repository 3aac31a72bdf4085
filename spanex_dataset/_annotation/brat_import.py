"""Read annotators' brat folders back, and add the system interactions."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanex_dataset._annotation.brat_layout import PAIRS_FILE, document
from spanex_dataset._annotation.brat_standoff import read_standoff
from spanex_dataset._annotation.derive import with_system_interactions
from spanex_dataset._atomic import check_file_writable, json_lines, write_file
from spanex_dataset._messages import counted
from spanex_dataset._reading.files import decoded, file_records, read_bytes
from spanex_dataset._reading.rows import parse_record
from spanex_dataset._schema import Instance, Interaction, to_row

PathLike = str | os.PathLike[str]

_PROBLEMS_SHOWN = 50


def import_brat(folders: PathLike | Sequence[PathLike], out: PathLike) -> dict[str, Any]:
    """Write the annotated pairs to `out` as JSON Lines, and return the counts of what was read and passed over.

    `folders` is a project that `export_brat` wrote, or its annotators' folders. Nothing is written if any span or link
    is faulty; the error lists them all.
    """
    annotators = _numbered([folders] if isinstance(folders, str | os.PathLike) else folders)
    check_file_writable(Path(out), [folder / PAIRS_FILE for folder in annotators.values()])
    links: dict[tuple[str, Instance], dict[int, list[Interaction]]] = {}
    problems: list[str] = []
    passed_over: Counter[str] = Counter()
    for annotator, folder in annotators.items():
        documents = dict(_documents(folder))
        passed_over["documents that were not exported"] += sum(p.stem not in documents for p in folder.glob("*.ann"))
        for name, instance in documents.items():
            text_file, standoff = folder / f"{name}.txt", folder / f"{name}.ann"
            if not standoff.is_file():
                passed_over["documents without an .ann file"] += 1
            elif text_file.is_file() and _lines(decoded(read_bytes(text_file), text_file)) != _lines(
                document(instance)[0]
            ):
                problems.append(f"{text_file} was edited after the export. Restore it, so that the offsets hold.")
            else:
                own = read_standoff(standoff, instance, annotator, problems, passed_over)
                links.setdefault((name, instance), {})[annotator] = own
    if problems:
        heading = f"{counted(len(problems), 'fault')} in the annotations; nothing was written."
        more = [f"... and {len(problems) - _PROBLEMS_SHOWN:,} more"] if len(problems) > _PROBLEMS_SHOWN else []
        raise ValueError("\n".join([heading, *problems[:_PROBLEMS_SHOWN], *more]))
    if not links:
        raise ValueError(f"No .ann file in {', '.join(map(str, annotators.values()))} belongs to an exported pair.")

    instances = [
        with_system_interactions(replace(pair, interactions=tuple(each for own in by.values() for each in own)), by)
        for (_, pair), by in links.items()
    ]
    write_file(Path(out), json_lines(map(to_row, instances)))
    return {
        "instances": len(instances),
        "annotators": {number: str(folder) for number, folder in annotators.items()},
        "links": sum(len(own) for by in links.values() for own in by.values()),
        "documents_without_links": sum(not own for by in links.values() for own in by.values()),
        "passed_over": dict(+passed_over),
    }


def _numbered(paths: Sequence[PathLike]) -> dict[int, Path]:
    """Each annotator's folder, under the number that ends its name, or else under its position."""
    folders: list[Path] = []
    for path in map(Path, paths):
        found = (
            [path] if (path / PAIRS_FILE).is_file() else sorted(file.parent for file in path.glob(f"*/{PAIRS_FILE}"))
        )
        if not found:
            raise FileNotFoundError(
                f"{path} has no {PAIRS_FILE}, which says what each document is. "
                "Give a project that `spanex brat export` wrote, or its annotators' folders."
            )
        if orphan := next((file.parent for file in path.glob("*/*.ann") if file.parent not in found), None):
            raise FileNotFoundError(f"{orphan} has annotations but no {PAIRS_FILE}. Copy it from another annotator's.")
        folders += found
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise ValueError("An annotator's folder is given twice. Name each one once.")
    numbers = [int(match.group()) for folder in folders if (match := re.search(r"[0-9]{1,9}$", folder.name))]
    return dict(zip(numbers if len(set(numbers)) == len(folders) else range(len(folders)), folders, strict=True))


def _documents(folder: Path) -> Iterator[tuple[str, Instance]]:
    for record in file_records(folder / PAIRS_FILE):
        instance = parse_record(record)
        if not re.fullmatch("[0-9]+", str(record.row.get("document"))) or instance.hypothesis is None:
            raise ValueError(f"{record.place} is not as `spanex brat export` wrote it. Restore the file.")
        yield record.row["document"], instance


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.rstrip().splitlines()]
