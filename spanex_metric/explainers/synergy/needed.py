"""The phrase of Part 2 that the prediction needs. Its words may stand in for each other, so that no piece shows it."""

from collections.abc import Sequence

from spanex_metric.core.synergy import Pair
from spanex_metric.explainers.synergy.phrases import fitted, narrowed
from spanex_metric.explainers.synergy.prober import NOISE, Prober
from spanex_metric.explainers.synergy.scan import Pieces

CLEAR_FALL = 0.3  # In probability.
KEPT = 0.95  # Of the greatest fall.
REACH = 2  # Words between the phrase and the span that takes it in.
TO_STAY = 0.1  # Of the synergy that the phrase has with its strongest partner.
_MOST_PIECES = 3


def pair_with_the_needed_phrase(prober: Prober, candidates: Sequence[Pair], pieces: Pieces, parts: Pair) -> Pair | None:
    """The nearest candidate, widened over the phrase, unless another partner interacts far more with it."""
    phrase = _needed_phrase(prober, pieces.twos)
    if not (phrase and candidates):
        return None
    rivals = [Pair(one, phrase) for one in pieces.ones]
    if not prober.can_afford(rivals):
        return None
    sizes = prober.sizes(rivals)
    if sizes.max() <= NOISE:
        return None

    nearest = min(candidates, key=lambda pair: _distance(pair.two, phrase))
    if _distance(nearest.two, phrase) <= REACH + 1:
        one, two = fitted(prober, nearest, parts, others=[])
        wider = Pair(one, range(min(two.start, phrase.start), max(two.stop, phrase.stop)))
        if prober.can_afford([wider]) and prober.sizes([wider])[0] >= TO_STAY * sizes.max():
            return wider
    return narrowed(prober, rivals[sizes.argmax()], part=0)


def _needed_phrase(prober: Prober, pieces: Sequence[range]) -> range | None:
    """The shortest run of words without which the prediction falls about as far as without any."""
    runs = []
    for count in range(1, min(_MOST_PIECES, len(pieces) - 1) + 1):
        runs += [range(first.start, last.stop) for first, last in zip(pieces, pieces[count - 1 :], strict=False)]
    if not (runs and prober.can_afford(spans=runs)):
        return None
    falls = dict(zip(runs, prober.falls(runs), strict=True))
    if max(falls.values()) < CLEAR_FALL:
        return None
    enough = KEPT * max(falls.values())
    phrase = min((run for run in runs if falls[run] >= enough), key=lambda run: (len(run), -falls[run]))
    return _trimmed(prober, phrase, enough)


def _trimmed(prober: Prober, phrase: range, enough: float) -> range:
    while len(phrase) > 1:
        shorter = [phrase[1:], phrase[:-1]]
        if not prober.can_afford(spans=shorter) or prober.falls(shorter).max() < enough:
            break
        phrase = shorter[prober.falls(shorter).argmax()]
    return phrase


def _distance(one: range, other: range) -> int:
    """0 where they overlap, and 1 where they touch."""
    return max(0, one.start - other[-1], other.start - one[-1])
