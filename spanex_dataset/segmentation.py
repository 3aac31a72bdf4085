"""Words, as spaCy's rule-based English tokenizer finds them."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from spanex_dataset.schema import Span

if TYPE_CHECKING:
    from spacy import Language


@dataclass(frozen=True, slots=True)
class Words:
    """The words of one text. Whitespace is no word."""

    text: str
    starts: tuple[int, ...]
    ends: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.starts)

    def strings(self) -> list[str]:
        return [self.text[start:end] for start, end in zip(self.starts, self.ends, strict=True)]

    def overlapping(self, span: Span | None) -> range:
        if span is None or span.start == span.end:
            return range(0)
        return range(bisect_right(self.ends, span.start), bisect_left(self.starts, span.end))

    def inside(self, span: Span | None) -> range:
        if span is None:
            return range(0)
        return range(bisect_left(self.starts, span.start), bisect_right(self.ends, span.end))

    def span(self, run: range) -> Span:
        return Span(self.starts[run[0]], self.ends[run[-1]])


@cache
def _english() -> "Language":
    import spacy  # Takes seconds, and most commands start without it.

    return spacy.blank("en")


@lru_cache(maxsize=1024)
def words_of(text: str) -> Words:
    tokens = [token for token in _english().tokenizer(text) if not token.is_space]
    return Words(text, tuple(token.idx for token in tokens), tuple(token.idx + len(token) for token in tokens))


def words(text: str) -> list[str]:
    """The words that every score counts and perturbs.

    Args:
        text: One part of an instance.

    >>> words("Two women aren't running.")
    ['Two', 'women', 'are', "n't", 'running', '.']
    """
    return words_of(text).strings()


def is_stop_word(word: str) -> bool:
    return word.casefold() in _english().Defaults.stop_words


def is_number(word: str) -> bool:
    return bool(_english().vocab[word].like_num)


def is_punctuation(word: str) -> bool:
    return not any(character.isalnum() for character in word)


def runs(positions: list[int]) -> list[range]:
    """Sorted positions as runs of adjacent ones."""
    found: list[range] = []
    for position in positions:
        if found and found[-1].stop == position:
            found[-1] = range(found[-1].start, position + 1)
        else:
            found.append(range(position, position + 1))
    return found
