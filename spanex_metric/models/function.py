"""A model that is a function from pairs of texts to class probabilities."""

from collections.abc import Callable, Collection, Iterator, Sequence, ValuesView
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from spanex_common.messages import shown
from spanex_dataset.schema import Instance
from spanex_dataset.segmentation import needs_space
from spanex_metric.core.classifier import Progress, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Operator
from spanex_metric.models.labels import Labels, class_names
from spanex_metric.models.model import NO_ATTENTION, Model

_BATCH = 64

TextRow = tuple[str, str | None]


def recognise(given: object, tokenizer: object, labels: Labels | None) -> Model | None:
    if not callable(given):
        return None
    name = getattr(given, "__name__", type(given).__name__)
    return Model(
        name,
        open=lambda settings, _: nullcontext(FunctionClassifier(given, settings.chosen_operator)),
        device_name=lambda _: None,
        labels=class_names(name, None, labels),
    )


@dataclass
class EncodedText:
    layout: Layout
    visible: frozenset[int]
    cut: frozenset[int]
    operator: Operator

    def without(self, words: Collection[int]) -> TextRow:
        chosen = set(words)
        texts = [self._text(part, chosen) for part in range(len(self.layout.parts))]
        return texts[0], texts[1] if len(texts) > 1 else None

    def only(self, words: Collection[int]) -> TextRow:
        return self.without(self.visible.difference(words))

    def _text(self, part: int, chosen: set[int]) -> str:
        words = self.layout.parts[part]
        is_hit = [position in chosen for position in self.layout.positions(part)]
        if not any(is_hit):
            return words.text
        kept = self.operator.perturb(range(len(words)), is_hit, ())
        pieces = []
        for previous, index in zip([None, *kept], kept, strict=False):
            if previous is not None:
                gap = words.text[words.ends[index - 1] : words.starts[index]]
                are_strangers = not gap and previous != index - 1
                would_fuse = are_strangers and needs_space(words.text, words.ends[previous] - 1, words.starts[index])
                pieces.append(" " if would_fuse else gap)
            pieces.append(words.text[words.starts[index] : words.ends[index]])
        return "".join(pieces)


class FunctionClassifier:
    engine = "function"

    def __init__(self, function: Callable[[list[TextRow]], object], operator: Operator) -> None:
        self._function, self._operator = function, operator

    def encode(self, instance: Instance) -> EncodedText:
        layout = Layout.of(instance)
        return EncodedText(layout, visible=frozenset(range(len(layout))), cut=frozenset(), operator=self._operator)

    def probabilities(
        self, rows: Sequence[TextRow], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        batches = []
        for start in range(0, len(rows), _BATCH):
            pairs = list(rows[start : start + _BATCH])
            batches.append(_checked(self._function(pairs), len(pairs)))
            progress(len(pairs) / len(rows))
        return np.concatenate(batches)

    def attention(self, instance: Instance, layer: int, head: int | None) -> np.ndarray:
        raise ValueError(f"A function {NO_ATTENTION}")


def _checked(output: object, pairs: int) -> np.ndarray:
    output = list(output) if isinstance(output, Iterator | ValuesView) else output
    try:
        found = np.array(output.tolist() if hasattr(output, "tolist") else output, dtype=np.float64)
    except (TypeError, ValueError):
        found = np.zeros(0)
    if found.shape in ((pairs,), (pairs, 1)):
        found = np.column_stack([1 - found, found])
    has_a_row_for_each = found.ndim == 2 and len(found) == pairs
    if not (has_a_row_for_each and (found >= 0).all() and np.allclose(found.sum(1), 1, atol=0.01)):
        raise ValueError(
            f"For {pairs} pairs, the model function returned {shown(output)}. "
            "It must return a row of class probabilities for each pair, summing to 1: apply softmax to logits."
        )
    return found
