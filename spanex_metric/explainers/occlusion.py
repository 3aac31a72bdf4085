"""Span pairs by their joint effect on the predicted class, within a budget of forward passes.

An effect is the fall in the predicted class's log-odds, which do not saturate as its probability does. A search is a
generator: it yields the sets of words that it wants perturbed and is sent their effects, so that the searches of many
instances can share batches.
"""

from collections.abc import Generator, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np

from spanex_dataset.schema import Interaction
from spanex_metric.core.classifier import Classifier, Encoded
from spanex_metric.running.scoring import DistinctRows

SMALLEST_BUDGET = 16

# Chosen on SNLI validation pairs, where nearby values did about as well.
_SYNERGY_WEIGHT = 0.25
_LENGTH_POWER = 0.5
_PHRASE_SHARE = 0.15

Search = Generator[list[Sequence[int]], list[float], Any]


def occlusion_pairs(classifier: Classifier, batch: Sequence[Encoded], budget: int) -> list[list[Interaction]]:
    intact = DistinctRows()
    positions = [intact[encoded.without(())] for encoded in batch]
    before = classifier.probabilities(list(intact))[positions]
    searches = {index: _search(encoded, budget - 1) for index, encoded in enumerate(batch)}
    answers: dict[int, Any] = dict.fromkeys(searches)
    found: list[list[Interaction]] = [[] for _ in batch]
    while searches:
        distinct, asked = DistinctRows(), {}
        for index, search in list(searches.items()):
            try:
                asked[index] = [distinct[batch[index].without(words)] for words in search.send(answers[index])]
            except StopIteration as done:
                found[index] = done.value
                del searches[index]
        after = classifier.probabilities(list(distinct)) if distinct else before
        for index, rows in asked.items():
            predicted = int(before[index].argmax())
            answers[index] = (_log_odds(before[index, predicted]) - _log_odds(after[rows, predicted])).tolist()
    return found


def _search(encoded: Encoded, budget: int) -> Search:
    parts = [_visible_run(encoded, part) for part in (0, 1)]
    if not all(parts):
        return []
    alone: dict[range, float] = {}
    units = yield from _units(parts, alone, budget // 3)

    # A word whose partner can stand in for it shows its effect only once the other part is gone.
    gone = yield [parts[1], parts[0]]
    tried = sorted((unit for side in units for unit in side), key=lambda unit: -alone[unit])[: budget // 4]
    without_other = yield [[*unit, *parts[unit.start in parts[0]]] for unit in tried]
    backed = {unit: effect - gone[unit.start in parts[1]] for unit, effect in zip(tried, without_other, strict=True)}

    phrases = [_joined(a, b) for side in units for a, b in pairwise(side)]
    halves = {_joined(a, b): min(alone[a], alone[b]) for side in units for a, b in pairwise(side)}
    phrases = sorted(phrases, key=lambda phrase: -halves[phrase])[: int(budget * _PHRASE_SHARE)]
    yield from _measure(phrases, alone)

    spans = [
        [span for span in (*side, *phrases) if span.start in part] for side, part in zip(units, parts, strict=True)
    ]
    left = budget - len(alone) - len(tried) - 2
    pairs = _promising(spans, alone, backed, left)
    joint = yield [[*a, *b] for a, b in pairs]

    def score(a: range, b: range, effect: float) -> float:
        synergy = effect - alone[a] - alone[b]
        return (effect + _SYNERGY_WEIGHT * abs(synergy)) / (len(a) + len(b)) ** _LENGTH_POWER

    scored = sorted(
        ((score(a, b, effect), a, b) for (a, b), effect in zip(pairs, joint, strict=True)), key=lambda each: -each[0]
    )
    covered: set[int] = set()
    interactions = []
    for value, a, b in scored:
        if not covered.issuperset((*a, *b)):  # A pair with no new word would waste a point of the curve.
            covered.update(a, b)
            interactions.append(encoded.layout.interaction(a, b, value))
    return interactions


def _units(parts: Sequence[range], alone: dict[range, float], allowance: int) -> Search:
    """Single words if the allowance covers them. Else even pieces, of which those that matter most are halved."""
    total = sum(map(len, parts))
    size = 1 if total <= allowance else -(-total // max(1, allowance // 2 - 2))
    units = [part[start : start + size] for part in parts for start in range(0, len(part), size)]
    yield from _measure(units, alone)
    while (left := allowance - len(alone)) >= 2 and (wide := [unit for unit in units if len(unit) > 1]):
        chosen = sorted(wide, key=lambda unit: -alone[unit])[: max(1, left // 6)]
        halves = [half for unit in chosen for half in (unit[: len(unit) // 2], unit[len(unit) // 2 :])]
        units = sorted({*units, *halves}.difference(chosen), key=lambda unit: unit.start)
        yield from _measure(halves, alone)
    return [[unit for unit in units if unit.start in part] for part in parts]


def _measure(spans: Sequence[range], alone: dict[range, float]) -> Search:
    new = [span for span in spans if span not in alone]
    alone.update(zip(new, (yield list(new)), strict=True))


def _promising(
    spans: Sequence[Sequence[range]], alone: dict[range, float], backed: dict[range, float], count: int
) -> list[tuple[range, range]]:
    """The pairs of the spans that matter most alone, and those of the few that matter once the other part is gone."""

    def by_rank(merit: dict[range, float]) -> list[tuple[range, range]]:
        ranked = (
            enumerate(sorted((s for s in side if s in merit), key=lambda s: -merit[s])[:count], 1) for side in spans
        )
        return [(a, b) for (i, a), (j, b) in sorted(product(*ranked), key=lambda both: both[0][0] * both[1][0])]

    per_word = {span: effect / len(span) ** _LENGTH_POWER for span, effect in alone.items()}
    return list(dict.fromkeys([*by_rank(backed)[: max(1, count // 10)], *by_rank(per_word)]))[:count]


def _visible_run(encoded: Encoded, part: int) -> range:
    visible = [word for word in encoded.layout.positions(part) if word in encoded.visible]
    return range(visible[0], visible[-1] + 1) if visible else range(0)


def _joined(one: range, following: range) -> range:
    return range(one.start, following.stop)


def _log_odds(probability: Any) -> Any:
    clipped = np.clip(probability, 1e-9, 1 - 1e-9)
    return np.log(clipped / (1 - clipped))
