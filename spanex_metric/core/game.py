"""The one way to ask a model anything: which class probabilities does it give with these words perturbed?"""

import random
from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from greenlet import getcurrent, greenlet

from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier, Embedded, Progress, no_progress

Found = TypeVar("Found")


class Question(NamedTuple):
    """Words are numbered through both parts, Part 1 first."""

    words: tuple[int, ...]
    are_kept: bool


def without(words: Iterable[int]) -> Question:
    """What if these words are perturbed?"""
    return Question(tuple(words), are_kept=False)


def only(words: Iterable[int]) -> Question:
    """What if all other words are perturbed?"""
    return Question(tuple(words), are_kept=True)


class Game:
    """One model, one instance and one operator: from sets of words to class probabilities."""

    def __init__(self, case: Case, games: "Games") -> None:
        self.case, self.seed, self.labels, self._games = case, games.seed, games.labels, games
        self._encoded = games.classifier.encode(case.instance)
        self.layout, self.visible, self.cut = self._encoded.layout, self._encoded.visible, self._encoded.cut
        self.are_independent = games.classifier.are_independent
        self._intact = self._encoded.without(())
        self._asked: set[int] = set()
        self._further_passes = 0

    @property
    def passes(self) -> int:
        """The forward passes that this game would have taken so far by itself."""
        return len(self._asked) + self._further_passes

    def ask(self, questions: Sequence[Question]) -> np.ndarray:
        """A line of class probabilities for each question. Asking again, in whatever words, costs no forward pass."""
        intact = self._games.enter(self._intact)  # Nearly every answer is compared with it, so it comes along.
        numbers = {question: self._games.enter(self._row(question)) for question in dict.fromkeys(questions)}
        self._asked.update([intact], numbers.values())
        return self._games.answers([intact, *(numbers[question] for question in questions)])[1:]

    def intact(self) -> np.ndarray:
        """The class probabilities with no word perturbed."""
        return self.ask([without(())])[0]

    def answer_mass(self) -> float | None:
        """For a prompted model, the probability that it gives any of the answers, with no word perturbed."""
        self.intact()
        return self._games.classifier.answer_mass(self._intact)

    def attention(self, layer: int, head: int | None) -> np.ndarray:
        """From each visible word to each, in one head or as the mean over all."""
        self._further_passes += 1
        return self._games.classifier.attention(self.case.instance, layer, head)

    def embedded(self) -> Embedded:
        """The intact input as token embeddings, with the model as a function of them."""
        embedded = self._games.classifier.embedded(self.case.instance)

        def counted(batch: Sized) -> object:
            self._further_passes += len(batch)
            return embedded.probabilities(batch)

        return replace(embedded, probabilities=counted)

    def reply(self, answer: int, question: str, most_tokens: int) -> str:
        """What a prompted model says to a further question, once it has given the answer for this class."""
        reply = self._games.classifier.reply(self.case.instance, answer, question, most_tokens)
        self._further_passes += reply.tokens
        return reply.text

    def generator(self, *purpose: object) -> random.Random:
        """Seeded by the instance, so that neither row order nor the other instances change a draw."""
        return random.Random(repr((self.seed, self.case.key, *purpose)))

    def _row(self, question: Question) -> Hashable:
        return self._encoded.only(question.words) if question.are_kept else self._encoded.without(question.words)


class Games:
    """The games of one chunk. They share batches and answers, which are freed with it.

    `progress` is told the share of `expected_rows` that has run, or by default the share of each round. `labels`
    are the model's class names, where they are known.
    """

    def __init__(
        self,
        classifier: Classifier,
        seed: int = 0,
        progress: Progress = no_progress,
        expected_rows: int | None = None,
        labels: Sequence[str] | None = None,
    ) -> None:
        self.classifier, self.seed, self.labels = classifier, seed, labels
        self._progress, self._expected_rows = progress, expected_rows
        self._numbers: dict[Hashable, int] = {}
        self.rows: list[Hashable] = []
        self._answers: list[np.ndarray] = []  # For the first rows; the others are waiting.
        self._players: list[greenlet] = []

    def play(self, cases: Sequence[Case], strategy: Callable[[Game], Found]) -> list[Found]:
        """What `strategy` returns for each case's game.

        A strategy is a plain function. When it needs a new answer it is paused and the next has its turn, and after
        each round all their rows run together. So searches fill batches as fixed lists do. All is on one thread.
        """
        found: dict[int, Found] = {}

        def player(position: int, case: Case) -> greenlet:
            return greenlet(lambda: found.update({position: strategy(Game(case, self))}))

        self._players = [player(position, case) for position, case in enumerate(cases)]
        try:
            while self._players:
                for each in self._players:
                    each.switch()
                self._players = [each for each in self._players if not each.dead]
                self._run_waiting()
        finally:
            paused, self._players = self._players, []
            for each in paused:  # After an error, so that their own clean-up runs and their memory is freed.
                each.throw()
        return [found[position] for position in range(len(cases))]

    def enter(self, row: Hashable) -> int:
        """The row's number, which an equal row from any of the games shares."""
        number = self._numbers.setdefault(row, len(self.rows))
        if number == len(self.rows):
            self.rows.append(row)
        return number

    def answers(self, numbers: Sequence[int]) -> np.ndarray:
        if max(numbers) >= len(self._answers):
            asking = getcurrent()
            if asking in self._players and asking.parent is not None:
                asking.parent.switch()
            else:
                self._run_waiting()
        return np.array([self._answers[number] for number in numbers])

    def _run_waiting(self) -> None:
        waiting = self.rows[len(self._answers) :]
        if waiting:
            weight = len(waiting) / (self._expected_rows or len(waiting))
            self._answers.extend(self.classifier.probabilities(waiting, lambda share: self._progress(share * weight)))
