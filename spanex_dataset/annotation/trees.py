"""A constituency tree in the Penn Treebank's brackets, as spans of its text."""

import re
from typing import NamedTuple

from spanex_common.messages import shown
from spanex_dataset.formats.fever import without_codes
from spanex_dataset.schema import Span

MAX_DEPTH = 200

_TREE_PIECE = re.compile(r"[()]|[^\s()]+")
_CHARACTER = re.compile(r"-[LR][RSC]B-|-COLON-|\\[/*]|\S")
_SOURCE = re.compile(r"\[source: [^\]]*\] ")
_WRAPPERS = ("ROOT", "TOP", "")
_TRACE = "-NONE-"  # Its word is not in the text.

# A tree and its text are compared in one spelling of each of these.
_SPELLINGS = {
    **dict.fromkeys('"“”„«»', "''"),
    **dict.fromkeys("`‘’‹›", "'"),
    **dict.fromkeys("–—", "--"),
    "…": "...",
    "[": "(",
    "]": ")",
    "\\/": "/",
    "\\*": "*",
}


class Constituent(NamedTuple):
    label: str
    span: Span


class _Node(NamedTuple):
    label: str
    first_word: int
    closed_before: int  # Nodes. If none more is closed before this one, it is the tag of a word.


def constituents(tree: object, text: str) -> list[Constituent]:
    """The phrases, outer ones first, without the tags of single words. A tree that does not fit raises ValueError."""
    if not isinstance(tree, str):
        raise ValueError(f"{shown(tree)} is no text")
    words, phrases = _parsed(tree)
    places = _placed(words, text)
    found = []
    for label, first, last in reversed(phrases):
        span = Span(places[first].start, places[last].end)
        if span.start < span.end:
            found.append(Constituent(label, span))
    return sorted(dict.fromkeys(found), key=lambda each: (each.span.start, -each.span.end))


def _parsed(tree: str) -> tuple[list[str], list[tuple[str, int, int]]]:
    """The words, and each phrase's label with its first and last word. Inner phrases come first."""
    words: list[str] = []
    phrases = []
    opened: list[_Node] = []
    closed, previous = 0, ""
    for match in _TREE_PIECE.finditer(tree):
        piece = match.group()
        if piece == "(":
            opened.append(_Node("", len(words), closed))
            if len(opened) > MAX_DEPTH:
                raise ValueError(f"it is nested over {MAX_DEPTH} levels deep")
        elif not opened:
            raise ValueError(f"{shown(piece)} stands outside its brackets")
        elif piece == ")":
            node = opened.pop()
            if closed > node.closed_before and len(words) > node.first_word and node.label not in _WRAPPERS:
                phrases.append((node.label, node.first_word, len(words) - 1))
            closed += 1
        elif previous == "(":
            opened[-1] = opened[-1]._replace(label=piece)
        elif opened[-1].label != _TRACE:
            words.append(piece)
        previous = piece
    if opened:
        raise ValueError("a bracket is never closed")
    return words, phrases


def _placed(words: list[str], text: str) -> list[Span]:
    """Each word's place. A tree may leave out the `[source: Title]` before FEVER's evidence."""
    source = _SOURCE.match(text)
    has_source = "".join(_spelt(word)[0] for word in words[:3]).startswith("(source")
    spelling, places = _spelt(text, source.end() if source and not has_source else 0)
    found, at = [], 0
    for word in words:
        own = _spelt(word)[0]
        if spelling.startswith(own, at):
            found.append(Span(places[at].start, places[at + len(own) - 1].end))
            at += len(own)
        elif own == "." and at and spelling[at - 1] == ".":  # After "U.S.", the parser adds a full stop.
            found.append(Span(places[at - 1].end, places[at - 1].end))
        else:
            rest = shown(text[places[at].start :], 30) if at < len(places) else "its end"
            raise ValueError(f"it has {shown(word)} where the text has {rest}")
    if at < len(places):
        raise ValueError(f"it ends before {shown(text[places[at].start :], 30)}")
    return found


def _spelt(text: str, start: int = 0) -> tuple[str, list[Span]]:
    """The text in the common spelling and without spaces, and where each character of that comes from."""
    characters: list[str] = []
    places = []
    for match in _CHARACTER.finditer(text, start):
        own = _SPELLINGS.get(match.group()) or without_codes(match.group())
        characters += own
        places += [Span(*match.span())] * len(own)
    return "".join(characters), places
