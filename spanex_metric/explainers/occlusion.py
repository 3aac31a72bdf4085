"""Span pairs by their joint effect on the predicted class, within a budget of forward passes.

An effect is the fall in the predicted class's log-odds, which do not saturate as its probability does.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise, product

import numpy as np

from spanex_dataset.schema import Interaction
from spanex_metric.core.game import Game
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options

# Chosen on SNLI validation pairs, where nearby values did about as well.
_SYNERGY_WEIGHT = 0.25
_LENGTH_POWER = 0.5
_PHRASE_SHARE = 0.15

Effects = dict[range, float]
Pair = tuple[range, range]


def find(game: Game, options: Options) -> Found:
    visible = game.layout.by_part(game.visible)
    if not all(visible):
        return Found([])
    parts = [range(words[0], words[-1] + 1) for words in visible]
    budget = options.budget - 1  # The intact input takes one pass.

    units, alone = _units(game, parts, budget // 3)
    strongest = _best(units, alone, budget // 4)
    backed = _effects_without_other_part(game, strongest, parts)
    phrases = _phrases(units, parts, alone, int(budget * _PHRASE_SHARE))
    alone |= _effects_alone(game, phrases)

    spent = len(alone) + len(backed) + len(parts)
    pairs = _promising(_by_part([*units, *phrases], parts), alone, backed, budget - spent)
    scores = {}
    for (a, b), joint in zip(pairs, _effects(game, [[*a, *b] for a, b in pairs]), strict=True):
        synergy = joint - alone[a] - alone[b]
        scores[a, b] = (joint + _SYNERGY_WEIGHT * abs(synergy)) / (len(a) + len(b)) ** _LENGTH_POWER
    return Found(_with_new_words(game, scores))


def _units(game: Game, parts: Sequence[range], allowance: int) -> tuple[list[range], Effects]:
    """Single words if the allowance covers them. Else even pieces, of which those that matter most are halved.

    With them comes the effect of every span that was tried on the way.
    """
    total = sum(map(len, parts))
    size = 1 if total <= allowance else math.ceil(total / max(1, allowance // 2 - 2))
    units = []
    for part in parts:
        units += [part[start : start + size] for start in range(0, len(part), size)]
    alone = _effects_alone(game, units)
    while True:
        left = allowance - len(alone)
        wide = [unit for unit in units if len(unit) > 1]
        if left < 2 or not wide:
            return units, alone
        chosen = _best(wide, alone, max(1, left // 6))
        halves = []
        for unit in chosen:
            halves += [unit[: len(unit) // 2], unit[len(unit) // 2 :]]
        units = sorted({*units, *halves}.difference(chosen), key=lambda unit: unit.start)
        alone |= _effects_alone(game, halves)


def _effects_without_other_part(game: Game, units: Sequence[range], parts: Sequence[range]) -> Effects:
    """A word whose partner can stand in for it shows its effect only once the other part is gone."""
    other_parts = [parts[1 - game.layout.part_of(unit.start)] for unit in units]
    gone = _effects_alone(game, parts)
    together = _effects(game, [[*unit, *other] for unit, other in zip(units, other_parts, strict=True)])
    return {unit: effect - gone[other] for unit, other, effect in zip(units, other_parts, together, strict=True)}


def _phrases(units: Sequence[range], parts: Sequence[range], alone: Effects, count: int) -> list[range]:
    """The runs of two units whose weaker half matters most."""
    weaker_half = {}
    for side in _by_part(units, parts):
        for first, second in pairwise(side):
            weaker_half[range(first.start, second.stop)] = min(alone[first], alone[second])
    return _best(weaker_half, weaker_half, count)


def _promising(sides: Sequence[Sequence[range]], alone: Effects, backed: Effects, count: int) -> list[Pair]:
    """The pairs of the spans that matter most alone, and those of the few that matter once the other part is gone."""
    per_word = {span: effect / len(span) ** _LENGTH_POWER for span, effect in alone.items()}
    standing_in = _pairs_by_rank(sides, backed, count)[: max(1, count // 10)]
    return list(dict.fromkeys([*standing_in, *_pairs_by_rank(sides, per_word, count)]))[:count]


def _pairs_by_rank(sides: Sequence[Sequence[range]], merit: Effects, count: int) -> list[Pair]:
    """In order of the product of their spans' ranks."""
    ranked = []
    for side in sides:
        ranked.append(_best([span for span in side if span in merit], merit, count))
    products = {}
    for (rank_of_a, a), (rank_of_b, b) in product(enumerate(ranked[0], 1), enumerate(ranked[1], 1)):
        products[a, b] = rank_of_a * rank_of_b
    return sorted(products, key=lambda pair: products[pair])


def _with_new_words(game: Game, scores: dict[Pair, float]) -> list[Interaction]:
    """Best first. A pair with no new word would waste a point of the curve."""
    covered: set[int] = set()
    interactions = []
    for a, b in sorted(scores, key=lambda pair: -scores[pair]):
        if not covered.issuperset((*a, *b)):
            covered.update(a, b)
            interactions.append(game.layout.interaction(a, b, scores[a, b]))
    return interactions


def _by_part(spans: Sequence[range], parts: Sequence[range]) -> list[list[range]]:
    sides = []
    for part in parts:
        sides.append([span for span in spans if span.start in part])
    return sides


def _best(spans: Iterable[range], merit: Effects, count: int) -> list[range]:
    return sorted(spans, key=lambda span: -merit[span])[:count]


def _effects_alone(game: Game, spans: Sequence[range]) -> Effects:
    return dict(zip(spans, _effects(game, spans), strict=True))


def _effects(game: Game, word_sets: Sequence[Sequence[int]]) -> list[float]:
    after = game.without(word_sets)
    before = game.intact()
    predicted = before.argmax()
    return (_log_odds(before[predicted]) - _log_odds(after[:, predicted])).tolist()


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities, 1e-9, 1 - 1e-9)
    return np.log(clipped / (1 - clipped))
