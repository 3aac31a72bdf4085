"""A first text that is too long for a model, cut into windows; and one answer made of theirs."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from spanex_common.messages import shown
from spanex_dataset.names import label_meaning
from spanex_dataset.schema import LABELS, PARTS
from spanex_dataset.segmentation import Words
from spanex_metric.core.classifier import Classifier, Encoded, Sizes
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import WINDOWS, Rules

SUPPORT, SUPPORT_OR_DENIAL, MEAN = "support", "support or denial", "mean"
RULES = {
    SUPPORT_OR_DENIAL: "the text supports a claim if any window does, and otherwise contradicts it if any does",
    SUPPORT: "the window that gives the most support speaks for the text",
    MEAN: "the windows' logits are averaged by their lengths",
}

# Of the model's limit. Most are trained on inputs far below it; docs/results.md has the trial.
_WINDOW_SHARE = 0.3
_LEAST_ROOM = 16  # Tokens.
_TINY = np.finfo(float).tiny
_SUPPORTING = (
    *("entailment", "entailed", "relevant", "consistent", "grounded", "faithful", "factual", "attributable"),
    *("yes", "true"),
)


class Window(NamedTuple):
    """Some of the first text, with all of the second."""

    encoded: Encoded
    layout: Layout
    words: np.ndarray  # For each of its words, the position in the whole.
    start: int  # In the first text.

    @property
    def length(self) -> int:
        return max(1, len(self.layout.parts[0].text))


def windows_of(layout: Layout, classifier: Classifier, rules: Rules) -> list[Window]:
    """An input that fits is its own window."""
    encoded = classifier.encode(layout, rules.operator)
    sizes = classifier.sizes(layout) if encoded.cut and rules.long == WINDOWS else None
    if sizes is None:
        return [Window(encoded, layout, np.arange(len(layout)), 0)]
    if layout.fixed == PARTS[0] or sizes.room < min(_LEAST_ROOM, sum(sizes.tokens) + 1):
        text = layout.parts[-1].text if len(layout.parts) > 1 else "the prompt"
        raise ValueError(
            f"The second text, {shown(text)}, leaves no room for the first within the model's {sizes.limit:,} tokens. "
            "Only the first is read in windows, unless it is fixed. Put the long one first, or give --long truncate."
        )

    windows, whole = [], layout.parts[0]
    for run in _packed(layout, sizes):
        start, end = whole.span(run)
        starts, ends = (
            tuple(offset - start for offset in each[run.start : run.stop]) for each in (whole.starts, whole.ends)
        )
        own = layout.with_parts(Words(whole.text[start:end], starts, ends), *layout.parts[1:])
        words = np.array([*run, *layout.positions(1)])
        windows.append(Window(classifier.encode(own, rules.operator), own, words, start))
    return windows


def _packed(layout: Layout, sizes: Sizes) -> Iterator[range]:
    size, before = min(sizes.room, _WINDOW_SHARE * sizes.limit), [0, *accumulate(sizes.tokens)]
    start = 0
    for piece in _pieces(layout, before, sizes.room):
        if before[piece.stop] - before[start] > size and piece.start > start:
            yield range(start, piece.start)
            start = piece.start
    yield range(start, len(sizes.tokens))


def _pieces(layout: Layout, before: Sequence[float], room: int) -> Iterator[range]:
    """Sentences. One that does not fit is cut at line breaks, and then between words."""
    words = layout.parts[0]

    def fits(run: range) -> bool:
        return before[run.stop] - before[run.start] <= room

    for sentence in layout.sentences(0):
        breaks = [word for word in sentence[1:] if "\n" in words.text[words.ends[word - 1] : words.starts[word]]]
        lines = [range(*ends) for ends in pairwise([sentence.start, *breaks, sentence.stop])]
        for line in [sentence] if fits(sentence) else lines:
            yield from [line] if fits(line) else (range(word, word + 1) for word in line)


class Rule(NamedTuple):
    """How the windows' answers become one.

    `answers` are by row, window and class, and `lengths` by row and window: 0 for one without a vote.
    """

    support: int | None  # The class whose highest probability decides. Without one, logits are averaged.
    denial: int | None  # Of three classes, contradiction. The rest of the probability goes by its strongest window.
    are_independent: bool

    @classmethod
    def of(cls, classifier: Classifier, labels: Sequence[str] | None, *, is_pair: bool) -> "Rule":
        meanings = list(map(label_meaning, labels or ()))
        supporting = [number for number, name in enumerate(meanings) if name in _SUPPORTING]
        support = supporting[0] if supporting else 1 if classifier.has_one_output else None
        is_inference = is_pair and sorted(meanings) == sorted(LABELS) and not classifier.are_independent
        denial = meanings.index("contradiction") if is_inference else None
        return cls(support if is_pair else None, denial, classifier.are_independent)

    @property
    def name(self) -> str:
        return MEAN if self.support is None else SUPPORT if self.denial is None else SUPPORT_OR_DENIAL

    def hears(self, index: int) -> bool:
        """Whether one window's evidence for this class can show in the answer."""
        return self.support is None or index in (self.support, self.denial)

    def weights(self, answers: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Each window's say in the prediction."""
        if self.support is None:
            return lengths / lengths.sum(axis=1, keepdims=True)
        best = self._most_supporting(answers, lengths)
        if self.denial is not None:
            is_denied = self.combined(answers, lengths).argmax(axis=1) == self.denial
            best = np.where(is_denied, self._most_denying(answers, lengths), best)
        return (np.arange(answers.shape[1]) == best[:, None]).astype(float)

    def combined(self, answers: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        if self.support is None:
            return self._mean(answers, self.weights(answers, lengths)[:, :, None])
        rows = np.arange(len(answers))
        found = answers[rows, self._most_supporting(answers, lengths)]
        if self.denial is not None:
            others, denying = np.arange(3) != self.support, answers[rows, self._most_denying(answers, lengths)]
            found[:, others] = found[:, others].sum(axis=1, keepdims=True) * _shares(denying[:, others])
        return found

    def _most_supporting(self, answers: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return np.where(lengths > 0, answers[:, :, self.support], -1).argmax(axis=1)

    def _most_denying(self, answers: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        without_support = _shares(answers * (np.arange(3) != self.support))
        return np.where(lengths > 0, without_support[:, :, self.denial], -1).argmax(axis=1)

    def _mean(self, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
        def geometric_mean(probabilities: np.ndarray) -> np.ndarray:
            return np.exp((weights * np.log(np.maximum(probabilities, _TINY))).sum(axis=1))

        means = geometric_mean(answers)
        return means / (means + geometric_mean(1 - answers)) if self.are_independent else _shares(means)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), _TINY)
