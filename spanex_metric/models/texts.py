"""An instance as texts, and its perturbed texts, for models that tokenise for themselves."""

from collections.abc import Sequence
from itertools import compress, repeat

import numpy as np

from spanex_dataset.segmentation import Words, has_unspaced, stands_apart
from spanex_metric.core.layout import Layout

TextRow = tuple[str, str | None]


class EncodedText:
    """Without a `stand_in`, words are deleted. The first so many words of each part as are `kept` reach the model."""

    def __init__(self, layout: Layout, stand_in: str | None, kept: Sequence[int] | None = None) -> None:
        self.layout, self.kept = layout, list(map(len, layout.parts)) if kept is None else kept
        self._parts = []
        visible: set[int] = set()
        for part, (words, count) in enumerate(zip(layout.parts, self.kept, strict=True)):
            positions = layout.positions(part)[:count]
            self._parts.append(_Pieces(words, positions, stand_in))
            visible.update(positions)
        self.visible, self.cut = frozenset(visible), frozenset(range(len(layout))) - visible
        self.intact: TextRow = self._parts[0].intact, self._parts[1].intact if len(self._parts) > 1 else None

    def rows(self, keep: np.ndarray, shared_stay: object = False) -> list[TextRow]:
        first, *second = (pieces.texts(keep) for pieces in self._parts)
        return list(zip(first, second[0] if second else repeat(None), strict=False))


class _Pieces:
    """One text, cut up once. Each word has up to three pieces to choose from: a space, itself, and its stand-in.

    The last two come with what stood before the word. The space is for a word with nothing before it, which would
    otherwise make one word with a stranger.
    """

    def __init__(self, words: Words, positions: range, stand_in: str | None) -> None:
        self._words, self._columns, self._stand_in = words, slice(positions.start, positions.stop), stand_in
        self._pieces: list[str] = []
        self._spaces: dict[int, int] = {}  # From a word's place to the number of its space among the pieces.
        own, text, done = [], words.text, words.starts[0] if positions else 0
        for place, start, end in zip(range(len(positions)), words.starts, words.ends, strict=False):
            if place and start == done:
                self._spaces[place] = len(self._pieces)
                self._pieces.append(" ")
            own.append(len(self._pieces))
            self._pieces.append(text[done:end])
            if stand_in:
                self._pieces.append(text[done:start] + stand_in)
            done = end
        self._own = np.array(own, int)
        self.intact = text if len(positions) == len(words) else text[:done]

    def texts(self, of_all_words: np.ndarray) -> list[str]:
        keep = of_all_words[:, self._columns]
        chosen = np.zeros((len(keep), len(self._pieces)), bool)
        chosen[:, self._own] = keep
        if self._stand_in:
            chosen[:, self._own + 1] = ~keep
        for place, piece in self._spaces.items():
            chosen[:, piece] = self._would_fuse(keep, place)

        texts, flags, width = [], chosen.tobytes(), len(self._pieces)
        for row, is_intact in enumerate(np.all(keep, axis=1)):
            pieces = compress(self._pieces, flags[row * width : (row + 1) * width])
            texts.append(self.intact if is_intact else "".join(pieces))
        return texts if self._stand_in else [text if text is self.intact else text.lstrip() for text in texts]

    def _would_fuse(self, keep: np.ndarray, place: int) -> np.ndarray | bool:
        """In each row, whether the word at this place needs a space before it."""
        text, start = self._words.text, self._words.starts[place]
        is_kept, follows_its_own = keep[:, place], keep[:, place - 1]
        if stands_apart(text, start):
            return False
        if self._stand_in:
            before = np.where(follows_its_own, _is_letter(text[start - 1]), _is_letter(self._stand_in[-1]))
            after = np.where(is_kept, _is_letter(text[start]), _is_letter(self._stand_in[0]))
            return before & after & ~(is_kept & follows_its_own) & (not stands_apart(text, start - 1))
        follows_a_stranger = is_kept & ~follows_its_own
        if has_unspaced(text):
            for row in np.flatnonzero(follows_a_stranger):
                previous = keep[row, :place].tobytes().rfind(True)
                follows_a_stranger[row] = not stands_apart(text, self._words.ends[previous] - 1)
        return follows_a_stranger


def _is_letter(character: str) -> bool:
    return character.isalnum() or character == "_"
