"""Which of an instance's pairs are tested for synergy, and against which controls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from spanex_dataset.matching import bounds, shared_words
from spanex_dataset.schema import Interaction
from spanex_metric.core.explanation import ANNOTATION, best_first
from spanex_metric.core.game import Game
from spanex_metric.core.layout import Layout
from spanex_metric.core.synergy import Pair

CONTROLS_FOR_EACH_SPAN = 2
PAIRS_FROM_A_RANKING = 5

# Why an interaction is not tested.
SINGLE_TEXT, ONE_SIDED, TRUNCATED, LOW_RANKED = "single_text", "one_sided", "truncated", "low_ranked"


class PairControl(NamedTuple):
    kind: str
    words: Pair


@dataclass(frozen=True)
class PairTest:
    """One interaction, with its controls or with the reason why it is `skipped`."""

    interaction: Interaction
    explainer: str
    number: int  # Among its explainer's on this instance. In a ranking, it is the rank.
    words: Pair
    skipped: str | None
    controls: tuple[PairControl, ...] = ()


def pair_tests(game: Game) -> list[PairTest]:
    tests = []
    numbered: Counter[str] = Counter()
    for explainer, interactions in _sources(game):
        own: list[PairTest] = []
        taken = 0
        for interaction in interactions:
            numbered[explainer] += 1
            words = pair_words(game.layout, interaction)
            is_low_ranked = interaction.score is not None and taken >= PAIRS_FROM_A_RANKING
            skipped = _obstacle(game, words) or (LOW_RANKED if is_low_ranked else None)
            taken += skipped is None
            own.append(PairTest(interaction, explainer, numbered[explainer], words, skipped))

        # A ranking may go on to pair everything with everything, so only its top counts as linked.
        links = [test.words for test in own if test.skipped != LOW_RANKED]
        for test in own:
            tests.append(test if test.skipped else replace(test, controls=_controls(game, test.words, links)))
    return tests


def _sources(game: Game) -> Iterator[tuple[str, list[Interaction]]]:
    """Each ranking, best first; and what each annotator marked at each level, by its place in the texts."""
    groups = defaultdict(list)
    for each in game.case.instance.interactions:
        level = each.level if each.score is None else "any"
        groups[each.explainer or ANNOTATION, str(each.annotator), str(level)].append(each)

    def place(interaction: Interaction) -> tuple[list[tuple[int, int]], str]:
        return bounds(pair_words(game.layout, interaction)), str(interaction.merged_type)

    for (explainer, _, _), members in sorted(groups.items()):
        yield explainer, sorted(members, key=place) if members[0].score is None else best_first(members)


def pair_words(layout: Layout, interaction: Interaction) -> Pair:
    """A dangler's partner is no span of its own, whatever the protocol."""
    sides = layout.sides(replace(interaction, partner=None))
    return Pair(sides[0], sides[1] if len(sides) > 1 else range(0))


def _obstacle(game: Game, words: Pair) -> str | None:
    if len(game.layout.parts) == 1:
        return SINGLE_TEXT
    if not all(words):
        return ONE_SIDED
    return None if all(_is_seen(game, side) for side in words) else TRUNCATED


def _is_seen(game: Game, span: range) -> bool:
    return game.cut.isdisjoint(span) and not game.visible.isdisjoint(span)


def _controls(game: Game, pair: Pair, links: Sequence[Pair]) -> tuple[PairControl, ...]:
    """Each span of the pair is kept in turn, and given other partners."""
    controls = []
    for part in (0, 1):
        kind, partners = _other_partners(game, pair, part, links)
        generator = game.generator("synergy", part, *bounds(pair))
        for partner in generator.sample(partners, min(CONTROLS_FOR_EACH_SPAN, len(partners))):
            controls.append(PairControl(kind, pair.with_span(part, partner)))
    return tuple(controls)


def _other_partners(game: Game, pair: Pair, part: int, links: Sequence[Pair]) -> tuple[str, list[range]]:
    """The spans that may replace the pair's in this part: none has a word that the source links with the kept span."""
    kept, length = pair.partner_of(part), len(pair[part])
    linked: set[int] = set()
    for link in links:
        if shared_words(link.partner_of(part), kept):
            linked.update(link[part])

    def is_free(span: range) -> bool:
        return linked.isdisjoint(span) and _is_seen(game, span)

    repaired = list(filter(is_free, dict.fromkeys(link[part] for link in links)))
    if repaired:
        return "repaired", repaired
    positions = game.layout.positions(part)
    runs = [positions[start : start + length] for start in range(len(positions) - length + 1)]
    return "random", list(filter(is_free, runs))
