"""FEVER's evidence as one text, in the form that SpanEx gives it."""

import re
from collections.abc import Mapping, Sequence

from spanex_common.messages import shown
from spanex_dataset.formats.fields import PART_NAMES
from spanex_dataset.formats.values import first_of, plain, whole_number

# SpanEx has round brackets for square ones.
_CODES = {"-LRB-": "(", "-LSB-": "(", "-LCB-": "{", "-RRB-": ")", "-RSB-": ")", "-RCB-": "}", "-COLON-": ":"}
_CODE = re.compile("|".join(_CODES))


def without_codes(text: str) -> str:
    return _CODE.sub(lambda match: _CODES[match.group()], text)


def evidence_sentences(evidence: Sequence[object]) -> list[str]:
    """Plain sentences; or each distinct `[title, ..., sentence]` entry as `[source: Page Title] sentence`."""
    is_one_entry = len(evidence) in (2, 3) and isinstance(evidence[0], str) and whole_number(evidence[1]) is not None
    entries = [evidence] if is_one_entry else list(map(plain, evidence))
    if any(isinstance(entry, list) and _is_pointer(entry) for entry in entries):
        raise ValueError(
            f"the evidence {shown(evidence)} points to a sentence in FEVER's wiki pages. If it is all pointers, look "
            "it up with `spanex brat export FILE --wiki wiki-pages --out pairs.jsonl`, and use those pairs"
        )
    sentences = [_sentence(entry) for entry in entries]
    return sentences if are_texts(entries) else list(dict.fromkeys(sentences))


def page_title(name: str) -> str:
    return without_codes(name).replace("_", " ")


def with_source(page: str, sentence: str) -> str:
    return f"[source: {page_title(page)}] {without_codes(sentence)}"


def are_texts(items: Sequence[object]) -> bool:
    return all(isinstance(item, str) for item in items)


def text_in(fields: Mapping[str, object], part: int) -> str:
    """Unchecked, to count its words by."""
    text = first_of(fields, PART_NAMES[part]) or ""
    return " ".join(map(str, text)) if isinstance(text, list) else str(text)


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
        return _is_pointer(last)
    follows_its_number = len(entry) > 2 and whole_number(entry[-2]) is not None  # A sentence may be "1984".
    return last is None or (whole_number(last) is not None and not follows_its_number)
