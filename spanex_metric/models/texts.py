"""An instance as texts, and its perturbed texts, for models that tokenise for themselves."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import repeat

from spanex_dataset.segmentation import Words, needs_space
from spanex_metric.core.layout import Layout
from spanex_metric.core.settings import Settings

TextRow = tuple[str, str | None]

_STAND_IN = -1
_TWO_LETTERS = re.compile(r"\w\w")


@dataclass
class EncodedText:
    layout: Layout
    visible: frozenset[int]
    cut: frozenset[int]
    settings: Settings
    kept: Sequence[int]  # How many words of each part reach the model, from the first.

    @classmethod
    def of(cls, layout: Layout, settings: Settings, kept: Sequence[int] | None = None) -> "EncodedText":
        kept = list(map(len, layout.parts)) if kept is None else kept
        visible: set[int] = set()
        for part, count in enumerate(kept):
            visible.update(layout.positions(part)[:count])
        return cls(layout, frozenset(visible), frozenset(range(len(layout))) - visible, settings, kept)

    def without(self, words: Collection[int]) -> TextRow:
        chosen = set(words)
        texts = [self._text(part, chosen) for part in range(len(self.layout.parts))]
        return texts[0], texts[1] if len(texts) > 1 else None

    def only(self, words: Collection[int]) -> TextRow:
        return self.without(self.visible.difference(words))

    def _text(self, part: int, chosen: set[int]) -> str:
        words, count = self.layout.parts[part], self.kept[part]
        is_hit = [position in chosen for position in self.layout.positions(part)[:count]]
        if not any(is_hit) and count == len(words):
            return words.text
        left = self.settings.chosen_operator.perturb(range(count), is_hit, repeat(_STAND_IN))
        # A stand-in has its word's place, and is then as many as the words.
        places = range(count) if len(left) == count else left
        pieces = [words.text[: words.starts[0]]] if count and not any(is_hit) else []
        previous = None
        for place, item in zip(places, left, strict=True):
            word = (
                str(self.settings.mask_with)
                if item == _STAND_IN
                else words.text[words.starts[place] : words.ends[place]]
            )
            if previous is not None:
                is_masked = is_hit[place] or is_hit[previous]
                would_fuse = previous != place - 1 or (is_masked and bool(_TWO_LETTERS.match(pieces[-1][-1] + word)))
                pieces.append(_gap(words, previous, place, would_fuse=would_fuse))
            pieces.append(word)
            previous = place
        return "".join(pieces)


def _gap(words: Words, previous: int, place: int, *, would_fuse: bool) -> str:
    """What stood before the word, or a space where strangers would otherwise make one word."""
    gap = words.text[words.ends[place - 1] : words.starts[place]]
    if not gap and would_fuse and needs_space(words.text, words.ends[previous] - 1, words.starts[place]):
        return " "
    return gap
