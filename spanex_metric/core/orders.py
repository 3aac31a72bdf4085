"""Search for the order of words whose curve has the highest mean."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

WordSet = int  # A bit for each word.


def best_mean(
    values_of: Callable[[Sequence[WordSet]], Sequence[float]],
    words: Sequence[int],
    sizes: Sequence[int],
    beam: int | None,
) -> float:
    """The highest mean that an order of `words` reaches, over the values of its beginnings of these `sizes`.

    The best chain to a set is its own value plus the best chain to one of its subsets with a word less, so one entry
    for each set is enough. Without a `beam` all sets are kept, and the answer is exact.
    """
    points = Counter(sizes)
    (of_no_word,) = values_of([0])
    totals = {0: points[0] * of_no_word}
    for size in range(1, max(sizes) + 1):
        totals = _with_one_more_word(totals, words)
        if not (points[size] or beam):
            continue
        values = dict(zip(totals, values_of(list(totals)), strict=True))
        # Between two points, a set is judged as if the next point were here.
        ahead = points[min(point for point in points if point >= size)]
        promise = {each: totals[each] + ahead * values[each] for each in totals}
        kept = heapq.nlargest(beam, promise, key=promise.__getitem__) if beam else list(totals)
        totals = {each: totals[each] + points[size] * values[each] for each in kept}
    return max(totals.values()) / len(sizes)


def members(chosen: WordSet, words: Iterable[int]) -> list[int]:
    return [word for word in words if chosen >> word & 1]


def _with_one_more_word(totals: dict[WordSet, float], words: Sequence[int]) -> dict[WordSet, float]:
    grown: dict[WordSet, float] = {}
    for chosen, total in totals.items():
        for word in words:
            larger = chosen | 1 << word
            if larger != chosen and (larger not in grown or total > grown[larger]):
                grown[larger] = total
    return grown
