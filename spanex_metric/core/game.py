"""The one way to ask a model anything: what does it answer with these words kept, or swapped?"""

import random
from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from dataclasses import replace
from typing import TypeVar

import numpy as np
from greenlet import getcurrent, greenlet

from spanex_common.messages import shown
from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier, Embedded, Progress, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Rules
from spanex_metric.core.swaps import Swap

Found = TypeVar("Found")
WordSets = Iterable[Iterable[int]]  # Words are numbered through both parts, Part 1 first.

_BLOCK = 256  # Rows that are built at a time, which bounds the arrays on the way.


class Game:
    """One model, one instance and one operator: from the words that are kept to class probabilities."""

    def __init__(self, case: Case, games: "Games") -> None:
        self.case, self.seed, self.labels, self._games = case, games.rules.seed, games.labels, games
        self.layout = Layout.of(case.instance, games.rules.protocol)
        self._encoded = games.classifier.encode(self.layout, games.rules.operator)
        self.visible, self.cut = self._encoded.visible, self._encoded.cut
        self.are_independent = games.classifier.are_independent
        self._asked: set[int] = set()
        self._further_passes = 0

    @property
    def passes(self) -> int:
        """The forward passes that this game would have taken so far by itself."""
        return len(self._asked) + self._further_passes

    @property
    def has_one_output(self) -> bool:
        return self._games.classifier.has_one_output

    def ask(self, keep: np.ndarray, shared_stay: np.ndarray | bool = False) -> np.ndarray:
        """A line of class probabilities for each row of `keep`, which has a boolean for each word.

        A token that a kept word shares with a perturbed one is perturbed, except in the rows where `shared_stay`.
        Asking again, in whatever words, costs no forward pass.
        """
        rows = [self._encoded.intact]  # Nearly every answer is compared with it, so it comes along.
        for start in range(0, len(keep), _BLOCK):
            block = slice(start, start + _BLOCK)
            rows += self._encoded.rows(
                keep[block], shared_stay if isinstance(shared_stay, bool) else shared_stay[block]
            )
        return self._answers(rows)[1:]

    def without(self, word_sets: WordSets) -> np.ndarray:
        return self.ask(~self.marked(word_sets))

    def only(self, word_sets: WordSets) -> np.ndarray:
        return self.ask(self.marked(word_sets), shared_stay=True)

    def without_and_only(self, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both in one round."""
        count = len(marked)
        answers = self.ask(np.concatenate([~marked, marked]), np.arange(2 * count) >= count)
        return answers[:count], answers[count:]

    def swapped(self, swaps: Iterable[Swap]) -> np.ndarray:
        """A line of class probabilities for each input that has real words in the place of others."""
        rules, rows = self._games.rules, [self._encoded.intact]
        for swap in swaps:
            layout = Layout.of(swap.made(), rules.protocol)
            rows.append(self._games.classifier.encode(layout, rules.operator).intact)
        return self._answers(rows)[1:]

    def marked(self, word_sets: WordSets) -> np.ndarray:
        """A row for each set, which is true at its words."""
        width, rows = len(self.layout), []
        for words in word_sets:
            rows.append(bytearray(width))
            for word in words:
                rows[-1][word] = True
        return np.frombuffer(b"".join(rows), bool).reshape(len(rows), width)

    def intact(self) -> np.ndarray:
        """The class probabilities with no word perturbed."""
        return self._answers([self._encoded.intact])[0]

    def answer_mass(self) -> float | None:
        """For a prompted model that has been asked, the probability that it gives any of the answers."""
        return self._games.classifier.answer_mass(self._encoded.intact)

    def attention(self, layer: int, head: int | None) -> np.ndarray:
        """From each visible word to each, in one head or as the mean over all."""
        self._further_passes += 1
        return self._games.classifier.attention(self.layout, layer, head)

    def embedded(self) -> Embedded:
        """The intact input as token embeddings, with the model as a function of them."""
        embedded = self._games.classifier.embedded(self.layout)

        def counted(batch: Sized) -> object:
            self._further_passes += len(batch)
            return embedded.probabilities(batch)

        return replace(embedded, probabilities=counted)

    def reply(self, answer: int, question: str, most_tokens: int) -> str:
        """What a prompted model says to a further question, once it has given the answer for this class."""
        reply = self._games.classifier.reply(self.layout, answer, question, most_tokens)
        self._further_passes += reply.tokens
        return reply.text

    def generator(self, *purpose: object) -> random.Random:
        """Seeded by the instance, so that neither row order nor the other instances change a draw."""
        return random.Random(repr((self.seed, self.case.key, *purpose)))

    def _answers(self, rows: Sequence[Hashable]) -> np.ndarray:
        numbers = self._games.enter(rows)
        self._asked.update(numbers)
        answers = self._games.answers(numbers)
        if self._games.has_nan and np.isnan(answers).any():
            classifier, instance = self._games.classifier, self.case.instance
            row = rows[int(np.isnan(answers).any(axis=1).argmax())]
            name = f"row {instance.row}" + (f", id {shown(instance.id)}" if instance.id else "")
            raise ValueError(
                f"The model's output is not a number for the input {classifier.shown(row)}, which comes from the "
                f"instance {shown(instance.premise)} ({name}). {classifier.cure_for_nan}"
            )
        return answers


class Games:
    """The games of one chunk. They share batches and answers, which are freed with it.

    `labels` are the model's class names, where they are known. `progress` is told how many more rows have run.
    """

    def __init__(
        self,
        classifier: Classifier,
        rules: Rules,
        labels: Sequence[str] | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self.classifier, self.rules, self.labels, self._progress = classifier, rules, labels, progress
        self._numbers: dict[Hashable, int] = {}
        self.rows: list[Hashable] = []
        self._answers, self._answered = np.zeros((0, 0)), 0  # For the first rows; the others are waiting.
        self._players: set[greenlet] = set()
        self.has_nan = False

    def play(self, cases: Sequence[Case], strategy: Callable[[Game], Found]) -> list[Found]:
        """What `strategy` returns for each case's game.

        A strategy is a plain function. When it needs a new answer it is paused and the next has its turn, and after
        each round all their rows run together. So searches fill batches as fixed lists do. All is on one thread.
        """
        found: dict[int, Found] = {}

        def player(position: int, case: Case) -> greenlet:
            return greenlet(lambda: found.update({position: strategy(Game(case, self))}))

        playing = [player(position, case) for position, case in enumerate(cases)]
        self._players = set(playing)
        try:
            while playing:
                for each in playing:
                    each.switch()
                playing = [each for each in playing if not each.dead]
                self._run_waiting()
        finally:
            self._players = set()
            for each in playing:  # After an error, so that their own clean-up runs and their memory is freed.
                each.throw()
        return [found[position] for position in range(len(cases))]

    def enter(self, rows: Sequence[Hashable]) -> list[int]:
        """Each row's number, which an equal row from any of the games shares."""
        for row in rows:
            if row not in self._numbers:
                self._numbers[row] = len(self.rows)
                self.rows.append(row)
        return [self._numbers[row] for row in rows]

    def answers(self, numbers: Sequence[int]) -> np.ndarray:
        if max(numbers) >= self._answered:
            asking = getcurrent()
            if asking in self._players and asking.parent is not None:
                asking.parent.switch()
            else:
                self._run_waiting()
        return self._answers.take(numbers, axis=0)

    def _run_waiting(self) -> None:
        waiting = self.rows[self._answered :]
        if not waiting:
            return
        found = self.classifier.probabilities(waiting, lambda share: self._progress(share * len(waiting)))
        self.has_nan |= bool(np.isnan(found).any())
        if len(self.rows) > len(self._answers):  # With room to spare, as a search may add one row at a time.
            self._answers = np.resize(self._answers, (2 * len(self.rows), found.shape[1]))
        self._answers[self._answered : len(self.rows)] = found
        self._answered = len(self.rows)
