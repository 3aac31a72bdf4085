"""Which interactions make up one explanation."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from spanex_common.messages import located, shown
from spanex_dataset.reading import check_scores, parse_interactions
from spanex_dataset.schema import RELEVANT_TYPES, Annotator, Instance, Interaction
from spanex_metric.core.settings import ANNOTATION, BASELINES


@dataclass(frozen=True, slots=True)
class Explanation:
    """Interactions that are perturbed together; the best first, if they are ranked."""

    interactions: tuple[Interaction, ...]
    explainer: str = ANNOTATION
    annotator: Annotator | None = None
    type: str | None = None
    level: str | None = None

    @property
    def ranked(self) -> bool:
        return any(interaction.score is not None for interaction in self.interactions[:1])

    @property
    def is_peoples(self) -> bool:
        return self.explainer == ANNOTATION and not self.ranked


@dataclass(frozen=True, slots=True)
class Case:
    """An instance, its unique key, and its explanations."""

    key: str
    instance: Instance
    explanations: tuple[Explanation, ...]


def is_relevant(label: str | None, kind: str | None) -> bool:
    return kind in RELEVANT_TYPES.get(str(label), ())


def grouped(instance: Instance) -> tuple[Explanation, ...]:
    """One explanation for each explainer, annotator, type and level. A ranking is never split by type or level."""
    groups = defaultdict(list)
    for each in instance.interactions:
        kind = (each.merged_type, each.level) if each.score is None else ()
        groups[each.explainer, each.annotator, *kind].append(each)
    explanations = [_explanation(members) for members in groups.values()]
    present = {explanation.explainer for explanation in explanations}
    explanations += [Explanation((), name) for name in instance.explainers if name not in present]
    return tuple(sorted(explanations, key=lambda e: (e.explainer, str(e.annotator), str(e.level), str(e.type))))


def with_explanations(instances: Sequence[Instance], lists: Any, name: str = "explanations") -> list[Instance]:
    """The instances with `lists[i]` in place of their own interactions."""
    if isinstance(lists, str | dict) or not isinstance(lists, Iterable):
        raise ValueError(f"The {name} must be one list of interactions for each instance, not {shown(lists)}.")
    lists = list(lists)
    if len(lists) != len(instances):
        raise ValueError(
            f"There are {len(instances)} instances but {len(lists)} {name}. "
            "Give one list of interactions for each instance, an empty one if need be."
        )
    explained = []
    for index, (instance, items) in enumerate(zip(instances, lists, strict=True)):
        with located(f"{name}[{index}]"):
            interactions = parse_interactions(items, instance)
            check_scores(interactions)
        explained.append(replace(instance, interactions=interactions, explainers=()))
    return explained


def own_cases(instances: Sequence[Instance]) -> list[Case]:
    return _cases(instances, [grouped(instance) for instance in instances])


def explicit_cases(instances: Sequence[Instance]) -> list[Case]:
    """Each instance's interactions as one explanation, unless they name annotators or explainers.

    An empty list is an empty explanation, by each explainer that the other lists name. Among annotators' lists it only
    means that nobody annotated the instance.
    """
    everything = [each for instance in instances for each in instance.interactions]
    explainers = tuple(sorted({each.explainer for each in everything if each.explainer is not None}))
    has_annotators = any(each.annotator is not None for each in everything)

    def explanations(instance: Instance) -> tuple[Explanation, ...]:
        if not instance.interactions and (explainers or has_annotators):
            return grouped(replace(instance, explainers=explainers))
        if any(each.annotator is not None or each.explainer is not None for each in instance.interactions):
            return grouped(instance)
        return (_explanation(instance.interactions),)

    return _cases(instances, [explanations(instance) for instance in instances])


def _explanation(members: Sequence[Interaction]) -> Explanation:
    def common(field: str) -> Any:
        values = {getattr(each, field) for each in members}
        return values.pop() if len(values) == 1 else None

    explainer = common("explainer") or ANNOTATION
    if explainer in BASELINES:
        raise ValueError(f"The explainer name {shown(explainer)} belongs to a baseline. Give yours another.")
    best_first = tuple(sorted(members, key=lambda each: -(each.score or 0)))
    return Explanation(best_first, explainer, common("annotator"), common("merged_type"), common("level"))


def _cases(instances: Sequence[Instance], explanations: Sequence[tuple[Explanation, ...]]) -> list[Case]:
    """Keyed by content, in an order that the rows' order does not affect and that keeps equal texts together."""
    stems = [hashlib.sha256(repr((each.texts, each.id)).encode()).hexdigest()[:16] for each in instances]
    repeats = Counter(stems)

    def order(i: int) -> tuple[Any, ...]:
        each = instances[i]
        content = sorted(map(repr, each.interactions)) if repeats[stems[i]] > 1 else []
        return each.texts, stems[i], str(each.label), str(each.task), content

    cases = []
    seen: Counter[str] = Counter()
    for i in sorted(range(len(instances)), key=order):
        seen[stems[i]] += 1
        key = stems[i] if seen[stems[i]] == 1 else f"{stems[i]}-{seen[stems[i]]}"
        cases.append(Case(key, instances[i], explanations[i]))
    return cases
