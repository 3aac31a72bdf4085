"""Which interactions make up one explanation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from spanex_dataset.schema import RELEVANT_TYPES, Annotator, Instance, Interaction

# The explainer of the interactions that name none.
ANNOTATION = "annotation"

Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Explanation:
    """Interactions that are perturbed together; the best first, if they are ranked."""

    interactions: tuple[Interaction, ...]
    explainer: str = ANNOTATION
    annotator: Annotator | None = None
    type: str | None = None
    level: str | None = None

    @classmethod
    def of(cls, members: Sequence[Interaction]) -> "Explanation":
        """It takes the names that all its members share."""
        explainer = _common(each.explainer for each in members)
        return cls(
            tuple(best_first(members)),
            explainer=explainer or ANNOTATION,
            annotator=_common(each.annotator for each in members),
            type=_common(each.merged_type for each in members),
            level=_common(each.level for each in members),
        )

    @property
    def ranked(self) -> bool:
        return bool(self.interactions) and self.interactions[0].score is not None

    @property
    def is_whole(self) -> bool:
        """It is scored at one point, with all its words."""
        return bool(self.interactions) and not self.ranked

    @property
    def is_peoples(self) -> bool:
        return self.explainer == ANNOTATION and not self.ranked


def best_first(interactions: Iterable[Interaction]) -> list[Interaction]:
    """Ties keep their order."""
    return sorted(interactions, key=lambda each: -(each.score or 0))


def is_relevant(label: str | None, kind: str | None) -> bool:
    return kind in RELEVANT_TYPES.get(str(label), ())


def grouped(instance: Instance) -> tuple[Explanation, ...]:
    """One explanation for each explainer, annotator, type and level. A ranking is never split by type or level."""
    groups = defaultdict(list)
    for each in instance.interactions:
        kind = (each.merged_type, each.level) if each.score is None else ()
        groups[each.explainer, each.annotator, *kind].append(each)
    explanations = [Explanation.of(members) for members in groups.values()]
    present = {explanation.explainer for explanation in explanations}
    explanations += [Explanation((), name) for name in instance.explainers if name not in present]
    return tuple(sorted(explanations, key=_order))


def _order(explanation: Explanation) -> tuple[str, ...]:
    return explanation.explainer, str(explanation.annotator), str(explanation.level), str(explanation.type)


def _common(values: Iterable[Value]) -> Value | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
