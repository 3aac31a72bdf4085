"""The game as a user's method, or another library, gets it."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from spanex_common.messages import shown
from spanex_metric.core import game as core
from spanex_metric.core.target import target_class

_DEVICES = ("cpu", "cuda", "mps")


class Game:
    """One model on one instance: from the words that are kept to class probabilities. Your method is given one.

    The other words are masked or deleted, by the run's operator. Asking for the same row again is free.

    Attributes:
        words: The instance's words, Part 1 first; or its sentences, if those are the unit. A fixed part has none.
        parts: How many words each of its one or two texts has.
    """

    def __init__(
        self, words: list[str], parts: tuple[int, ...], answers: Callable[[np.ndarray], np.ndarray], target: int
    ) -> None:
        self.words, self.parts = words, parts
        self._count, self._answers, self._target = len(words), answers, target

    def probabilities(self, keep: object) -> np.ndarray:
        """The class probabilities, in the shape (rows, classes).

        Args:
            keep: Booleans in the shape (rows, words), which are true for the words that stay.
        """
        return self._answers(_rows_of(keep, self._count))

    def __call__(self, keep: object) -> np.ndarray:
        """The probability of the class that is explained, for each row: a value function, as shapiq takes.

        Args:
            keep: Booleans in the shape (rows, words), which are true for the words that stay.
        """
        return self.probabilities(keep)[:, self._target]

    def __repr__(self) -> str:
        return f"Game({shown(' '.join(self.words))})"


@contextmanager
def playing(game: core.Game, target: str, players: Sequence[Sequence[int]] | None = None) -> Iterator[Game]:
    """The public game, for code that does not know that it is paused while other games have their turns.

    That code finds the global random generators seeded by the instance, and gradients on. What it does to them, or to
    torch's modes, is seen by no other game, nor by the caller. Each of the `players` is some words that stay or go
    together: by default, one word.
    """
    strings = list(chain.from_iterable(words.strings() for words in game.layout.parts))
    groups = [[word] for word in range(len(strings))] if players is None else players
    player_of = np.full(len(strings), len(groups))  # A word that is no player's always stays.
    for player, group in enumerate(groups):
        player_of[list(group)] = player
    explained = target_class(game, target)
    outside, thread, is_inference = _Globals.now(), threading.get_ident(), torch.is_inference_mode_enabled()

    def answers(keep: np.ndarray) -> np.ndarray:
        nonlocal outside
        if threading.get_ident() != thread:
            raise ValueError("the game was called from another thread. Give it all the rows in one call instead")
        inside = _Globals.now()
        try:
            with torch.inference_mode(is_inference):
                outside.restore()
                found = game.ask(np.column_stack([keep, np.ones(len(keep), bool)])[:, player_of])
                outside = _Globals.now()
            return found
        finally:
            inside.restore()

    names = [" ".join(strings[word] for word in group) for group in groups]
    _seed_globals(game.generator("method").getrandbits(32))
    try:
        yield Game(names, tuple(map(len, game.layout.parts)), answers, explained)
    finally:
        outside.restore()


class _Globals(NamedTuple):
    python: tuple
    numpy: dict
    torch: torch.Tensor
    has_gradients: bool
    default_dtype: torch.dtype
    autocasts: dict[str, tuple[bool, torch.dtype]]  # By kind of device.

    @classmethod
    def now(cls) -> _Globals:
        generators = random.getstate(), np.random.get_state(legacy=False), torch.get_rng_state()
        autocasts = {kind: (torch.is_autocast_enabled(kind), torch.get_autocast_dtype(kind)) for kind in _DEVICES}
        return cls(*generators, torch.is_grad_enabled(), torch.get_default_dtype(), autocasts)

    def restore(self) -> None:
        random.setstate(self.python)
        np.random.set_state(self.numpy)
        torch.set_rng_state(self.torch)
        torch.set_grad_enabled(self.has_gradients)
        torch.set_default_dtype(self.default_dtype)
        for kind, (is_on, dtype) in self.autocasts.items():
            torch.set_autocast_enabled(kind, is_on)
            torch.set_autocast_dtype(kind, dtype)


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    torch.set_grad_enabled(True)


def _rows_of(keep: object, words: int) -> np.ndarray:
    """One row may come by itself, and 0 and 1 stand for booleans."""
    rows = np.atleast_2d(keep.tolist() if isinstance(keep, torch.Tensor) else np.asarray(keep))
    if rows.ndim != 2 or rows.shape[1] != words:
        raise ValueError(f"keep has the shape {rows.shape}. Give (rows, {words}): a column for each of game.words")
    if not np.isin(rows, (0, 1)).all():
        raise ValueError(f"keep holds {shown(rows[~np.isin(rows, (0, 1))].tolist()[0])}. Give True or False")
    return rows.astype(bool)
