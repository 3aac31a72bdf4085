"""All that a game needs of a model once it is open."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Protocol, TypeVar

import numpy as np

from spanex_dataset.schema import Instance
from spanex_metric.core.layout import Layout

# One input in the model's own form, such as token ids or a pair of texts. Equal rows get equal answers.
Row = TypeVar("Row", bound=Hashable)
Row_co = TypeVar("Row_co", bound=Hashable, covariant=True)

NO_ATTENTION = "gives no attention weights between its input tokens. Use the occlusion method instead."

# Told of each further share of the work that is done.
Progress = Callable[[float], object]


def no_progress(share: float) -> None:
    pass


class Encoded(Protocol[Row_co]):
    """One instance as a model takes it in, ready to be perturbed by the run's operator."""

    layout: Layout
    visible: frozenset[int]  # The words that reach the model, wholly or in part.
    cut: frozenset[int]  # The words that truncation removed, wholly or in part.

    def without(self, words: Collection[int]) -> Row_co:
        """The input with these words perturbed."""

    def only(self, words: Collection[int]) -> Row_co:
        """The input with everything else perturbed. A token that straddles two words stays if either does."""


class Classifier(Protocol[Row]):
    engine: str
    are_independent: bool = False  # Each class has a probability of its own, as in a multi-label model.

    def encode(self, instance: Instance) -> Encoded[Row]: ...

    def probabilities(self, rows: Sequence[Row], progress: Progress = no_progress, *, fp32: bool = False) -> np.ndarray:
        """A line for each row and a column for each class. `fp32` overrides the run's precision."""

    def attention(self, instance: Instance, layer: int, head: int | None) -> np.ndarray:
        """From each visible word to each; only where the model `can_attend`."""
        raise ValueError(f"This model {NO_ATTENTION}")

    def answer_mass(self, intact: Row) -> float | None:
        """The probability that a prompted model puts on its answers at all, for a row that has been run."""
        return None
