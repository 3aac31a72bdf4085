"""Further cuts of the explanations that only the analyses need: by agreement, and at common sizes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from spanex_dataset.matching import agreement
from spanex_dataset.schema import DANGLERS, MARKED_TYPES, RELEVANT_TYPES, Annotator, Interaction
from spanex_metric.core.cases import Case
from spanex_metric.core.chance import Chance, matched_rankings
from spanex_metric.core.controls import by_chance
from spanex_metric.core.curves import Curve, ranking_of
from spanex_metric.core.explanation import Explanation, is_relevant
from spanex_metric.core.game import Game
from spanex_metric.core.ranking import LONG_RANKING, Ranking, share_of

COMMON_K = (1, 2, 3, 4, 5)
COMMON_PERCENTS = (10, 20, 30, 40, 50)


def agreement_views(game: Game) -> Iterator[Curve]:
    """Each relevant explanation, split by how many annotators marked its interactions."""
    instance = game.case.instance
    if len({each.annotator for each in instance.annotations}) < 2:
        return
    marked = [each for each in instance.annotations if each.type in MARKED_TYPES]
    marked_by = dict(zip(marked, agreement(instance, marked), strict=True))
    for explanation in game.case.explanations:
        if not (explanation.is_peoples and is_relevant(instance.label, explanation.type)):
            continue
        by_count = defaultdict(list)
        for each in explanation.interactions:
            if each in marked_by:
                by_count[marked_by[each]].append(each)
        for count, members in sorted(by_count.items()):
            agreed = replace(explanation, interactions=tuple(members))
            yield replace(Curve.whole(agreed, ranking_of(agreed, game)), view="agreement", at=count)


def comparison_views(game: Game, explainers: Collection[str], ks: Sequence[int], draws: int) -> Iterator[Curve]:
    """Each ranking cut to common sizes and to people's sizes, every cut with its own chance."""
    if not explainers:
        return
    people = [Curve.whole(reasons, ranking_of(reasons, game)) for reasons in _peoples_reasons(game.case)]
    for curve in people:
        cuts = [replace(curve, view="same_k"), replace(curve, view="same_words")]
        yield from _beside(matched_rankings(game, curve.explanation, curve.ranking, draws), cuts)
    for explanation in game.case.explanations:
        if explanation.explainer in explainers and (explanation.ranked or not explanation.interactions):
            yield from _explainers_cuts(game, explanation, people, ks, draws)


def _peoples_reasons(case: Case) -> list[Explanation]:
    """For each annotator and level, the interactions that justify the label; without SpanEx's types, all of them."""
    label = case.instance.label
    groups: dict[tuple[Annotator | None, str | None], list[Interaction]] = defaultdict(list)
    for explanation in case.explanations:
        is_judged = label in RELEVANT_TYPES and explanation.type in (*MARKED_TYPES, *DANGLERS)
        counts = is_relevant(label, explanation.type) if is_judged else explanation.type not in DANGLERS
        if explanation.is_peoples and explanation.interactions and counts:
            groups[explanation.annotator, explanation.level] += explanation.interactions
    return [Explanation(tuple(members), annotator=who, level=level) for (who, level), members in groups.items()]


def _explainers_cuts(
    game: Game, explanation: Explanation, people: Sequence[Curve], ks: Sequence[int], draws: int
) -> Iterator[Curve]:
    own = ranking_of(explanation, game)
    full = _filled(game, explanation, own)

    def top(names: Explanation, k: int) -> Curve:
        return replace(Curve.top(names, own, [k]), short=k > own.length)

    def first_words(names: Explanation, count: int) -> Curve:
        return replace(Curve.first_words(names, full, [count]), short=count > len(own.words))

    unpaired = replace(explanation, annotator=None, type=None, level=None)
    cuts = [replace(top(unpaired, k), view="top_k", at=k) for k in ks]
    for percent in COMMON_PERCENTS:
        count = share_of(len(game.visible), percent)
        cuts.append(replace(first_words(unpaired, count), view="word_share", at=percent))
    for curve in people:
        paired = replace(unpaired, annotator=curve.explanation.annotator, level=curve.explanation.level)
        cuts.append(replace(top(paired, curve.ranking.length), view="same_k"))
        cuts.append(replace(first_words(paired, len(curve.ranking.words)), view="same_words"))
    chance = matched_rankings(game, explanation, own, draws)
    if len(own.words) < len(game.visible) <= LONG_RANKING:  # The rest differs from draw to draw.
        chance = chance._replace(rankings=chance.rankings * (draws // len(chance.rankings)))
    filled = [_filled(game, explanation, each, draw) for draw, each in enumerate(chance.rankings)]
    return _beside(chance._replace(rankings=filled), cuts)


def _filled(game: Game, explanation: Explanation, ranking: Ranking, *draw: int) -> Ranking:
    """The ranking with all other words after it in random order, so that it meets any word budget."""
    rest = sorted(game.visible.difference(ranking.words))
    game.generator("fill", explanation.explainer, *draw).shuffle(rest)
    sizes = range(len(ranking.words) + 1, len(ranking.words) + len(rest) + 1)
    return replace(ranking, words=(*ranking.words, *rest), sizes=(*ranking.sizes, *sizes))


def _beside(chance: Chance, cuts: Sequence[Curve]) -> Iterator[Curve]:
    for cut in cuts:
        yield cut
        yield from by_chance(cut, chance)
