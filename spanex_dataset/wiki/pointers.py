"""Original FEVER's evidence: pointers to sentences of its wiki pages."""

import unicodedata
from typing import NamedTuple

from spanex_dataset.formats.values import plain, whole_number


class Pointer(NamedTuple):
    page: str
    number: int


def page_name(written: str) -> str:
    """FEVER's claims and its wiki pages do not spell accents alike."""
    return unicodedata.normalize("NFC", written)


def pointer_groups(evidence: object) -> list[set[Pointer]] | None:
    """The sets of sentences that each decide the claim, or None for evidence that is not made of pointers."""
    for groups in (evidence, [evidence], [[evidence]]):  # Groups as FEVER has them, one group, or one pointer.
        found = _as_groups(plain(groups))
        if found is not None:
            return found
    return None


def _as_groups(groups: object) -> list[set[Pointer]] | None:
    if not isinstance(groups, list):
        return None
    found = []
    for group in map(plain, groups):
        if not isinstance(group, list):
            return None
        pointers = set()
        for entry in map(plain, group):
            if not (isinstance(entry, list) and len(entry) in (2, 4)):
                return None
            *ids, page, written = entry
            number = whole_number(written)
            has_ids = all(each is None or whole_number(each) is not None for each in ids)
            if has_ids and isinstance(page, str) and number is not None:
                pointers.add(Pointer(page_name(page), number))
            elif (page, written) != (None, None):  # Those of a claim with no gold evidence.
                return None
        if pointers:
            found.append(pointers)
    return found
