"""What an instance is: two texts, a label, and the interactions between their spans."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from spanex_common.arguments import Json

Task = Literal["snli", "fever"]
TASKS: tuple[Task, ...] = get_args(Task)
PARTS = ("premise", "hypothesis")

# A name's position is its class id in stored datasets: append only.
LABELS = ("entailment", "neutral", "contradiction")
LEVELS = ("high", "low")
MARKED_TYPES = ("synonym", "antonym", "hypernym_p1_p2", "hypernym_p2_p1")
DANGLERS = ("dangler_sys_p1", "dangler_sys_p2")
SYSTEM_TYPES = ("synonym_sys", *DANGLERS)
TYPES = (*MARKED_TYPES, *SYSTEM_TYPES)

# The interaction types that justify each label, according to the paper.
RELEVANT_TYPES = {
    "entailment": ("synonym", "hypernym_p2_p1"),
    "neutral": ("hypernym_p1_p2", "dangler_sys_p2"),
    "contradiction": ("antonym",),
}

# How a claim's sentence was found in FEVER's wiki pages: by the row's own pointer, or by a search.
EVIDENCE_SOURCES = ("given", "retrieved")

ROW_FORMAT = 1

# In the order that a row has them.
_INSTANCE_FIELDS = ("id", "original_id", "task", "split", "split_source", "label", *PARTS, "evidence_source", "fixed")
_INTERACTION_FIELDS = ("type", "level", "annotator", "explainer", "score", "source_id", "source_type", "evidence_set")
_ORDER = {name: position for position, name in enumerate((*TASKS, *LABELS, *LEVELS, *TYPES))}

Annotator = int | str
PromptFields = tuple[tuple[str, str], ...]  # Names and texts.


class Span(NamedTuple):
    """Character offsets, end exclusive."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Interaction:
    """One judgement of one span pair. A dangler, or a plain highlight, has a span on one side only."""

    premise: Span | None = None
    hypothesis: Span | None = None
    type: str | None = None
    level: str | None = None
    annotator: Annotator | None = None
    explainer: str | None = None
    score: float | None = None
    partner: Span | None = None
    source_id: str | None = None
    source_type: str | None = None
    second: Span | None = None  # A row's `with`: it links the one span with another in the same text.
    evidence_set: int | None = None  # The spans of one set are evidence together, and any one set would do.

    @property
    def spans(self) -> tuple[Span | None, Span | None]:
        return self.premise, self.hypothesis

    @property
    def spans_with_partner(self) -> tuple[Span | None, Span | None]:
        return self.premise or self.partner, self.hypothesis or self.partner

    @property
    def halves(self) -> tuple["Interaction", ...]:
        """A link within one text as two plain spans; and anything else as it is."""
        if self.second is None:
            return (self,)
        first = replace(self, second=None)
        return first, replace(first, premise=self.premise and self.second, hypothesis=self.hypothesis and self.second)

    @property
    def merged_type(self) -> str | None:
        """The type under which it is scored: annotators would have called a surface match a synonym."""
        return "synonym" if self.type == "synonym_sys" else self.type


@dataclass(frozen=True, slots=True)
class Instance:
    premise: str
    hypothesis: str | None = None
    id: str | None = None
    original_id: str | None = None
    task: str | None = None
    label: str | None = None
    split: str | None = None
    split_source: str | None = None
    interactions: tuple[Interaction, ...] = ()
    # Explainers that ran on this instance, so that one which found nothing is still scored.
    explainers: tuple[str, ...] = ()
    evidence_source: str | None = field(default=None, repr=False)
    sentence_starts: tuple[int, ...] = ()  # In the first text, if it came as a list of sentences.
    fixed: str | None = None  # The part that is never perturbed, or "none".
    prompt_fields: PromptFields = ()  # The row's other fields that a prompt names.
    # Where it starts among the user's rows, from 0. Saved work is known by an instance's repr, and holds for any order.
    row: int = field(default=0, compare=False, repr=False)
    # What a row of `spanex explain` says of the method and the model that made it.
    made_by: Json | None = field(default=None, compare=False, repr=False)

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.premise,) if self.hypothesis is None else (self.premise, self.hypothesis)

    @property
    def inputs(self) -> tuple[str, ...]:
        """All that a model may be given."""
        return (*self.texts, *(text for _, text in self.prompt_fields))

    @property
    def likely_task(self) -> str | None:
        """FEVER's rows are known by their fields or labels, so an NLI label without a task is taken for SNLI's."""
        return self.task or ("snli" if self.label in LABELS else None)

    @property
    def annotations(self) -> list[Interaction]:
        """The interactions that no explainer wrote."""
        return [interaction for interaction in self.interactions if interaction.explainer is None]


def scheme_order(names: Iterable[object]) -> list[tuple[int, str]]:
    """A sort key that puts SpanEx's own names first, in their usual order."""
    return [(_ORDER.get(name, len(_ORDER)), name) for name in map(str, names)]


def to_row(instance: Instance) -> Json:
    """The instance as a JSON-ready row that reads back as the same instance."""
    row = {"spanex_format": ROW_FORMAT, **_present(instance, _INSTANCE_FIELDS)}
    if instance.explainers:
        row["explainers"] = list(instance.explainers)
    if instance.prompt_fields:
        row["prompt_fields"] = dict(instance.prompt_fields)
    if instance.sentence_starts:
        row["sentence_starts"] = list(instance.sentence_starts)
    row["interactions"] = [interaction_row(interaction, instance) for interaction in instance.interactions]
    return row


def interaction_row(interaction: Interaction, instance: Instance) -> Json:
    row = _present(interaction, _INTERACTION_FIELDS)
    for name, span, text in _named_spans(interaction, instance):
        row[name] = {"start": span.start, "end": span.end, "text": text[span.start : span.end]}
    return row


def _present(owner: Instance | Interaction, names: Iterable[str]) -> Json:
    fields = {}
    for name in names:
        value = getattr(owner, name)
        if value is not None:
            fields[name] = value
    return fields


def _named_spans(interaction: Interaction, instance: Instance) -> Iterator[tuple[str, Span, str]]:
    for part, span, text in zip(PARTS, interaction.spans, instance.texts, strict=False):
        if span:
            yield part, span, text
            if interaction.second:
                yield "with", interaction.second, text
        elif interaction.partner:
            yield "partner", interaction.partner, text
