"""The record of what was run, as `summary.json` keeps it under `runs`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields

from spanex_common.arguments import Json
from spanex_metric.core.settings import Settings, curve_points
from spanex_metric.core.target import PREDICTED
from spanex_metric.running.work import PrecisionChange

FUNCTION = "function"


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

    def to_json(self) -> Json:
        stored = {**asdict(self), "labels": self.labels and list(self.labels), "notes": list(self.notes)}
        return {name: value for name, value in stored.items() if value or name not in ("prompt", "notes")}

    @classmethod
    def from_json(cls, stored: Json) -> "ScoredModel":
        stored = {"prompt": None, **stored, "notes": tuple(stored.get("notes", ()))}
        values = {each.name: stored[each.name] for each in fields(cls)}
        values["labels"] = stored["labels"] and tuple(stored["labels"])
        values["precision_error"] = stored["precision_error"] and PrecisionCheck(**stored["precision_error"])
        return cls(**values)


@dataclass(frozen=True)
class Selection:
    """Which rows of the data `evaluate` took, and which explainers' files it put beside them."""

    explanations: tuple[str, ...]
    split: str | None
    limit: int | None
    explainer_sources: Mapping[str, list[str]]  # For those that did not come with the data. Early runs lack it.
    task: str | None = None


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
    notes: tuple[str, ...] = ()
    bad_spans: tuple[str, ...] = ()

    def to_json(self) -> Json:
        return {"read_options": dict(self.read_options), "notes": list(self.notes), "bad_spans": list(self.bad_spans)}

    @classmethod
    def from_json(cls, stored: Json) -> "HowRead":
        """Formats before 4 have none of it."""
        return cls(
            dict(stored.get("read_options", {})), tuple(stored.get("notes", ())), tuple(stored.get("bad_spans", ()))
        )


@dataclass(frozen=True)
class Where:
    """The filter that results went through after they were scored. None lets everything pass."""

    correct: bool | None = None
    label: tuple[str, ...] | None = None
    task: tuple[str, ...] | None = None

    def to_json(self) -> Json:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}

    @classmethod
    def from_json(cls, stored: Json) -> "Where":
        label, task = (tuple(stored[name]) if name in stored else None for name in ("label", "task"))
        return cls(stored.get("correct"), label, task)


# What the first formats, which had none of these settings, were run with.
_EARLY_SETTINGS = {
    "synergy": False,
    "draws": 1,
    "target": PREDICTED,
    "bounds": None,
    "cross_check": False,
    "mask_with": None,
    "where": {},
}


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
    predates_draws: bool = False
    origins: tuple[Origin, ...] = ()

    @property
    def methods(self) -> list[Origin]:
        """Those of the explanations that this run made."""
        return [origin for origin in self.origins if origin.method]

    @property
    def budget(self) -> int:
        """That of its methods; 0 if none has any."""
        return max((origin.budget or 0 for origin in self.methods), default=0)

    def to_json(self) -> Json:
        k = self.settings.k
        stored = {
            "data": self.data,
            **asdict(self.settings),
            "k": list(k) if isinstance(k, tuple) else k,
            "models": [model.to_json() for model in self.models],
            "skipped": dict(self.skipped),
            "versions": dict(self.versions),
            "where": self.where.to_json(),
            **self.how_read.to_json(),
        }
        if self.predates_draws:
            stored["predates_draws"] = True
        if self.origins:
            stored["origins"] = list(map(asdict, self.origins))
        if self.selection:
            stored |= {**asdict(self.selection), "explanations": list(self.selection.explanations)}
        return stored

    @classmethod
    def from_json(cls, stored: Json) -> "Run":
        stored = {**_EARLY_SETTINGS, "predates_draws": "draws" not in stored, **stored}
        settings = {each.name: stored[each.name] for each in fields(Settings)}
        settings["k"] = curve_points(stored["k"])
        models = tuple(map(ScoredModel.from_json, stored["models"]))
        selection = None
        if "explanations" in stored:
            sources = stored.get("explainer_sources", {})
            selection = Selection(
                tuple(stored["explanations"]), stored["split"], stored["limit"], sources, stored.get("task")
            )
        return cls(
            stored["data"],
            Settings(**settings),
            models,
            stored["skipped"],
            stored["versions"],
            selection,
            HowRead.from_json(stored),
            Where.from_json(stored["where"]),
            stored["predates_draws"],
            tuple(Origin(**origin) for origin in stored.get("origins", ())),
        )
