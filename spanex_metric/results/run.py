"""The record of what was run, as `summary.json` keeps it under `runs`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields

from spanex_common.arguments import Json
from spanex_metric.core.settings import Settings, curve_points
from spanex_metric.running.work import PrecisionChange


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

    def to_json(self) -> Json:
        return {**asdict(self), "labels": self.labels and list(self.labels)}

    @classmethod
    def from_json(cls, stored: Json) -> "ScoredModel":
        values = {field.name: stored[field.name] for field in fields(cls)}
        values["labels"] = stored["labels"] and tuple(stored["labels"])
        values["precision_error"] = stored["precision_error"] and PrecisionCheck(**stored["precision_error"])
        return cls(**values)


@dataclass(frozen=True)
class Selection:
    """Which rows of the data `evaluate` took, and which explainers' files it put beside them."""

    explanations: tuple[str, ...]
    split: str | None
    limit: int | None


@dataclass(frozen=True)
class Run:
    data: str
    settings: Settings
    models: tuple[ScoredModel, ...]
    skipped: Mapping[str, int]
    versions: Mapping[str, str]
    selection: Selection | None = None  # `score` takes all that it is given.

    def to_json(self) -> Json:
        k = self.settings.k
        stored = {
            "data": self.data,
            **asdict(self.settings),
            "k": list(k) if isinstance(k, tuple) else k,
            "models": [model.to_json() for model in self.models],
            "skipped": dict(self.skipped),
            "versions": dict(self.versions),
        }
        if self.selection:
            stored |= {**asdict(self.selection), "explanations": list(self.selection.explanations)}
        return stored

    @classmethod
    def from_json(cls, stored: Json) -> "Run":
        stored = {"synergy": False, **stored}  # Format 1 has none.
        settings = {field.name: stored[field.name] for field in fields(Settings)}
        settings["k"] = curve_points(stored["k"])
        models = tuple(map(ScoredModel.from_json, stored["models"]))
        selection = None
        if "explanations" in stored:
            selection = Selection(tuple(stored["explanations"]), stored["split"], stored["limit"])
        return cls(stored["data"], Settings(**settings), models, stored["skipped"], stored["versions"], selection)
