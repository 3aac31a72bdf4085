"""A model that is a function from pairs of texts to class probabilities."""

from collections.abc import Callable, Iterator, Sequence, ValuesView
from contextlib import nullcontext
from functools import partial

import numpy as np

from spanex_common.messages import check_choice, shown
from spanex_metric.core.classifier import Classifier, Progress, no_progress
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Operator
from spanex_metric.core.settings import Settings
from spanex_metric.models.labels import Labels, class_names
from spanex_metric.models.memory import Memory
from spanex_metric.models.model import Model
from spanex_metric.models.texts import EncodedText, TextRow

ENGINE = "function"
_BATCH = 64

# What a function may say that it `returns`.
_PROBABILITIES, _INDEPENDENT, _LOGITS = "probabilities", "independent", "logits"


def recognise(given: object, tokenizer: object, labels: Labels | None) -> Model | None:
    return of(given, labels) if callable(given) else None


def of(given: Callable[[list[TextRow]], object], labels: Labels | None, *, are_independent: bool = False) -> Model:
    name = getattr(given, "__name__", type(given).__name__)
    returns = getattr(given, "returns", _PROBABILITIES)
    check_choice(f"{name}.returns", returns, (_PROBABILITIES, _INDEPENDENT, _LOGITS))
    function = (lambda pairs: _from_logits(given(pairs))) if returns == _LOGITS else given
    memory = Memory(_BATCH)
    classifier = partial(
        FunctionClassifier, function, are_independent=are_independent or returns == _INDEPENDENT, memory=memory
    )
    return Model(
        name,
        open=lambda settings, _: nullcontext(classifier(settings)),
        memory=memory,
        device_name=lambda _: None,
        labels=class_names(name, None, labels),
    )


class FunctionClassifier(Classifier[TextRow]):
    engine = ENGINE

    def __init__(
        self,
        function: Callable[[list[TextRow]], object],
        settings: Settings,
        *,
        are_independent: bool = False,
        memory: Memory | None = None,
    ) -> None:
        self._function, self._mask_with, self.are_independent = function, settings.mask_with, are_independent
        self._memory = memory or Memory(_BATCH)

    def encode(self, layout: Layout, operator: Operator) -> EncodedText:
        return EncodedText(layout, self._mask_with if operator.needs_mask else None, self._kept(layout))

    def probabilities(
        self, rows: Sequence[TextRow], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        return self._memory.answers(rows, lambda pairs: self._checked(self._function(list(pairs)), pairs), progress)

    def _kept(self, layout: Layout) -> list[int]:
        """How many words of each text it reads."""
        return list(map(len, layout.parts))

    def _checked(self, output: object, pairs: Sequence[TextRow]) -> np.ndarray:
        """A row that is not a number is left for the game, which knows its instance."""
        found = _as_array(output)
        if found.shape in ((len(pairs),), (len(pairs), 1)):
            self.has_one_output = True
            found = np.column_stack([1 - found, found])
        if found.ndim != 2 or len(found) != len(pairs):
            raise ValueError(
                f"For {len(pairs)} pairs, the model returned {shown(output)}. It must return a row of class "
                "probabilities for each pair."
            )
        is_wrong = ((found < 0) | (found > 1.01)).any(axis=1)
        is_wrong |= (abs(found.sum(axis=1) - 1) > 0.01) & (not self.are_independent)
        if is_wrong.any():
            row = is_wrong.argmax()
            given = found[row, 1] if self.has_one_output else found[row]
            raise ValueError(
                f"For {self.shown(pairs[row])}, the model returned {shown(given.tolist())}. It must return a row of "
                "class probabilities, summing to 1, and not class ids. If these are logits or raw scores, set "
                "function.returns = 'logits'; if each class has a probability of its own, 'independent'. "
                "A method takes no attribute, so wrap it in a function."
            )
        return np.minimum(found, 1)


def _as_array(output: object) -> np.ndarray:
    """Empty, if it is no array of numbers."""
    output = list(output) if isinstance(output, Iterator | ValuesView) else output
    try:
        return np.array(output.tolist() if hasattr(output, "tolist") else output, dtype=np.float64)
    except (TypeError, ValueError):
        return np.zeros(0)


def _from_logits(output: object) -> object:
    from scipy import special

    logits = _as_array(output)
    if not logits.size:
        return output
    return special.softmax(logits, axis=1) if logits.ndim == 2 and logits.shape[1] > 1 else special.expit(logits)
