"""Search for the order of words whose curve has the highest mean."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

WordSet = int  # A bit for each word.
ValuesOf = Callable[[Sequence[WordSet]], Sequence[float]]


class Chain(NamedTuple):
    """Sets of words, each of which holds the one before, and the sum of their values at a curve's points."""

    total: float
    sets: tuple[WordSet, ...]


# From the chains so far, by their last sets, to the larger sets to try next, each with the best chain that it extends.
Step = Callable[[Mapping[WordSet, Chain], int], Mapping[WordSet, Chain]]


def best_chain(values_of: ValuesOf, points: Mapping[int, float], steps: Mapping[int, Step], beam: int | None) -> Chain:
    """A beam search for the chain with the highest total.

    The best chain to a set is its own value plus the best chain to one of its subsets, so one entry for each set is
    enough.

    Args:
        values_of: Gives a value for each set.
        points: How much the value at each size counts.
        steps: How each size is reached, from the smallest.
        beam: How many chains are kept at each size. Without one, all are.
    """
    (of_no_word,) = values_of([0])
    chains: Mapping[WordSet, Chain] = {0: Chain(points.get(0, 0) * of_no_word, ())}
    for size, step in steps.items():
        before, weight = step(chains, size), points.get(size, 0)
        values = dict(zip(before, values_of(list(before)), strict=True)) if weight or beam else dict.fromkeys(before, 0)
        # Between two points, a set is judged as if the next point were here.
        ahead = points[min(point for point in points if point >= size)]
        promise = {each: before[each].total + ahead * values[each] for each in before}
        kept = heapq.nlargest(beam, promise, key=promise.__getitem__) if beam else list(before)
        chains = {each: Chain(before[each].total + weight * values[each], (*before[each].sets, each)) for each in kept}
    return max(chains.values(), key=lambda chain: chain.total)


def best_mean(values_of: ValuesOf, words: Sequence[int], sizes: Sequence[int], beam: int | None) -> float:
    """The highest mean that an order of `words` reaches, over the values of its beginnings of these `sizes`.

    Without a `beam`, the answer is exact.
    """
    return best_chain(values_of, Counter(sizes), word_by_word(words, max(sizes)), beam).total / len(sizes)


def word_by_word(words: Sequence[int], largest: int) -> dict[int, Step]:
    """Steps that try every further word with every chain."""

    def with_one_more_word(chains: Mapping[WordSet, Chain], size: int) -> dict[WordSet, Chain]:
        grown: dict[WordSet, Chain] = {}
        for chosen, chain in chains.items():
            for word in words:
                larger = chosen | 1 << word
                if larger != chosen and (larger not in grown or chain.total > grown[larger].total):
                    grown[larger] = chain
        return grown

    return dict.fromkeys(range(1, largest + 1), with_one_more_word)


def members(chosen: WordSet, words: Iterable[int]) -> list[int]:
    return [word for word in words if chosen >> word & 1]


def word_set(words: Iterable[int]) -> WordSet:
    return sum(1 << int(word) for word in words)
