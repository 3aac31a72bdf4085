"""Span pairs by their interaction, coarse to fine: scan pieces of the two texts, then fit the best pairs to phrases.

benchmarks/synergy_constants.py tries the constants of these modules.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanex_dataset.matching import matches_relaxed
from spanex_dataset.schema import LABELS
from spanex_metric.core.game import Game
from spanex_metric.core.synergy import Pair
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options
from spanex_metric.explainers.synergy.decisive import decisive_words
from spanex_metric.explainers.synergy.needed import pair_with_the_needed_phrase
from spanex_metric.explainers.synergy.phrases import fitted
from spanex_metric.explainers.synergy.prober import NOISE, Prober
from spanex_metric.explainers.synergy.scan import pieces_of, scan

# A hypernym_p2_p1 stands for entailment too, so it passes for a synonym.
_TYPE_OF_CLASS = {"entailment": "synonym", "neutral": "hypernym_p1_p2", "contradiction": "antonym"}


def find(game: Game, options: Options) -> Found:
    visible = game.layout.by_part(game.visible)
    if not all(visible):
        return Found([])
    parts = Pair(*(range(words[0], words[-1] + 1) for words in visible))
    prober, pieces = Prober(game, options.budget), pieces_of(parts, options.budget)
    scanned = scan(prober, pieces, game.labels)
    candidates = scanned.candidates(first=decisive_words(prober, pieces))
    if not candidates and prober.can_afford([parts]) and prober.sizes([parts])[0] > NOISE:
        candidates = [parts]  # Words that stand in for each other hide their pair, if they lie in two pieces.

    candidates = _best_for_the_prediction_first(prober, candidates)
    needed = pair_with_the_needed_phrase(prober, candidates, pieces, parts) if scanned.is_noisy else None
    found = [needed] if needed else []
    for pair in candidates:
        if not any(matches_relaxed(pair, earlier) for earlier in found):
            found.append(fitted(prober, pair, parts, found))
    found = list(dict.fromkeys(found))

    interactions = []
    for rank, pair in enumerate(found if needed else _best_for_the_prediction_first(prober, found), 1):
        kind = _type(game.labels, prober.synergy(pair))
        interactions.append(replace(game.layout.interaction(*pair, score=1 / rank), type=kind))
    return Found(interactions)


def _best_for_the_prediction_first(prober: Prober, pairs: Sequence[Pair]) -> list[Pair]:
    """The others keep their order."""
    first = max(pairs, key=prober.for_the_prediction, default=None)
    return sorted(pairs, key=lambda pair: pair != first)


def _type(labels: Sequence[str] | None, synergy: np.ndarray) -> str | None:
    """None also where the synergy favours two classes alike."""
    if not labels or set(labels) != set(LABELS):
        return None
    (favoured,) = np.nonzero(synergy > synergy.max() - NOISE)
    return _TYPE_OF_CLASS[labels[favoured[0]]] if len(favoured) == 1 else None
