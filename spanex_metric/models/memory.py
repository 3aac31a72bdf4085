"""Answers that may have been paid for, kept on disk as they come, so that an interrupted run repeats little."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from spanex_common.messages import counted, log
from spanex_common.writing import writing_to
from spanex_metric.core.classifier import Progress

_ASKED_AGAIN, _WHOLE_ROWS = 16, 8  # The second for each batch.
# A server's answers move with its cache and its batches. Synergy rests on logs, so small probabilities count too.
_NOISE, _NOISE_IN_LOGS = 0.005, 0.5

Row = tuple  # Of what JSON can hold.
Ask = Callable[[list[Any]], np.ndarray]


class Memory:
    """Nothing shows that the model is the same as before, but its answers. So some are asked again.

    The file has a line for each batch: its rows' digests, their answers, and some of the rows in full.
    """

    def __init__(
        self, batch: int, as_probabilities: Callable[[np.ndarray], np.ndarray] = np.asarray, noise: float = _NOISE
    ) -> None:
        self._batch, self._as_probabilities, self._noise = batch, as_probabilities, noise
        self._name, self._file = "", Path()
        self._unchecked: list[Path] | None = None
        self._known: dict[str, list[float]] = {}

    def keep_in(self, file: Path, earlier: Iterable[Path], name: str) -> None:
        self._name, self._file, self._unchecked = name, file, sorted(earlier)

    def answers(self, rows: Sequence[Row], ask: Ask, progress: Progress) -> np.ndarray:
        while self._unchecked:
            self._recall(self._unchecked.pop(), ask)
        found = {row: self._known.get(_digest(row)) for row in rows} if self._known else dict.fromkeys(rows)
        new = [row for row, answer in found.items() if answer is None]
        if len(new) < len(rows):
            progress(1 - len(new) / len(rows))
        for start in range(0, len(new), self._batch):
            batch = new[start : start + self._batch]
            answers = ask(batch)
            found.update(zip(batch, answers.tolist(), strict=True))
            if self._unchecked is not None and not np.isnan(answers).any():
                self._save(batch, answers)
            progress(len(batch) / len(rows))
        return np.array([found[row] for row in rows])

    def _save(self, rows: Sequence[Row], answers: np.ndarray) -> None:
        line = json.dumps([list(map(_digest, rows)), answers.tolist(), _spread(rows, _WHOLE_ROWS)])
        with writing_to(self._file.parent):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a") as file:
                file.write(f"\n{line}")  # So that a line which a kill cut short spoils no other.

    def _recall(self, file: Path, ask: Ask) -> None:
        known: dict[str, list[float]] = {}
        samples: list[Row] = []
        with suppress(FileNotFoundError), file.open(errors="replace") as lines:  # Its run may just have finished.
            for line in lines:
                with suppress(ValueError):
                    digests, answers, whole = json.loads(line)
                    known.update(zip(digests, answers, strict=True))
                    samples += map(_as_tuples, whole)
        if not samples:
            return
        rows = _spread(samples, _ASKED_AGAIN)
        if self._agree(ask(rows), np.array([known[_digest(row)] for row in rows])):
            self._known |= known
            log.warning("Resumed %s: %s had been given already.", self._name, counted(len(known), "answer"))
        else:
            file.unlink(missing_ok=True)
            log.warning(
                "%s answers otherwise than before, so its %s are not used.",
                self._name,
                counted(len(known), "saved answer"),
            )

    def _agree(self, now: np.ndarray, saved: np.ndarray) -> bool:
        if now.shape != saved.shape:
            return False
        both = np.stack([self._as_probabilities(each) for each in (now, saved)])
        logs = np.log(both.clip(1e-9))
        return bool(np.ptp(both, axis=0).max() <= self._noise and np.ptp(logs, axis=0).max() <= _NOISE_IN_LOGS)


def _digest(row: Row) -> str:
    return hashlib.blake2b(repr(row).encode(), digest_size=12).hexdigest()


def _spread(rows: Sequence[Row], most: int) -> list[Row]:
    return list(rows[:: -(-len(rows) // most)])


def _as_tuples(row: list) -> Row:
    return tuple(tuple(each) if isinstance(each, list) else each for each in row)
