"""All that a game needs of a model once it is open."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from spanex_common.messages import shown
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Operator

# One input in the model's own form, such as token ids or a pair of texts. Equal rows get equal answers.
Row = TypeVar("Row", bound=Hashable)
Row_co = TypeVar("Row_co", bound=Hashable, covariant=True)
Tensor = TypeVar("Tensor")

NO_ATTENTION = "gives no attention weights between its input tokens. Use the occlusion method instead."
NO_GRADIENTS = "gives no gradients for its input tokens. Use a method that needs none, such as shapley or search."
NO_REPLY = "is no prompted language model in this process, so it cannot be asked. Use another method."

_SLACK = 4  # Tokens. A word may take more of them at the start of a window.

# Told of each further share of the work that is done.
Progress = Callable[[float], object]


def no_progress(share: float) -> None:
    pass


class Encoded(Protocol[Row_co]):
    """One instance as a model takes it in, ready to be perturbed by one operator."""

    visible: frozenset[int]  # The words that reach the model, wholly or in part.
    cut: frozenset[int]  # The words that truncation removed, wholly or in part.

    @property
    def intact(self) -> Row_co: ...

    def rows(self, keep: np.ndarray, shared_stay: np.ndarray | bool) -> Sequence[Row_co]:
        """An input for each row of `keep`, as `Game.ask` takes it."""


@dataclass(frozen=True)
class Embedded(Generic[Tensor]):
    """One intact input as a batch of one, with an embedding for each token."""

    inputs: Tensor
    baseline: Tensor  # With a stand-in for every token of a word.
    token_words: Sequence[Collection[int]]  # Empty for a token that belongs to no word.
    probabilities: Callable[[Tensor], Tensor]  # For a batch of such embeddings, with gradients.


class Sizes(NamedTuple):
    """In tokens."""

    tokens: Sequence[float]  # Of each word of the first text.
    room: int  # What all else leaves for that text.
    limit: int

    @classmethod
    def of(cls, tokens: Sequence[float], limit: int, others: int) -> "Sizes":
        return cls(tokens, limit - others - _SLACK, limit)


class Reply(NamedTuple):
    text: str
    tokens: int


class Classifier(Protocol[Row]):
    are_independent: bool = False  # Each class has a probability of its own, as in a multi-label model.
    has_one_output: bool = False  # Which is taken as class 1 of two. It is known once a row has run.
    cure_for_nan: str = "Mend it for such inputs, or leave that instance out."

    @property
    def engine(self) -> str:
        """How its rows have been run so far. Several ways are joined by "; "."""

    def encode(self, layout: Layout, operator: Operator) -> Encoded[Row]: ...

    def probabilities(self, rows: Sequence[Row], progress: Progress = no_progress, *, fp32: bool = False) -> np.ndarray:
        """A line for each row and a column for each class. `fp32` overrides the run's precision."""

    def sizes(self, layout: Layout) -> Sizes | None:
        """None, unless it can read a long text in windows."""
        return None

    def shown(self, row: Row) -> str:
        """For a message."""
        return shown(row, 300)

    def attention(self, layout: Layout, layer: int, head: int | None) -> np.ndarray:
        """From each visible word to each; only where the model `can_attend`."""
        raise ValueError(f"This model {NO_ATTENTION}")

    def embedded(self, layout: Layout) -> Embedded:
        """Only where the model `has_gradients`."""
        raise ValueError(f"This model {NO_GRADIENTS}")

    def reply(self, layout: Layout, answer: int, question: str, most_tokens: int) -> Reply:
        """What the model says to a question after the answer for this class; only where it `can_reply`."""
        raise ValueError(f"This model {NO_REPLY}")

    def answer_mass(self, intact: Row) -> float | None:
        """The probability that a prompted model puts on its answers at all, for a row that has been run."""
        return None
