"""Random explanations, to tell what a score would be by chance. Users know them as baselines."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from spanex_metric.core.annotation_sizes import Sizes, SizesByGroup, draw
from spanex_metric.core.chance import MATCHED, Chance, matched_rankings
from spanex_metric.core.curves import Curve
from spanex_metric.core.explanation import Explanation
from spanex_metric.core.ranking import Ranking, Sides

if TYPE_CHECKING:  # The command reads this table before it has any use for NumPy.
    from spanex_metric.core.game import Game


class Lottery(NamedTuple):
    """What a run's controls are drawn by."""

    sizes: SizesByGroup
    draws: int


@dataclass(frozen=True)
class Control:
    """`draw` gives the control's curves for an explanation's curve: none where there is nothing to draw.

    The paper's controls are drawn for people's explanations only, and its Figure 2 pools them over the types.
    """

    name: str
    draw: Callable[[Game, Curve, Lottery], list[Curve]]
    is_papers: bool


def _random_phrase(game: Game, curve: Curve, lottery: Lottery) -> list[Curve]:
    explanation = curve.explanation
    own_sizes = lottery.sizes[game.case.instance.task, explanation.level]
    # One draw serves all of an annotator's types, since it does not depend on them.
    generator = game.generator("random_phrase", explanation.annotator, explanation.level)
    parts = range(len(game.layout.parts))
    interactions = []
    for _ in range(draw(own_sizes.interactions, generator)):
        interactions.append([_random_span(game, part, own_sizes, generator) for part in parts])
    return _curve_of(interactions, explanation, game)


def _part_phrase(game: Game, curve: Curve, lottery: Lottery, *, drawn_part: int) -> list[Curve]:
    if len(game.layout.parts) == 1:
        return []
    explanation, kept_part = curve.explanation, 1 - drawn_part
    own_sizes = lottery.sizes[game.case.instance.task, explanation.level]
    names = (explanation.annotator, explanation.type, explanation.level)
    generator = game.generator(f"part_phrase_p{drawn_part + 1}", *names)
    kept_spans = [game.layout.sides(each)[kept_part] for each in explanation.interactions if each.spans[kept_part]]
    interactions = []
    for kept in sorted(filter(None, kept_spans), key=list):
        interactions.append([kept, _random_span(game, drawn_part, own_sizes, generator)])
    if not any(drawn for _, drawn in interactions):  # The kept spans alone would be the annotation itself.
        return []
    return _curve_of(interactions, explanation, game)


def _matched(game: Game, curve: Curve, lottery: Lottery) -> list[Curve]:
    return by_chance(curve, matched_rankings(game, curve.explanation, curve.ranking, lottery.draws))


CONTROLS = (
    Control("random_phrase", _random_phrase, is_papers=True),
    Control("part_phrase_p1", partial(_part_phrase, drawn_part=0), is_papers=True),
    Control("part_phrase_p2", partial(_part_phrase, drawn_part=1), is_papers=True),
    Control(MATCHED, _matched, is_papers=False),
)

CONTROL_NAMES = tuple(control.name for control in CONTROLS)
PAPER_CONTROL_NAMES = tuple(control.name for control in CONTROLS if control.is_papers)

# What `baselines` may be.
CONTROL_SETS = {"none": (), "paper": PAPER_CONTROL_NAMES, "all": CONTROL_NAMES}


def by_chance(curve: Curve, chance: Chance) -> list[Curve]:
    like, curves = replace(curve, control=MATCHED, truncated=False, short=False, is_nearest=chance.is_nearest), []
    for number, ranking in enumerate(chance.rankings):
        curves.append(replace(like, ranking=ranking, points=curve.points_on(ranking), draw=number))
    return curves


def _curve_of(interactions: Sequence[Sides], explanation: Explanation, game: Game) -> list[Curve]:
    return [Curve.whole(explanation, Ranking.of(interactions, game.visible, game.cut))] if interactions else []


def _random_span(game: Game, part: int, sizes: Sizes, generator: random.Random) -> range:
    positions = game.layout.positions(part)
    if not (positions and sizes.span_lengths[part]):
        return range(0)
    length = min(draw(sizes.span_lengths[part], generator), len(positions))
    start = generator.randrange(len(positions) - length + 1)
    return positions[start : start + length]
