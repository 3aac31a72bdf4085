"""Random explanations, to tell what a score would be by chance."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from spanex_dataset.matching import word_pairs
from spanex_metric.core.explanation import Case
from spanex_metric.core.layout import Layout
from spanex_metric.core.ranking import Ranking, Sides

Group = tuple[str | None, str | None]


@dataclass(frozen=True)
class Sizes:
    """How many interactions the annotations have, and how long their spans are in each part: (value, times) pairs."""

    pairs: tuple[tuple[int, int], ...]
    lengths: tuple[tuple[tuple[int, int], ...], ...]


def annotation_sizes(cases: Iterable[Case]) -> dict[Group, Sizes]:
    """For each task and level."""
    counts: dict[Group, list[Counter[int]]] = defaultdict(lambda: [Counter(), Counter(), Counter()])
    for case in cases:
        for explanation in case.explanations:
            if explanation.is_peoples and explanation.interactions:
                pairs, *lengths = counts[case.instance.task, explanation.level]
                pairs[len(explanation.interactions)] += 1
                for pair in word_pairs(case.instance, explanation.interactions):
                    for part, side in enumerate(pair):
                        lengths[part].update([len(side)] if side else [])
    in_order = {group: [tuple(sorted(each.items())) for each in counts[group]] for group in sorted(counts, key=str)}
    return {group: Sizes(pairs, tuple(lengths)) for group, (pairs, *lengths) in in_order.items()}


def random_phrase(layout: Layout, sizes: Sizes, generator: random.Random) -> list[Sides]:
    count = _draw(sizes.pairs, generator)
    return [[_span(layout, part, sizes, generator) for part in range(len(layout.parts))] for _ in range(count)]


def part_phrase(
    kept_spans: Sequence[Sequence[int]], drawn_part: int, layout: Layout, sizes: Sizes, generator: random.Random
) -> list[Sides]:
    return [[kept, _span(layout, drawn_part, sizes, generator)] for kept in kept_spans if kept]


def matched(ranking: Ranking, layout: Layout, visible: Iterable[int], generator: random.Random) -> Ranking:
    """A random ranking that has as many words in each part as `ranking` has, at every length.

    Each interaction's new words become a run of the words still free. Runs wrap around, or the middle of a text would
    be drawn more often than its ends.
    """
    free = [sorted(word for word in visible if layout.part_of(word) == part) for part in (0, 1)]
    words: list[int] = []
    for start, stop in pairwise(ranking.sizes):
        parts = [layout.part_of(word) for word in ranking.words[start:stop]]
        drawn = {}
        for part in sorted(set(parts)):
            at = generator.randrange(len(free[part]))
            turned = free[part][at:] + free[part][:at]
            drawn[part], free[part] = iter(turned[: parts.count(part)]), turned[parts.count(part) :]
        words += [next(drawn[part]) for part in parts]
    return Ranking(tuple(words), ranking.sizes)


def filled(ranking: Ranking, visible: Iterable[int], generator: random.Random) -> Ranking:
    """The ranking with all other words after it in random order, so that it meets any word budget."""
    rest = sorted(set(visible).difference(ranking.words))
    generator.shuffle(rest)
    sizes = range(len(ranking.words) + 1, len(ranking.words) + len(rest) + 1)
    return replace(ranking, words=(*ranking.words, *rest), sizes=(*ranking.sizes, *sizes))


def _draw(counts: Sequence[tuple[int, int]], generator: random.Random) -> int:
    values, weights = zip(*counts, strict=True)
    return int(generator.choices(values, weights)[0])


def _span(layout: Layout, part: int, sizes: Sizes, generator: random.Random) -> range:
    positions = layout.positions(part)
    if not (positions and sizes.lengths[part]):
        return range(0)
    length = min(_draw(sizes.lengths[part], generator), len(positions))
    start = generator.randrange(len(positions) - length + 1)
    return positions[start : start + length]
