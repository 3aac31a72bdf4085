"""Which of the user's words each token of a prompt belongs to."""

import re
from collections import defaultdict

from spanex_metric.models.forward.prompt_tokens import PromptTokens
from spanex_metric.models.texts import EncodedText

# Unicode keeps these from ever being characters. They carry each word's number through the templates.
_OPEN, _NUMBERED, _CLOSE = "\ufdd1", "\ufdd2", "\ufdd3"
_MARKED_WORD = re.compile(f"{_OPEN}([0-9]+){_NUMBERED}(.*?){_CLOSE}", re.DOTALL)


def token_words(tokens: PromptTokens, encoded: EncodedText) -> list[set[int]]:
    """For the intact prompt. The template's own tokens have none."""
    first, second = encoded.intact
    marked_first = _marked(encoded, 0, first)
    marked = tokens.text(marked_first, None if second is None else _marked(encoded, 1, second))
    if _MARKED_WORD.sub(r"\2", marked) != tokens.text(first, second):
        raise ValueError(
            "the chat template rewrites the text, so its tokens cannot be traced to words. Give chat=False"
        )

    words_at: dict[int, set[int]] = defaultdict(set)
    removed = 0
    for match in _MARKED_WORD.finditer(marked):
        start = match.start() - removed
        removed += len(match[0]) - len(match[2])
        for character in range(start, start + len(match[2])):
            words_at[character].add(int(match[1]))
    found = []
    for _, (start, end) in tokens.tokens(first, second):
        found.append(set().union(*(words_at[character] for character in range(start, end))))
    return found


def _marked(encoded: EncodedText, part: int, text: str) -> str:
    """`text` is the part's own, or its beginning."""
    words, pieces, done = encoded.layout.parts[part], [], 0
    for place, position in enumerate(encoded.layout.positions(part)[: encoded.kept[part]]):
        start, end = words.starts[place], words.ends[place]
        pieces.append(f"{text[done:start]}{_OPEN}{position}{_NUMBERED}{text[start:end]}{_CLOSE}")
        done = end
    return "".join([*pieces, text[done:]])
