"""Words, as spaCy's rule-based English tokenizer finds them. Where a script has no spaces, each character is one."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

import regex

from spanex_dataset.schema import Span

if TYPE_CHECKING:
    from spacy import Language

# Chinese, Japanese and Tibetan with their punctuation, and the line-break class of Thai, Lao, Khmer and Burmese.
_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Tibetan}\p{lb=SA}！（），：；？]"
_UNSPACED_CHARACTER = regex.compile(rf"(?={_UNSPACED})\X")  # With its marks, such as Thai vowels and tones.
_UNSPACED_LETTER = regex.compile(rf"(?={_UNSPACED})\p{{L}}")
_SPACED_WORD = regex.compile(rf"(?:(?!{_UNSPACED})\p{{L}})+")
_LONGEST_TOKENISED = 2_000  # spaCy takes quadratic time to split a run without spaces, so a longer one is one word.
_MAY_END_A_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}\n]\W*\w")
_NEW_LINE = regex.compile(r"(?<=\S)[^\S\n]*\n\s*(?=[^\s\p{Ll}])")
_CLOSERS = regex.compile(r"""(?<=\S)["'\p{Pe}\p{Pf}]+\s*|""")  # They belong to the sentence that they end.
_BETWEEN_LETTERS = regex.compile(r"(?<=[\p{L}\p{M}\p{N}])[\p{L}\p{M}\p{N}]")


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

    def is_start(self, offset: int) -> bool:
        return bisect_left(self.starts, offset) < bisect_right(self.starts, offset)

    def span(self, run: range) -> Span:
        return Span(self.starts[run[0]], self.ends[run[-1]])


@cache
def _english() -> "Language":
    import spacy  # Takes seconds, and most commands start without it.

    return spacy.blank("en", vocab=spacy.Vocab())  # A bare one does not work out the shape and class of each new word.


@lru_cache(maxsize=1024)
def words_of(text: str) -> Words:
    cuts = {0, len(text)}
    for character in _UNSPACED_CHARACTER.finditer(text) if has_unspaced(text) else ():
        cuts.update(character.span())
    return _words_in(text, cuts)


def english_words(text: str) -> Words:
    """The words by the English rules alone, whatever the script."""
    return _words_in(text, {0, len(text)})


def _words_in(text: str, cuts: set[int]) -> Words:
    """The pieces between the cuts are tokenised apart."""
    starts, ends = [], []
    for start, end in pairwise(sorted(cuts)):
        piece = text[start:end]
        if len(piece) > _LONGEST_TOKENISED:
            piece = regex.sub(
                r"\S+", lambda run: "x" * len(run[0]) if len(run[0]) > _LONGEST_TOKENISED else run[0], piece
            )
        for offset, length in _english().tokenizer(piece).to_array(["IDX", "LENGTH"]).tolist():
            if not text[start + offset].isspace():
                starts.append(start + offset)
                ends.append(start + offset + length)
    return Words(text, tuple(starts), tuple(ends))


@lru_cache(maxsize=1024)
def is_unspaced(text: str) -> bool:
    """Whether it is written without spaces. English that quotes a Chinese name is not."""
    letters = 0 if text.isascii() else len(_UNSPACED_LETTER.findall(text))
    return letters > 0 and letters >= len(_SPACED_WORD.findall(text))


@lru_cache(maxsize=1024)
def has_unspaced(text: str) -> bool:
    return not text.isascii() and bool(_UNSPACED_LETTER.search(text))


def stands_apart(text: str, place: int) -> bool:
    """Whether the character there is a word by itself, whatever is put beside it."""
    return has_unspaced(text) and bool(_UNSPACED_CHARACTER.match(text, place))


def cuts_a_word(text: str, span: Span) -> bool:
    """Whether it starts or ends between two letters or digits of one word."""
    return any(_BETWEEN_LETTERS.match(text, offset) and not words_of(text).is_start(offset) for offset in span)


def words(text: str) -> list[str]:
    """The words that every score counts and perturbs.

    Args:
        text: One part of an instance.

    >>> words("Two women aren't running.")
    ['Two', 'women', 'are', "n't", 'running', '.']
    >>> words("黑猫叫Tom。")
    ['黑', '猫', '叫', 'Tom', '。']
    """
    return words_of(text).strings()


@lru_cache(maxsize=1024)
def sentence_starts(text: str) -> tuple[int, ...]:
    """By spaCy's rules of punctuation, and after a line break, unless the next line goes on in lower case."""
    if not _MAY_END_A_SENTENCE.search(text):
        return (0,)
    from spacy.pipeline import Sentencizer
    from spacy.tokens import Doc

    words = words_of(text)
    document = Sentencizer()(Doc(_english().vocab, words.strings()))
    starts = set()
    for sentence in list(document.sents)[1:]:
        starts.add(_CLOSERS.match(text, words.starts[sentence.start]).end())
    starts.discard(len(text))
    return (0, *sorted(starts.union(line.end() for line in _NEW_LINE.finditer(text))))


def is_stop_word(word: str) -> bool:
    return word.casefold() in _english().Defaults.stop_words


def is_number(word: str) -> bool:
    from spacy.lang.en.lex_attrs import like_num

    return bool(like_num(word))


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
