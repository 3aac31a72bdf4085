"""A run's instances, each with a key that does not depend on the order of the rows."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from spanex_dataset.schema import Instance, Interaction, Span
from spanex_metric.core.explanation import Explanation, grouped
from spanex_metric.core.swaps import Crossing

PairName = tuple[str | None, str | None, tuple[Span | None, Span | None], Span | None]


def pair_name(interaction: Interaction) -> PairName:
    """Within its instance. Annotators who marked the same pair share it."""
    return interaction.explainer, interaction.merged_type, interaction.spans, interaction.second


@dataclass(frozen=True, slots=True)
class Case:
    """An instance, its unique key, and its explanations."""

    key: str
    instance: Instance
    explanations: tuple[Explanation, ...] = ()
    # Its place in the input. Saved work is known by a case's repr, and holds for any order.
    position: int = field(default=0, repr=False)
    crossings: Mapping[PairName, Crossing] = field(default_factory=dict, hash=False)

    @property
    def rough_words(self) -> int:
        """Without the cost of finding them."""
        return 1 + len("".join(self.instance.texts).encode()) // 5


def own_cases(instances: Sequence[Instance]) -> list[Case]:
    return _cases(instances, [grouped(instance) for instance in instances])


def explicit_cases(instances: Sequence[Instance]) -> list[Case]:
    """Each instance's interactions as one explanation, unless they name annotators or explainers.

    An empty list is an empty explanation, by each explainer that the other lists name. Among annotators' lists it only
    means that nobody annotated the instance.
    """
    everything: list[Interaction] = []
    for instance in instances:
        everything += instance.interactions
    explainers = tuple(sorted({each.explainer for each in everything if each.explainer is not None}))
    any_names_its_source = any(map(_names_its_source, everything))

    explanations = []
    for instance in instances:
        if any(map(_names_its_source, instance.interactions)):
            explanations.append(grouped(instance))
        elif not instance.interactions and any_names_its_source:
            explanations.append(grouped(replace(instance, explainers=explainers)))
        else:
            explanations.append((Explanation.of(instance.interactions),))
    return _cases(instances, explanations)


def _names_its_source(interaction: Interaction) -> bool:
    return interaction.annotator is not None or interaction.explainer is not None


def _cases(instances: Sequence[Instance], explanations: Sequence[tuple[Explanation, ...]]) -> list[Case]:
    """Keyed by content, in an order that the rows' order does not affect and that keeps equal texts together."""
    stems = [hashlib.sha256(repr((each.inputs, each.id)).encode()).hexdigest()[:16] for each in instances]
    repeats = Counter(stems)

    def order(position: int) -> tuple[Sequence[str], ...]:
        instance, stem = instances[position], stems[position]
        content = sorted(map(repr, instance.interactions)) if repeats[stem] > 1 else []
        return instance.texts, stem, str(instance.label), str(instance.task), content

    cases = []
    seen: Counter[str] = Counter()
    for position in sorted(range(len(instances)), key=order):
        stem = stems[position]
        seen[stem] += 1
        key = stem if seen[stem] == 1 else f"{stem}-{seen[stem]}"
        cases.append(Case(key, instances[position], explanations[position], position))
    return cases
