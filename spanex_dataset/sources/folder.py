"""A file, or the data files in a folder."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from spanex_dataset.building.extended import merged
from spanex_dataset.formats.files import file_records, is_data_file
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.rows import parse_records
from spanex_dataset.formats.shapes import in_our_format
from spanex_dataset.formats.tools import doccano, eraser
from spanex_dataset.formats.values import annotator_of
from spanex_dataset.names import splits_named_in
from spanex_dataset.schema import Instance
from spanex_dataset.sources.part import Part

_MOST_NAMED = 20
_NO_DATA = re.compile(
    r"(\.|~\$).*|__MACOSX|Thumbs\.db|desktop\.ini|readme(\.\w+)?|licen[cs]e(\.md|\.txt)?|citation\.\w+", re.IGNORECASE
)


def data_files(path: Path, reading: Reading) -> list[Path]:
    """The file itself, or those directly in the folder. All else in it is named in a note."""
    if not path.exists():
        raise FileNotFoundError(
            f"{path} does not exist. Give a file, a folder, a Hub dataset as ORG/NAME, or one of: sample, snli, fever."
        )
    if not path.is_dir():
        return [path]
    entries = sorted(path.iterdir())
    if _is_eraser(entries):  # Its rows lead to their documents.
        entries = [entry for entry in entries if entry.name not in eraser.DOCUMENTS]
    files = list(filter(is_data_file, entries))
    passed_over = _listed(path, [entry for entry in entries if not is_data_file(entry)])
    if not files:
        held = f" It holds {passed_over}: give one of those, or its folder." if passed_over else ""
        raise ValueError(f"{path} holds no JSON, JSON Lines, Parquet, Excel, CSV or TSV file.{held}")
    if passed_over:
        reading.remark(f"{path}: skipped {passed_over}. Data files are read if they lie in the folder itself.")
    return files


def file_parts(path: Path, reading: Reading) -> list[Part]:
    files = data_files(path, reading)
    splits = splits_of(files) if path.is_dir() else {}
    instances, sizes, doccano_files = {}, {}, 0
    for file in files:
        stored = list(file_records(file, reading))
        doccano_files += len(files) > 1 and doccano.is_export(stored)
        instances[file] = parse_records(in_our_format(stored, reading, file), reading)
        sizes[file] = max(len(stored), stored[-1].position + 1) if stored else 0
        if not stored and len(files) > 1:
            reading.remark(f"{file} holds no rows.")
    are_annotators = doccano_files == len(files) and not splits
    instances = _by_annotator(instances) if are_annotators else merged(instances, reading)
    return [Part.of(own, sizes[file], splits.get(file)) for file, own in instances.items()]


def _by_annotator(files: Mapping[Path, list[Instance]]) -> dict[Path, list[Instance]]:
    """doccano exports a file for each annotator, named after them. Files with no text in common are batches instead."""
    files_by_text: Counter[object] = Counter()
    for instances in files.values():
        files_by_text.update({instance.texts for instance in instances})
    if max(files_by_text.values(), default=0) < 2:
        return dict(files)
    joined: dict[object, tuple[Path, Instance]] = {}
    for path, instances in files.items():
        seen: Counter[object] = Counter()
        for instance in instances:
            identity = instance.texts, instance.id, instance.label
            seen[identity] += 1
            own = tuple(
                replace(each, annotator=annotator_of(path.stem)) if each.annotator is None else each
                for each in instance.interactions
            )
            home, first = joined.get((identity, seen[identity]), (path, replace(instance, interactions=())))
            joined[identity, seen[identity]] = home, replace(first, interactions=first.interactions + own)
    by_home: dict[Path, list[Instance]] = {path: [] for path in files}
    for home, instance in joined.values():
        by_home[home].append(instance)
    return by_home


def _is_eraser(entries: Sequence[Path]) -> bool:
    for entry in entries:
        if entry.name in ("train.jsonl", "val.jsonl", "test.jsonl") and entry.is_file():
            with entry.open("rb") as file:
                if b'"annotation_id"' in file.readline(2**20):
                    return True
    return False


def splits_of(files: Sequence[Path]) -> dict[Path, str]:
    """One file called my_test.csv among others is no sign of splits."""
    splits = {}
    for file in files:
        named = splits_named_in(file.name)
        if len(named) == 1:
            splits[file] = named.pop()
    return splits if len(splits) == len(files) or len(set(splits.values())) > 1 else {}


def _listed(folder: Path, entries: Sequence[Path]) -> str:
    names = [str(path.relative_to(folder)) for path in islice(_files_in(entries), _MOST_NAMED + 1)]
    return ", ".join(names[:_MOST_NAMED]) + (" and more" if len(names) > _MOST_NAMED else "")


def _files_in(entries: Sequence[Path]) -> Iterator[Path]:
    """A folder's own files are named, and its folders by their names alone."""
    for entry in entries:
        if not _NO_DATA.fullmatch(entry.name):
            inside = sorted(entry.iterdir()) if entry.is_dir() else [entry]
            yield from (path for path in inside if not _NO_DATA.fullmatch(path.name))
