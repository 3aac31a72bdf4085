"""A model that is a function from pairs of texts to class probabilities."""

from collections.abc import Callable, Iterator, Sequence, ValuesView
from contextlib import nullcontext

import numpy as np

from spanex_common.messages import shown
from spanex_metric.core.classifier import Classifier, Progress, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Operator
from spanex_metric.core.settings import Settings
from spanex_metric.models.labels import Labels, class_names
from spanex_metric.models.model import Model
from spanex_metric.models.texts import EncodedText, TextRow

ENGINE = "function"
_BATCH = 64


def recognise(given: object, tokenizer: object, labels: Labels | None) -> Model | None:
    return of(given, labels) if callable(given) else None


def of(given: Callable[[list[TextRow]], object], labels: Labels | None) -> Model:
    name = getattr(given, "__name__", type(given).__name__)
    return Model(
        name,
        open=lambda settings, _: nullcontext(FunctionClassifier(given, settings)),
        device_name=lambda _: None,
        labels=class_names(name, None, labels),
    )


class FunctionClassifier(Classifier[TextRow]):
    engine = ENGINE

    def __init__(
        self, function: Callable[[list[TextRow]], object], settings: Settings, *, are_independent: bool = False
    ) -> None:
        self._function, self._mask_with, self.are_independent = function, settings.mask_with, are_independent

    def encode(self, layout: Layout, operator: Operator) -> EncodedText:
        return EncodedText(layout, self._mask_with if operator.needs_mask else None, self._kept(layout))

    def probabilities(
        self, rows: Sequence[TextRow], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        batches = []
        for start in range(0, len(rows), _BATCH):
            pairs = list(rows[start : start + _BATCH])
            batches.append(self._checked(self._function(pairs), len(pairs)))
            progress(len(pairs) / len(rows))
        return np.concatenate(batches)

    def _kept(self, layout: Layout) -> list[int]:
        """How many words of each text it reads."""
        return list(map(len, layout.parts))

    def _checked(self, output: object, pairs: int) -> np.ndarray:
        output = list(output) if isinstance(output, Iterator | ValuesView) else output
        try:
            found = np.array(output.tolist() if hasattr(output, "tolist") else output, dtype=np.float64)
        except (TypeError, ValueError):
            found = np.zeros(0)
        if found.shape in ((pairs,), (pairs, 1)):
            self.has_one_output = True
            found = np.column_stack([1 - found, found])
        has_a_row_for_each = found.ndim == 2 and len(found) == pairs and (found >= 0).all()
        if not (has_a_row_for_each and (self.are_independent or np.allclose(found.sum(1), 1, atol=0.01))):
            raise ValueError(
                f"For {pairs} pairs, the model returned {shown(output)}. It must return a row of class "
                "probabilities for each pair, summing to 1, and not class ids or logits. "
                "Of a multi-label model, give a function that returns one class's probability."
            )
        return found
