"""From the units that are kept to a model's inputs: one for each window, and none for a window that is unchanged."""

from bisect import bisect_right
from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spanex_metric.core.layout import Layout
from spanex_metric.core.windows import Window

_BLOCK = 256  # Rows that are built at a time, which bounds the arrays on the way.
_FIXED = -1


class Inputs(NamedTuple):
    rows: list[Hashable]  # The intact windows come first, as nearly every answer is compared with them.
    places: np.ndarray  # For each row of `keep` and each window, its input among `rows`.
    lengths: np.ndarray  # Likewise; 0 for a window that has no vote.


class Reader:
    def __init__(self, windows: Sequence[Window], words: Layout, units: Layout) -> None:
        self.windows, self.words, self._is_plain = windows, words, units is words and len(windows) == 1
        self.intact = [window.encoded.intact for window in windows]
        self.lengths = np.array([window.length for window in windows])
        self.is_cut = any(window.encoded.cut for window in windows)
        self.visible, self.cut = windows[0].encoded.visible, windows[0].encoded.cut
        self._unit_of = np.arange(len(words))
        if not self._is_plain:
            self._unit_of = _unit_of_each_word(words, units)
            self.visible = frozenset().union(*(self.units_of(each, each.encoded.visible) for each in windows))
            self.cut = frozenset().union(*(self.units_of(each, each.encoded.cut) for each in windows))

    def units_of(self, window: Window, words: Collection[int]) -> set[int]:
        return set(self._unit_of[window.words[list(words)]].tolist()) - {_FIXED}

    def first_units(self) -> list[int]:
        """Where each window begins."""
        return [int(self._unit_of[window.words[0]]) for window in self.windows if len(window.words)]

    def window_around(self, one: range, other: range) -> range | None:
        """The units of the first text in the window that holds both runs, if any does."""
        first, last = min(one.start, other.start), max(one.stop, other.stop) - 1
        window = self._stretches[bisect_right(self._stretches, first, key=lambda each: each.start) - 1]
        return window if last < window.stop else None

    @cached_property
    def _stretches(self) -> list[range]:
        owns = (self._unit_of[window.words[: len(window.layout.parts[0])]] for window in self.windows)
        return [range(own[0], own[-1] + 1) for own in owns]

    def inputs(self, keep: np.ndarray, shared_stay: np.ndarray | bool) -> Inputs:
        rows, stays = list(self.intact), np.broadcast_to(shared_stay, len(keep))
        if self._is_plain:
            for start in range(0, len(keep), _BLOCK):
                rows += self.windows[0].encoded.rows(keep[start : start + _BLOCK], stays[start : start + _BLOCK])
            return Inputs(rows, np.arange(1, len(rows))[:, None], self.lengths)

        places = np.tile(np.arange(len(self.windows)), (len(keep), 1))
        votes = np.column_stack(
            [self._kept_in(each, keep)[:, : len(each.layout.parts[0])].any(1) for each in self.windows]
        )
        votes |= ~votes.any(axis=1, keepdims=True)
        for number, window in enumerate(self.windows):
            kept = self._kept_in(window, keep)
            changed = np.flatnonzero(votes[:, number] & ~kept.all(axis=1))
            places[changed, number] = len(rows) + np.arange(len(changed))
            for start in range(0, len(changed), _BLOCK):
                block = changed[start : start + _BLOCK]
                rows += window.encoded.rows(kept[block], stays[block])
        return Inputs(rows, places, votes * self.lengths)

    def _kept_in(self, window: Window, keep: np.ndarray) -> np.ndarray:
        units = self._unit_of[window.words]
        return keep[:, units] | (units == _FIXED) if keep.shape[1] else np.ones((len(keep), len(units)), bool)


def _unit_of_each_word(words: Layout, units: Layout) -> np.ndarray:
    found = []
    for part, (own, theirs) in enumerate(zip(words.parts, units.parts, strict=True)):
        places = np.searchsorted(theirs.ends, own.starts, side="right").clip(max=len(theirs) - 1)
        found.append(units.positions(part).start + places if len(theirs) else np.full(len(own), _FIXED))
    return np.concatenate(found).astype(int)
