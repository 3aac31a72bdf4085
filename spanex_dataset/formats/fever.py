"""FEVER evidence in the form that SpanEx gives it."""

import re
from collections.abc import Iterable

from spanex_common.messages import shown

_BRACKETS = {"-LRB-": "(", "-LSB-": "(", "-RRB-": ")", "-RSB-": ")"}
_BRACKET_CODE = re.compile("|".join(_BRACKETS))


def with_brackets(text: str) -> str:
    return _BRACKET_CODE.sub(lambda match: _BRACKETS[match.group()], text)


def evidence_sentences(evidence: Iterable[object]) -> list[str]:
    """Each distinct `[title, ..., sentence]` entry as `[source: Page Title] sentence`."""
    sentences = []
    for entry in evidence:
        if not (isinstance(entry, list) and len(entry) >= 2 and all(isinstance(entry[end], str) for end in (0, -1))):
            raise ValueError(f"the evidence entry {shown(entry)} is not a list of page title, ..., sentence")
        sentences.append(with_brackets(f"[source: {entry[0].replace('_', ' ')}] {entry[-1]}"))
    return list(dict.fromkeys(sentences))
