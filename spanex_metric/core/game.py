"""The one way to ask a model anything: what does it answer with these words kept, or swapped?"""

import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Sized
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np
from greenlet import getcurrent, greenlet

from spanex_common.messages import shown
from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier, Embedded, Progress, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Rules
from spanex_metric.core.reader import Reader
from spanex_metric.core.swaps import Slots, Swap
from spanex_metric.core.windows import Rule, Window, windows_of

Found = TypeVar("Found")
WordSets = Iterable[Iterable[int]]  # Words are numbered through both parts, Part 1 first.


class Game:
    """One model, one instance and one operator: from the words that are kept to class probabilities.

    Its words are those of `layout`, which may be sentences, and are never those of a fixed part.
    """

    def __init__(self, case: Case, games: "Games") -> None:
        self.case, self.seed, self.labels, self._games = case, games.rules.seed, games.labels, games
        words = Layout.of(case.instance, games.rules.protocol)
        self.layout = words.units(games.rules.unit)
        self.reader = Reader(windows_of(words, games.classifier, games.rules), words, self.layout)
        self.visible, self.cut = self.reader.visible, self.reader.cut
        self.are_independent = games.classifier.are_independent
        self._asked: set[int] = set()
        self._further_passes = 0
        self._window_starts = {
            (case.instance.texts, case.instance.prompt_fields): [window.start for window in self.reader.windows]
        }

    @property
    def passes(self) -> int:
        """The forward passes that this game would have taken so far by itself."""
        return len(self._asked) + self._further_passes

    @property
    def has_one_output(self) -> bool:
        return self._games.classifier.has_one_output

    @property
    def rule(self) -> Rule:
        """Only once the model has answered."""
        return Rule.of(self._games.classifier, self.labels, is_pair=len(self.layout.parts) > 1)

    def ask(self, keep: np.ndarray, shared_stay: np.ndarray | bool = False) -> np.ndarray:
        """A line of class probabilities for each row of `keep`, which has a boolean for each word.

        A token that a kept word shares with a perturbed one is perturbed, except in the rows where `shared_stay`.
        Asking again, in whatever words, costs no forward pass.
        """
        rows, places, lengths = self.reader.inputs(keep, shared_stay)
        answers = self._answers(rows)[places]
        return answers[:, 0] if len(self.reader.windows) == 1 else self.rule.combined(answers, lengths)

    def without(self, word_sets: WordSets) -> np.ndarray:
        return self.ask(~self.marked(word_sets))

    def only(self, word_sets: WordSets) -> np.ndarray:
        return self.ask(self.marked(word_sets), shared_stay=True)

    def without_and_only(self, marked: np.ndarray, kept: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Both in one round. By default, the same words are taken out and `kept`."""
        keep = np.concatenate([~marked, marked if kept is None else kept])
        answers = self.ask(keep, np.arange(len(keep)) >= len(marked))
        return answers[: len(marked)], answers[len(marked) :]

    def swapped(self, swaps: Iterable[Swap]) -> np.ndarray:
        """A line of class probabilities for each input that has real words in the place of others."""
        classifier, rules = self._games.classifier, self._games.rules
        made = [swap.made(self._starts_in(swap.slots)) for swap in swaps]
        rows = [classifier.encode(Layout.of(each, rules.protocol), rules.operator).intact for each in chain(*made)]
        answers = self._answers([self.reader.intact[0], *rows])[1:]
        if len(rows) == len(made):
            return answers
        found, done = [], 0
        for windows in made:
            lengths = np.array([[max(1, len(window.premise)) for window in windows]])
            found.append(self.rule.combined(answers[None, done : done + len(windows)], lengths))
            done += len(windows)
        return np.concatenate(found)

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
        answers = self._answers(self.reader.intact)
        return answers[0] if len(answers) == 1 else self.rule.combined(answers[None], self.reader.lengths[None])[0]

    def answer_mass(self) -> float | None:
        """For a prompted model that has been asked, the probability that it gives any of the answers."""
        masses = [mass for mass in map(self._games.classifier.answer_mass, self.reader.intact) if mass is not None]
        return sum(masses) / len(masses) if masses else None

    def attention(self, layer: int, head: int | None) -> tuple[np.ndarray, list[int]]:
        """From each of these words to each, in one head or as the mean over all. They are the weightiest window's."""
        self._further_passes += 1
        window, _ = self._weighted_windows[0]
        words = window.words[sorted(window.encoded.visible)].tolist()
        return self._games.classifier.attention(window.layout, layer, head), words

    def embedded(self) -> Iterator[tuple[Embedded, float]]:
        """Each window that has a say, as token embeddings with the model as a function of them; and its weight."""
        for window, weight in self._weighted_windows:
            embedded = self._games.classifier.embedded(window.layout)

            def counted(batch: Sized, embedded: Embedded = embedded) -> object:
                self._further_passes += len(batch)
                return embedded.probabilities(batch)

            token_words = [self.reader.units_of(window, words) for words in embedded.token_words]
            yield replace(embedded, probabilities=counted, token_words=token_words), weight

    def reply(self, answer: int, question: str, most_tokens: int) -> str:
        """What a prompted model says to a further question, once it has given the answer for this class."""
        reply = self._games.classifier.reply(self._weighted_windows[0][0].layout, answer, question, most_tokens)
        self._further_passes += reply.tokens
        return reply.text

    def generator(self, *purpose: object) -> random.Random:
        """Seeded by the instance, so that neither row order nor the other instances change a draw."""
        return random.Random(repr((self.seed, self.case.key, *purpose)))

    @cached_property
    def _weighted_windows(self) -> list[tuple[Window, float]]:
        """From the weightiest."""
        windows = self.reader.windows
        if len(windows) == 1:
            return [(windows[0], 1.0)]
        answers = self._answers(self.reader.intact)
        (weights,) = self.rule.weights(answers[None], self.reader.lengths[None])
        return [
            (windows[place], float(weights[place])) for place in np.argsort(-weights, kind="stable") if weights[place]
        ]

    def _starts_in(self, slots: Slots) -> list[int]:
        key = slots.texts, slots.prompt_fields
        if key not in self._window_starts:
            layout = Layout.of(slots.instance(slots.texts), self._games.rules.protocol)
            windows = windows_of(layout, self._games.classifier, self._games.rules)
            self._window_starts[key] = [window.start for window in windows]
        return self._window_starts[key]

    def _answers(self, rows: Sequence[Hashable]) -> np.ndarray:
        numbers = self._games.enter(rows)
        self._asked.update(numbers)
        answers = self._games.answers(numbers)
        if self._games.has_nan and np.isnan(answers).any():
            classifier, instance = self._games.classifier, self.case.instance
            row = rows[int(np.isnan(answers).any(axis=1).argmax())]
            name = f"row {instance.row}, counted from 0" + (f", id {shown(instance.id)}" if instance.id else "")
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
