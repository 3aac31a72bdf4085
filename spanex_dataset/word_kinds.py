"""Punctuation, function words and content words, in whichever language an instance is written."""

import runpy
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

from spanex_dataset.segmentation import Words, is_number, is_punctuation

PUNCTUATION, FUNCTION, CONTENT = range(3)

_ENGLISH = "en"


@lru_cache(maxsize=1024)
def kinds_of(texts: tuple[Words, ...]) -> tuple[int, ...]:
    """The kind of each word, through all the texts."""
    words = []
    for text in texts:
        words += [word.lower() for word in text.strings()]
    language = _language(words)
    return tuple(_kind(word, language) for word in words)


def _language(words: Sequence[str]) -> str:
    """English, unless another has far more of the words in its list: "A man in a hat" is all German stop words."""
    hits: Counter[str] = Counter()
    for word in set(words):
        if not (is_punctuation(word) or word.isdecimal()):
            for language in _languages_by_stop_word().get(word, ()):
                hits[language] += 1 if word.isascii() else 2
    best = max(sorted(hits), key=hits.__getitem__, default=_ENGLISH)
    return best if hits[best] > max(1, 2 * hits[_ENGLISH]) else _ENGLISH


@lru_cache(maxsize=2**16)
def _kind(word: str, language: str) -> int:
    if is_punctuation(word):
        return PUNCTUATION
    is_listed = language in _languages_by_stop_word().get(word, ())
    return FUNCTION if is_listed and not is_number(word) else CONTENT


@cache
def _languages_by_stop_word() -> dict[str, list[str]]:
    """spaCy's lists. Importing them would build each language's tokenizer rules too, which takes seconds."""
    languages = defaultdict(list)
    for folder in files("spacy.lang").iterdir():
        source = folder / "stop_words.py"
        if source.is_file():
            for word in runpy.run_path(str(source))["STOP_WORDS"]:
                languages[word].append(folder.name)
    return dict(languages)
