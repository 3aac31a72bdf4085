"""A beam search for the order of words with the highest comprehensiveness less sufficiency, on ERASER's bins.

The budget covers few sets of words. So a fit to all the sets so far proposes the next, and the model judges them.
"""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np

from spanex_metric.core.game import Game
from spanex_metric.core.orders import Chain, WordSet, best_chain, members, word_by_word, word_set
from spanex_metric.core.ranking import LONG_RANKING, eraser_sizes
from spanex_metric.core.target import target_class
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options
from spanex_metric.explainers.search import coarse_to_fine
from spanex_metric.explainers.search.trials import Trials

# Chosen on SNLI's and CLIMATE-FEVER's validation texts, where nearby values did about as well.
_SCAN_SHARE = 0.4  # Of the budget, for single words or short runs.
_BEAM = 3
_ROUNDS = 5  # Of fitting and trying, for each bin.
_BOLDNESS = 0.7

_PROPOSALS = 10  # At most, for each set that is wanted: many are known already.
_BETWEEN_BINS = 1e-6  # The weight of other sizes in an exact search, where they settle ties.


def find(game: Game, options: Options) -> Found:
    if len(game.visible) > LONG_RANKING or len(game.reader.windows) > 1:
        return coarse_to_fine.find(game, target_class(game, options.target), options.budget)
    trials = Trials(game, target_class(game, options.target), options.budget)
    words = trials.words
    if len(words) == 1:
        return Found.of_words(game, [1.0])
    chain = _exact_chain(trials) if 2 ** len(words) <= options.budget else _searched_chain(trials)

    by_merit = trials.in_order_of(trials.fit().merits)
    ranks: dict[int, int] = {}
    for chosen in (*chain.sets, word_set(words)):
        for word in members(chosen, by_merit):
            ranks.setdefault(word, len(ranks) + 1)
    return Found.of_words(game, [1 / ranks[word] for word in words])


def _exact_chain(trials: Trials) -> Chain:
    count = len(trials.words)
    bins = Counter(eraser_sizes(count))
    points = {size: bins[size] + _BETWEEN_BINS for size in range(1, count)}
    return best_chain(trials.gains, points, word_by_word(trials.words, count - 1), beam=None)


def _searched_chain(trials: Trials) -> Chain:
    bins = Counter(eraser_sizes(len(trials.words)))
    pieces = min(len(trials.words), int(trials.sets_left * _SCAN_SHARE), trials.sets_left - len(bins))
    trials.gains([word_set(piece) for piece in np.array_split(trials.words, pieces)])
    steps = {size: partial(_step, trials, len(bins) - done) for done, size in enumerate(sorted(bins))}
    return best_chain(trials.gains, bins, steps, _BEAM)


def _step(trials: Trials, bins_left: int, chains: Mapping[WordSet, Chain], size: int) -> dict[WordSet, Chain]:
    """Spend this bin's share of the budget. Then every tried set of its size may extend a chain that it holds."""
    for batch in np.array_split(range(trials.sets_left // bins_left), _ROUNDS):
        trials.gains(_proposals(trials, list(chains), size, len(batch)))
    extended = {}
    for tried in trials.of_size(size):
        inside = [chain for last, chain in chains.items() if last & tried == last]
        if inside:
            extended[tried] = max(inside, key=lambda chain: chain.total)
    return extended


def _proposals(trials: Trials, parents: list[WordSet], size: int, count: int) -> list[WordSet]:
    """Up to `count` untried sets. The first is the fit's best guess, and each further one strays more from it."""
    fit, random = trials.fit(), trials.random
    new: dict[WordSet, None] = {}
    for attempt in range(count * _PROPOSALS):
        parent = parents[0] if random.random() < 0.5 else parents[random.integers(len(parents))]
        order = trials.in_order_of(fit.drawn(random, _BOLDNESS * attempt / count))
        further = members(~parent, order)[: size - parent.bit_count()]
        proposed = parent | word_set(further)
        if proposed not in trials:
            new[proposed] = None
        if len(new) == count:
            break
    return list(new)
