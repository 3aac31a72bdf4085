"""The one sentence that a claim is annotated with: the one that it points to, or else the closest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_common.messages import shown
from spanex_dataset.formats.fever import with_source
from spanex_dataset.formats.fields import PART_NAMES
from spanex_dataset.formats.notes import Reading
from spanex_dataset.formats.values import Record, first_of, is_missing, text_of
from spanex_dataset.schema import Instance
from spanex_dataset.wiki.pages import dump_files, read_pages
from spanex_dataset.wiki.pointers import Pointer, pointer_groups

if TYPE_CHECKING:
    from spanex_dataset.wiki.search import Search

SEVERAL_SENTENCES = "claims with several evidence sentences"

Groups = Sequence[set[Pointer]]


class NoEvidenceError(Exception):
    """The claim is left out. `kind` is counted, and `detail`, if there is one, is listed."""

    def __init__(self, kind: str, detail: str | None = None) -> None:
        self.kind, self.detail = kind, detail


def groups_to_look_up(record: Record) -> Groups | None:
    """None for a row that has its first text already, or that is no claim."""
    if isinstance(record.row, Instance) or first_of(record.row, PART_NAMES[1]) is None:
        return None
    for name in PART_NAMES[0]:
        if not is_missing(record.row.get(name)):
            return pointer_groups(record.row[name])
    return [] if "claim" in record.row else None


class Wiki:
    """Neither the pass for the pointers nor the index is made before a claim needs it."""

    def __init__(self, folder: Path, records: Iterable[Record], reading: Reading) -> None:
        self._folder, self._reading = folder, reading
        self._files = dump_files(folder, reading)
        self._wanted: set[str] = set()
        for record in records:
            pointer = _first_single(groups_to_look_up(record) or [])
            if pointer:
                self._wanted.add(pointer.page)

    def with_evidence(self, claim: Instance, groups: Groups) -> Instance:
        if groups:
            sentence, source = self._pointed_to(groups), "given"
        elif claim.label == "neutral":
            sentence, source = self._closest(str(claim.hypothesis)), "retrieved"
        else:
            raise NoEvidenceError("claims that lack their gold evidence", "it is not NEI, but points to no sentence")
        return replace(
            claim,
            premise=text_of(sentence, f"its sentence in {self._folder}"),
            evidence_source=source,
            task=claim.task or "fever",
            original_id=claim.original_id or claim.id,
        )

    def _pointed_to(self, groups: Groups) -> str:
        pointer = _first_single(groups)
        if pointer is None:
            raise NoEvidenceError(SEVERAL_SENTENCES)
        if pointer.page not in self._pages:
            raise NoEvidenceError("claims whose page is missing", f"there is no page {shown(pointer.page)}")
        sentence = self._pages[pointer.page].get(pointer.number)
        if not sentence:
            state = "missing" if sentence is None else "empty"
            detail = f"sentence {pointer.number} of {shown(pointer.page)} is {state}"
            raise NoEvidenceError(f"claims whose sentence is {state}", detail)
        return with_source(pointer.page, sentence)

    def _closest(self, claim: str) -> str:
        found = self._search.closest(claim)
        if not found:
            raise NoEvidenceError("NEI claims that match no page", f"no page shares a word with {shown(claim)}")
        return found[0]

    @cached_property
    def _pages(self) -> dict[str, dict[int, str]]:
        """The sentences of the wanted pages. Of several with one name, the first that is not empty counts."""
        found: dict[str, dict[int, str]] = {}
        passed_over: Counter[str] = Counter()
        for page in read_pages(self._files, "Looking up the evidence"):
            if page.name in self._wanted:
                if any(found.get(page.name, {}).values()):
                    passed_over["later pages of the same name"] += 1
                else:
                    found[page.name] = page.sentences(passed_over)
        for what, count in passed_over.items():
            self._reading.remark(f"{self._folder}: passed over on the pages that claims point to: {count:,} × {what}.")
        return found

    @cached_property
    def _search(self) -> "Search":
        from spanex_dataset.wiki.cache import cached_search  # Its imports are slow.

        return cached_search(self._folder, self._files)


def _first_single(groups: Groups) -> Pointer | None:
    for group in groups:
        if len(group) == 1:
            return min(group)
    return None
