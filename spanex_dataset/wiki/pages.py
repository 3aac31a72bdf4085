"""Stream FEVER's `wiki-pages`, which are too large for memory."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tqdm.auto import tqdm

from spanex_common.messages import counted, first_line, shown
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.values import whole_number
from spanex_dataset.wiki.pointers import page_name

MAX_PAGE_BYTES = 2**24

_SHAPE = 'Give FEVER\'s wiki-pages, in UTF-8, with a page on each line: {"id": "Its_name", "lines": "0\\tA sentence ."}'


class Page(NamedTuple):
    name: str
    written_lines: str

    def sentences(self, passed_over: Counter[str]) -> dict[int, str]:
        """By their numbers. A line holds the number, the sentence and then its links, with tabs between them."""
        sentences: dict[int, str] = {}
        for line in self.written_lines.split("\n"):
            written, sentence, *_ = f"{line}\t".split("\t", 2)
            number = whole_number(written)
            if number is not None and not sentences.get(number):
                sentences[number] = sentence.strip()
            elif line.strip():
                passed_over["lines without a sentence number of their own"] += 1
        return sentences


def dump_files(folder: Path, reading: Reading) -> list[Path]:
    if not folder.exists():
        raise FileNotFoundError(f"{folder} does not exist. Give --wiki the folder wiki-pages, from fever.ai.")
    files: list[Path] = []
    others: list[Path] = []
    for path in sorted(folder.iterdir()) if folder.is_dir() else [folder]:
        if path.name.startswith("."):
            continue
        if path.is_file() and path.suffix.casefold() == ".jsonl":
            files.append(path)
        else:
            others.append(path)
    names = shown([path.name for path in others], 200)
    if not files:
        raise ValueError(f"{folder} has no .jsonl file, only {names}. Unpack wiki-pages.zip, and give its wiki-pages.")
    if others:
        reading.remark(f"{folder}: only .jsonl files are read, and not {counted(len(others), 'other')}: {names}.")
    return files


def read_pages(files: Sequence[Path], purpose: str) -> Iterator[Page]:
    total = sum(path.stat().st_size for path in files)
    with tqdm(desc=purpose, total=total, unit="B", unit_scale=True, leave=False, mininterval=0.5) as bar:
        for path in files:
            with path.open("rb") as file:
                for number, line in enumerate(iter(partial(file.readline, MAX_PAGE_BYTES + 1), b""), 1):
                    bar.update(len(line))
                    try:
                        if line.strip():
                            yield _page(line)
                    except ValueError as error:
                        raise ValueError(f"{path}, line {number}: {error}. {_SHAPE}.") from None


def _page(line: bytes) -> Page:
    if len(line) > MAX_PAGE_BYTES:
        raise ValueError(f"it has more than {MAX_PAGE_BYTES:,} bytes, which is the limit for a page")
    try:
        row = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{shown(line, 40)} cannot be read as JSON ({first_line(error)})") from None
    if not (isinstance(row, dict) and isinstance(row.get("id"), str) and isinstance(row.get("lines"), str)):
        raise ValueError(f"{shown(row)} lacks an id or lines as text")
    try:
        (row["id"] + row["lines"]).encode()
    except UnicodeEncodeError:
        raise ValueError(f"the page {shown(row['id'])} holds half a character") from None
    return Page(page_name(row["id"]), row["lines"])
