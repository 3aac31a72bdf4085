"""Two single words that decide the prediction together, which the scan's pieces can blur."""

from collections.abc import Sequence
from itertools import product

from spanex_metric.core.synergy import Pair
from spanex_metric.explainers.synergy.prober import Prober
from spanex_metric.explainers.synergy.scan import Pieces, split

DECISIVE = 5.0  # In logits.
_BEAM = 2


def decisive_words(prober: Prober, pieces: Pieces) -> Pair | None:
    if sum(prober.effects(side).max() for side in pieces) < DECISIVE:
        return None
    ones, twos = (_strongest_words(prober, side) for side in pieces)
    pairs = [Pair(one, two) for one, two in product(ones, twos)]
    if not (pairs and prober.can_afford(pairs)):
        return None
    prober.synergies(pairs)  # In one round.
    best = max(pairs, key=prober.for_the_prediction)
    return best if prober.for_the_prediction(best) >= DECISIVE else None


def _strongest_words(prober: Prober, spans: Sequence[range]) -> list[range]:
    """Splits the spans that the prediction needs most, until they are words. The budget may end first."""
    while prober.can_afford(spans=spans):
        effects = dict(zip(spans, prober.effects(spans), strict=True))
        strongest = sorted(spans, key=effects.__getitem__, reverse=True)[:_BEAM]
        if all(len(span) == 1 for span in strongest):
            return strongest
        smaller = []
        for span in strongest:
            smaller += split(span, 2 if len(span) > 3 else len(span))
        spans = smaller
    return []
