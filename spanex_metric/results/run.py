"""The record of what was run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from spanex_common.arguments import Json
from spanex_dataset.reading import Note
from spanex_metric.core.settings import Settings
from spanex_metric.running.work import PrecisionChange

FUNCTION = "function"

# What a run's verdicts rest on. Before format 6, chance matched only in size, and no pairs were crossed.
LIKE_WORDS, RANDOM_WORDS = "like words", "random words"


@dataclass(frozen=True)
class PrecisionCheck:
    """How far reduced precision moved p on a sample of inputs, and how many predictions it flipped."""

    inputs: int
    mean: float
    max: float
    flipped: int

    @classmethod
    def of(cls, changes: Sequence[PrecisionChange]) -> "PrecisionCheck | None":
        if not changes:
            return None
        moves = [change.moved_by for change in changes]
        return cls(len(moves), sum(moves) / len(moves), max(moves), sum(change.flipped for change in changes))


@dataclass(frozen=True)
class ScoredModel:
    name: str
    revision: str | None
    labels: tuple[str, ...] | None
    labels_given: bool
    device: str | None
    engine: str
    precision: str
    precision_error: PrecisionCheck | None
    prompt: Json | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Selection:
    """Which rows of the data `evaluate` took, and which explainers' files it put beside them."""

    explanations: tuple[str, ...]
    split: str | None
    limit: int | None
    explainer_sources: Mapping[str, list[str]] = field(default_factory=dict)  # Of those that came beside the data.
    task: str | None = None

    def chosen(self) -> dict[str, object]:
        return {"split": self.split, "task": self.task, "limit": self.limit}


@dataclass(frozen=True)
class Origin:
    """What is known of how an explainer's explanations for one model were made."""

    model: str
    explainer: str
    operator: str | None  # The one that it searched with, if any.
    made_for: str | None = None  # Another model than this one.
    method: str | None = None  # If this run made them: ours by its name, or `FUNCTION`.
    budget: int | None = None

    @property
    def note(self) -> str:
        return f"The explanations of {self.explainer} were made for {self.made_for}, and are scored on {self.model}."


@dataclass(frozen=True)
class HowRead:
    """The options for reading that were given, as the command takes them, and what there was to say of the data."""

    read_options: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    bad_spans: tuple[str, ...] = ()


@dataclass(frozen=True)
class Where:
    """The filter that results went through after they were scored. None lets everything pass."""

    correct: bool | None = None
    label: tuple[str, ...] | None = None
    task: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Run:
    data: str
    settings: Settings
    models: tuple[ScoredModel, ...]
    skipped: Mapping[str, int]
    versions: Mapping[str, str]
    selection: Selection | None = None  # `score` takes all that it is given.
    how_read: HowRead = HowRead()
    where: Where = Where()
    predates_draws: bool = False  # It has one draw of chance that nobody chose, and the six scores alone.
    origins: tuple[Origin, ...] = ()
    controls: str = LIKE_WORDS

    @property
    def methods(self) -> list[Origin]:
        """Those of the explanations that this run made."""
        return [origin for origin in self.origins if origin.method]

    @property
    def budget(self) -> int:
        """That of its methods; 0 if none has any."""
        return max((origin.budget or 0 for origin in self.methods), default=0)
