"""How many interactions the annotations have, and how long their spans are. The paper's controls copy both."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from spanex_dataset.matching import word_pairs
from spanex_metric.core.cases import Case

Counts = tuple[tuple[int, int], ...]  # Each value, with how often it occurs.


@dataclass(frozen=True)
class Sizes:
    interactions: Counts
    span_lengths: tuple[Counts, Counts]  # In each part.


# By task and level.
SizesByGroup = dict[tuple[str | None, str | None], Sizes]


def annotation_sizes(cases: Iterable[Case]) -> SizesByGroup:
    interactions: defaultdict[tuple[str | None, str | None], Counter[int]] = defaultdict(Counter)
    lengths: defaultdict[tuple[object, int], Counter[int]] = defaultdict(Counter)
    for case in cases:
        for explanation in case.explanations:
            if not (explanation.is_peoples and explanation.interactions):
                continue
            group = case.instance.task, explanation.level
            interactions[group][len(explanation.interactions)] += 1
            for pair in word_pairs(case.instance, explanation.interactions):
                for part, side in enumerate(pair):
                    if side:
                        lengths[group, part][len(side)] += 1

    sizes = {}
    for group in sorted(interactions, key=str):
        span_lengths = _in_order(lengths[group, 0]), _in_order(lengths[group, 1])
        sizes[group] = Sizes(_in_order(interactions[group]), span_lengths)
    return sizes


def draw(counts: Counts, generator: random.Random) -> int:
    values, weights = zip(*counts, strict=True)
    return int(generator.choices(values, weights)[0])


def _in_order(counts: Counter[int]) -> Counts:
    return tuple(sorted(counts.items()))
