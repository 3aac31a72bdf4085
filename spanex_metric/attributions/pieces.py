"""Attributions that name their pieces of text, which need not be our words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TypeGuard

import regex

from spanex_common.messages import shown
from spanex_dataset.reading import score_of
from spanex_dataset.schema import Span
from spanex_metric.core.layout import Layout

Piece = tuple[str, float]

# What stands around and between the texts when a tool is given them as one string.
_SEPARATOR = re.compile(r"\[(?:SEP|CLS|PAD)\]|</?s>|<(?:sep|cls|pad|[be]os)>|<\|\w+\|>", re.IGNORECASE)
_TOKEN_MARK = re.compile("^[Ġ▁]")  # For a space, in a tokenizer's own spelling.
_UNKNOWN, _UNKNOWN_TOKEN = "\ufffd", re.compile(r"^(\[UNK\]|<unk>)$")
_LONGEST_CHARACTER = 16  # In tokens, of which one may end a character and begin the next.
_LETTER = regex.compile(r"[\p{L}\p{M}\p{N}]")
_SEPARATOR_WORDS = ("SEP", "CLS", "s")  # What LIME leaves of those.


def are_pieces(scores: object) -> TypeGuard[Mapping[str, float] | Sequence[Piece]]:
    listed = list(scores.items()) if isinstance(scores, Mapping) else scores
    if not (isinstance(listed, list) and listed):
        return False
    return all(isinstance(each, list | tuple) and len(each) == 2 and isinstance(each[0], str) for each in listed)


def in_order(layout: Layout, pieces: Sequence[Piece]) -> list[float]:
    """The pieces spell out the texts. Spaces, case, accents and punctuation may differ, as tools drop and add those."""
    spelt, owners = "", []
    for number, (text, _) in enumerate(pieces):
        letters = "".join(_TOKEN_MARK.sub("", text).split())
        spelt += letters
        owners += [number] * len(letters)

    covered: dict[int, dict[int, bool]] = defaultdict(dict)  # Each piece's words, and whether by a letter or digit.
    ahead = "".join(_LETTER.findall("".join(words.text for words in layout.parts)))
    at, letters_met = 0, 0
    for part, words in enumerate(layout.parts):
        at = _past_separators(spelt, at, words.text)
        for position, start, end in zip(layout.positions(part), words.starts, words.ends, strict=True):
            for character in words.text[start:end]:
                is_letter = bool(_LETTER.match(character))
                while is_letter and at < len(spelt) and spelt[at] != _UNKNOWN and not _LETTER.match(spelt, at):
                    at += 1
                if spelt[at : at + 1] == _UNKNOWN or _plain(spelt[at : at + 1]) == _plain(character):
                    # SHAP repeats a character for each token that it is split into.
                    copies = max(1, _run(spelt, at) // _run(ahead, letters_met)) if is_letter else 1
                    for owner in owners[at : at + copies]:
                        covered[owner][position] = covered[owner].get(position, False) or is_letter
                    at += copies
                elif is_letter and _plain(character):
                    raise ValueError(_parting(words.text[start:], pieces, owners[at:]))
                letters_met += is_letter
    at = _past_separators(spelt, at, "")
    if _LETTER.search(spelt, at):
        raise ValueError(_parting("", pieces, owners[at:]))

    sums = [0.0] * len(layout)
    for number, words_covered in covered.items():
        # "film, " is the word, with what the tool took for a gap.
        own = [word for word, is_by_letter in words_covered.items() if is_by_letter] or list(words_covered)
        for word in own:
            sums[word] += score_of(pieces[number][1]) / len(own)
    return sums


def in_any_order(layout: Layout, given: Mapping[str, float] | Sequence[Piece]) -> list[float]:
    """All the pieces in order; or else, as LIME lists them, words that each stand for all their occurrences."""
    pieces = [(str(text), score) for text, score in (given.items() if isinstance(given, Mapping) else given)]
    for is_byte_level in (False, True):
        with suppress(ValueError):
            return in_order(layout, _decoded(pieces, is_byte_level=is_byte_level))
    try:
        return in_order(layout, pieces)
    except ValueError as error:
        if len(dict(pieces)) < len(pieces):
            raise ValueError(
                f"{error} As a word is listed twice, they must be in order; of LIME, give the explanation itself."
            ) from None

    # LIME's words are runs of letters and digits, unless it was told to split at spaces.
    splittings = [_occurrences(layout, pattern) for pattern in (r"\w+", r"\S+", None)]
    occurrences = max(splittings, key=lambda found: sum(text in found for text, _ in pieces))
    sums = [0.0] * len(layout)
    for text, score in pieces:
        if text not in occurrences and text not in _SEPARATOR_WORDS and not _SEPARATOR.match(text):
            texts = " / ".join(words.text for words in layout.parts)
            raise ValueError(f"{shown(text)} is no word of {shown(texts)}. Give the scores of this instance.")
        for positions in occurrences.get(text, ()):
            for position in positions:
                sums[position] += score_of(score) / len(positions)
    return sums


def _decoded(tokens: Sequence[Piece], *, is_byte_level: bool) -> list[Piece]:
    """From a tokenizer's own spelling. Tokens that hold the bytes of one character become one piece."""
    from tokenizers import decoders

    decoder = decoders.ByteLevel() if is_byte_level else decoders.ByteFallback()
    pieces: list[Piece] = []
    waiting: list[Piece] = []
    for text, score in tokens:
        waiting.append((text, score))
        decoded = decoder.decode([each for each, _ in waiting])
        if not decoded.endswith(_UNKNOWN) or len(waiting) == _LONGEST_CHARACTER:
            pieces.append((_UNKNOWN_TOKEN.sub(_UNKNOWN, decoded), sum(score_of(each) for _, each in waiting)))
            waiting = []
    return pieces + waiting


def _plain(character: str) -> str:
    """Without case or accent."""
    return "".join(
        each for each in unicodedata.normalize("NFD", character.casefold()) if not unicodedata.combining(each)
    )


def _occurrences(layout: Layout, pattern: str | None) -> dict[str, list[range]]:
    """Our words at each match of `pattern`; without one, each of our words by itself."""
    found: dict[str, list[range]] = defaultdict(list)
    for part, words in enumerate(layout.parts):
        spans = (
            [each.span() for each in re.finditer(pattern, words.text)]
            if pattern
            else zip(words.starts, words.ends, strict=True)
        )
        for start, end in spans:
            run = words.overlapping(Span(start, end))
            found[words.text[start:end]].append(layout.positions(part)[run.start : run.stop])
    return found


def _run(text: str, at: int) -> int:
    """How often the character at `at` stands there in a row, in either case."""
    end = at + 1
    while end < len(text) and text[end].casefold() == text[at].casefold():
        end += 1
    return end - at


def _past_separators(spelt: str, at: int, text: str) -> int:
    """Unless the text itself starts so."""
    while True:
        separator = _SEPARATOR.match(spelt, at)
        if not separator or text.lstrip().startswith(separator.group()):
            return at
        at = separator.end()


def _parting(text: str, pieces: Sequence[Piece], owners: Sequence[int]) -> str:
    ours = f"goes on with {shown(text[:40])}" if text else "ends"
    theirs = f"go on with {shown([piece for piece, _ in pieces[owners[0] : owners[0] + 6]])}" if owners else "end"
    return (
        f"The scores part from the instance where it {ours}, and they {theirs}. "
        "Explain its own texts, joined by a space or by the tokenizer's separator."
    )
