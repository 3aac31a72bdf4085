"""A user's own method: a function of the public game."""

from collections.abc import Callable, Mapping
from numbers import Integral

import numpy as np
import pandas as pd

from spanex_common.arguments import is_list_like
from spanex_common.messages import first_line, located, shown
from spanex_dataset.reading import Reading, list_of, parse_interactions, score_of
from spanex_dataset.schema import Interaction
from spanex_dataset.segmentation import runs
from spanex_metric.core.game import Game
from spanex_metric.core.layout import Layout
from spanex_metric.explainers import public_game
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import Options

Function = Callable[[public_game.Game], object]

_ADVICE = "Return one score for each of game.words, or scored interactions, such as {(1, 9): 0.5} for two words"


def find_with(function: Function, game: Game, options: Options) -> Found:
    with public_game.playing(game, options.target) as public:
        try:
            returned = function(public)
            is_shapiqs = hasattr(returned, "get_n_order_values")
            # A generator has yet to do its work.
            if is_list_like(returned) and not (hasattr(returned, "shape") or is_shapiqs):
                returned = list_of(returned, "its result")
        except Exception as error:
            raise ValueError(f"it raised {type(error).__name__}: {first_line(error)}") from error
    if isinstance(returned, Mapping):
        return Found([_of_positions(game.layout, words, score) for words, score in returned.items()])
    if isinstance(returned, list) and all(isinstance(each, Mapping) for each in returned):
        return Found(_of_rows(game, returned))
    if isinstance(returned, pd.Series) and list(returned.index) not in (public.words, list(range(len(returned)))):
        raise ValueError("it returned a Series whose index is not in the order of game.words. Do not sort it")
    if is_shapiqs:
        raise ValueError("it returned shapiq's InteractionValues. Return their get_n_order_values(1)")
    return Found.of_all(game, _word_scores(game.layout, returned))


def _word_scores(layout: Layout, returned: object) -> list[float]:
    try:
        scores = np.asarray(returned.tolist() if hasattr(returned, "tolist") else returned)
    except (ValueError, RuntimeError):
        scores = np.asarray(None)
    if scores.dtype.kind not in "biuf":
        raise ValueError(f"it returned {shown(returned)}. {_ADVICE}")
    if scores.shape != (len(layout),):
        raise ValueError(f"it returned the shape {scores.shape}, and there are {len(layout)} words. {_ADVICE}")
    if not np.isfinite(scores).all():
        position = np.isfinite(scores).argmin()
        raise ValueError(f"it returned {scores[position]} for word {position}. Give every word a finite score")
    return scores.astype(float).tolist()


def _of_rows(game: Game, rows: list[object]) -> list[Interaction]:
    reading = Reading.of()
    parsed = parse_interactions(rows, game.case.instance, reading)
    reading.finish()
    if any(each.score is None for each in parsed):
        raise ValueError("it returned an interaction without a score. Give each a 'score'")
    return [
        Interaction(each.premise, each.hypothesis, each.type, score=each.score, second=each.second) for each in parsed
    ]


def _of_positions(layout: Layout, words: object, score: object) -> Interaction:
    given = list(words) if isinstance(words, tuple | frozenset | range) else [words]
    positions = [int(each) for each in given if isinstance(each, Integral) and 0 <= int(each) < len(layout)]
    if not given or len(positions) < len(given):
        raise ValueError(
            f"it returned the key {shown(words)}. Give positions in game.words, from 0 to {len(layout) - 1}"
        )
    found = [run for part in layout.by_part(set(positions)) for run in runs(part)]
    if len(found) > 2:
        raise ValueError(f"the words {shown(words)} are apart. An interaction has one run of words, or two")
    with located(f"the words {shown(words)}"):
        value = score_of(score)
    return layout.one_sided(found[0], value) if len(found) == 1 else layout.interaction(found[0], found[1], value)
