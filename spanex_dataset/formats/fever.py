"""FEVER's evidence: its pointers, and its sentences as one text in the form that SpanEx gives it."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_dataset.formats.values import plain, whole_number

# SpanEx has round brackets for square ones.
_CODES = {"-LRB-": "(", "-LSB-": "(", "-LCB-": "{", "-RRB-": ")", "-RSB-": ")", "-RCB-": "}", "-COLON-": ":"}
_CODE = re.compile("|".join(_CODES))


class Pointer(NamedTuple):
    page: str
    number: int


def without_codes(text: str) -> str:
    return _CODE.sub(lambda match: _CODES[match.group()], text)


def evidence_sentences(evidence: Sequence[object]) -> list[str]:
    """Plain sentences; or each distinct `[title, ..., sentence]` entry as `[source: Page Title] sentence`."""
    is_one_entry = len(evidence) in (2, 3) and isinstance(evidence[0], str) and whole_number(evidence[1]) is not None
    entries = [evidence] if is_one_entry else list(map(plain, evidence))
    if any(isinstance(entry, list) and _is_pointer(entry) for entry in entries):
        _refuse_pointers(evidence)
    sentences = [_sentence(entry) for entry in entries]
    return sentences if are_texts(entries) else list(dict.fromkeys(sentences))


def page_name(written: str) -> str:
    """FEVER's claims and its wiki pages do not spell accents alike."""
    return unicodedata.normalize("NFC", written)


def page_title(name: str) -> str:
    return without_codes(name).replace("_", " ")


def with_source(page: str, sentence: str) -> str:
    return f"[source: {page_title(page)}] {without_codes(sentence)}"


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


def are_texts(items: Sequence[object]) -> bool:
    return all(isinstance(item, str) for item in items)


def _refuse_pointers(evidence: Sequence[object]) -> None:
    if pointer_groups(evidence) is None:
        raise ValueError(
            f"the evidence {shown(evidence)} is neither all sentences nor all pointers. "
            "Write each pointer as [annotation id, evidence id, page, sentence number]"
        )
    raise ValueError(
        f"the evidence {shown(evidence)} points to a sentence in FEVER's wiki pages, and holds no text. "
        "Look it up with `spanex brat export FILE --wiki wiki-pages --out pairs.jsonl`, and use those pairs"
    )


def _sentence(entry: object) -> str:
    if isinstance(entry, str):
        return without_codes(entry)
    if not (isinstance(entry, list) and len(entry) >= 2 and all(isinstance(entry[end], str) for end in (0, -1))):
        raise ValueError(f"the evidence entry {shown(entry)} is neither a sentence nor [page title, ..., sentence]")
    return with_source(entry[0], entry[-1])


def _is_pointer(entry: Sequence[object]) -> bool:
    """It ends with the sentence's number. The original has groups of `[annotation id, evidence id, page, number]`."""
    last = plain(entry[-1]) if entry else ""
    if isinstance(last, list):
        return pointer_groups(entry) is not None or (len(last) == 4 and not isinstance(last[0], str))
    follows_its_number = len(entry) > 2 and whole_number(entry[-2]) is not None  # A sentence may be "1984".
    return last is None or (whole_number(last) is not None and not follows_its_number)
