"""The fine step: fit a pair of spans to the words that carry its synergy."""

from collections.abc import Iterator, Sequence

from spanex_metric.core.synergy import Pair
from spanex_metric.explainers.synergy.prober import Prober

LONGEST_PHRASE = 4
# Shares of the pair's synergy.
PHRASE_TOLERANCE = 0.05
KEPT_BY_A_PIECE = 0.4
TO_JOIN = 0.8


def fitted(prober: Prober, pair: Pair, parts: Pair, others: Sequence[Pair]) -> Pair:
    """The pair narrowed to its core, and then grown by the neighbours that interact too and are in no other pair."""
    for part in (1, 0):
        pair = narrowed(prober, pair, part)
    taken: set[int] = set()
    for other in others:
        taken.update(*other)
    for part in (1, 0):
        for direction in (-1, 1):
            pair = _grown(prober, pair, part, _neighbours(pair[part], direction, parts[part], taken))
    return pair


def narrowed(prober: Prober, pair: Pair, part: int) -> Pair:
    """Cuts half from either end of one span, or else a quarter, and so on, for as long as the synergy stays."""
    cut = len(pair[part]) // 2
    while cut:
        span = pair[part]
        shorter = [pair.with_span(part, span[cut:]), pair.with_span(part, span[:-cut])]
        if not prober.can_afford(shorter):
            break
        shares = prober.shares(shorter, pair)
        if _is_kept(shares.max(), span):
            pair = shorter[shares.argmax()]
            cut = min(cut, len(pair[part]) // 2)
        else:
            cut //= 2
    return pair


def _is_kept(share: float, span: range) -> bool:
    """A phrase loses only words that make no difference. A longer span is a piece of the scan, and needs narrowing."""
    return abs(share - 1) <= PHRASE_TOLERANCE if len(span) <= LONGEST_PHRASE else share >= KEPT_BY_A_PIECE


def _grown(prober: Prober, pair: Pair, part: int, neighbours: Iterator[int]) -> Pair:
    """A word joins a span if it interacts with the partner itself, and the longer span does so as a whole."""
    for word in neighbours:
        span = pair[part]
        by_itself = pair.with_span(part, range(word, word + 1))
        longer = pair.with_span(part, range(min(word, span.start), max(word + 1, span.stop)))
        if not prober.can_afford([by_itself, longer]) or prober.shares([by_itself], pair)[0] < TO_JOIN:
            break
        if prober.shares([longer], pair)[0] < 1 - PHRASE_TOLERANCE:
            break
        pair = longer
    return pair


def _neighbours(span: range, direction: int, part: range, taken: set[int]) -> Iterator[int]:
    word = span.stop if direction > 0 else span.start - 1
    while word in part and word not in taken:
        yield word
        word += direction
