"""Which of an instance's pairs are tested for synergy, and against which controls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from spanex_dataset.documents import with_evidence_links
from spanex_dataset.matching import bounds, shared_words
from spanex_dataset.schema import Interaction
from spanex_metric.core.curves import ranking_of
from spanex_metric.core.explanation import ANNOTATION, best_first
from spanex_metric.core.game import Game
from spanex_metric.core.layout import Layout
from spanex_metric.core.synergy import Pair

CONTROLS_FOR_EACH_SPAN = 2
PAIRS_FROM_A_RANKING = 5

# Why an interaction is not tested.
SINGLE_TEXT, ONE_SIDED, TRUNCATED, LOW_RANKED = "single_text", "one_sided", "truncated", "low_ranked"
APART = "in_different_windows"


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
    aside: frozenset[int] = frozenset()  # Words that are taken out throughout.


def pair_tests(game: Game) -> list[PairTest]:
    tests = []
    numbered: Counter[str] = Counter()
    cut = cut_sources(game)
    for explainer, interactions in _sources(game):
        own: list[PairTest] = []
        taken = 0
        for interaction in interactions:
            numbered[explainer] += 1
            words = pair_words(game.layout, interaction)
            is_low_ranked = interaction.score is not None and taken >= PAIRS_FROM_A_RANKING
            skipped = _obstacle(game, words) or (LOW_RANKED if is_low_ranked else None)
            if explainer in cut and interaction.score is None:
                skipped = skipped or TRUNCATED
            taken += skipped is None
            own.append(PairTest(interaction, explainer, numbered[explainer], words, skipped))

        # A ranking may go on to pair everything with everything, so only its top counts as linked.
        links = [test.words for test in own if test.skipped != LOW_RANKED]
        for test in own:
            if not test.skipped:
                aside = _other_windows(game, test.words) | _other_evidence(game, test)
                test = replace(test, controls=_controls(game, test.words, links, aside), aside=aside)
            tests.append(test)
    return tests


def cut_sources(game: Game) -> set[str]:
    """Those whose unranked spans the model does not see in full. It cannot be judged by what it never got."""
    cut = set()
    for explanation in game.case.explanations if game.cut else ():
        if explanation.is_whole and ranking_of(explanation, game).first_cut is not None:
            cut.add(explanation.explainer)
    return cut


def _sources(game: Game) -> Iterator[tuple[str, list[Interaction]]]:
    """Each ranking, best first; and what each annotator marked at each level, by its place in the texts."""
    groups = defaultdict(list)
    for each in with_evidence_links(game.case.instance.interactions):
        level = each.level if each.score is None else "any"
        groups[each.explainer or ANNOTATION, str(each.annotator), str(level)].append(each)

    def place(interaction: Interaction) -> tuple[list[tuple[int, int]], str]:
        return bounds(pair_words(game.layout, interaction)), str(interaction.merged_type)

    for (explainer, _, _), members in sorted(groups.items()):
        yield explainer, sorted(members, key=place) if members[0].score is None else best_first(members)


def pair_words(layout: Layout, interaction: Interaction) -> Pair:
    """A dangler's partner is no span of its own, whatever the protocol."""
    sides = layout.sides(replace(interaction, partner=None))
    if interaction.second:
        one, two = sides[interaction.premise is None], sides[-1]
        return Pair(one, range(0) if shared_words(one, two) else two)
    return Pair(sides[0], sides[1] if len(sides) > 1 else range(0))


def _obstacle(game: Game, words: Pair) -> str | None:
    if not all(words):
        return SINGLE_TEXT if len(game.layout.parts) == 1 else ONE_SIDED
    if not all(_is_seen(game, side) for side in words):
        return TRUNCATED
    return APART if _are_apart(game, *words) else None


def _are_apart(game: Game, one: range, two: range) -> bool:
    """Each window has the whole second text."""
    return _are_among_windows(game, one, two) and game.reader.window_around(one, two) is None


def _are_among_windows(game: Game, one: range, two: range) -> bool:
    return len(game.reader.windows) > 1 and max(one.start, two.start) < len(game.layout.parts[0])


def _other_windows(game: Game, pair: Pair) -> frozenset[int]:
    """Another window takes over once both spans are out, and that would pass for synergy."""
    own = game.reader.window_around(*pair) if _are_among_windows(game, *pair) else None
    return frozenset(game.layout.positions(0)).difference(own) if own else frozenset()


def _other_evidence(game: Game, test: PairTest) -> frozenset[int]:
    """An alternative set would do without the link, and so hide it."""
    link = test.interaction
    if not link.second:
        return frozenset()
    sets: dict[int, set[int]] = defaultdict(set)
    for each in game.case.instance.interactions:
        if each.evidence_set is not None and (each.explainer, each.annotator) == (link.explainer, link.annotator):
            sets[each.evidence_set].update(*game.layout.sides(each))
    own = min((words for words in sets.values() if words.issuperset(chain(*test.words))), key=len, default=None)
    return frozenset().union(*sets.values()) - own if own else frozenset()


def _is_seen(game: Game, span: range) -> bool:
    return game.cut.isdisjoint(span) and not game.visible.isdisjoint(span)


def _controls(game: Game, pair: Pair, links: Sequence[Pair], aside: Set[int]) -> tuple[PairControl, ...]:
    """Each span of the pair is kept in turn, and given other partners."""
    controls = []
    for part in (0, 1):
        kind, partners = _other_partners(game, pair, part, links, aside)
        generator = game.generator("synergy", part, *bounds(pair))
        for partner in generator.sample(partners, min(CONTROLS_FOR_EACH_SPAN, len(partners))):
            controls.append(PairControl(kind, pair.with_span(part, partner)))
    return tuple(controls)


def _other_partners(
    game: Game, pair: Pair, side: int, links: Sequence[Pair], aside: Set[int]
) -> tuple[str, list[range]]:
    """The spans that may replace this side of the pair: none has a word that the source links with the kept span."""
    kept, own = pair.partner_of(side), pair[side]
    part = game.layout.part_of(own.start)
    positions = game.layout.positions(part)
    linked, marked = {*kept, *aside}, []
    for link in links:
        for span, partner in (link, link[::-1]):
            if span and span.start in positions:
                marked.append(span)
                linked.update(span if shared_words(partner, kept) else ())

    def is_free(span: range) -> bool:
        return linked.isdisjoint(span) and _is_seen(game, span) and not _are_apart(game, span, kept)

    repaired = list(filter(is_free, dict.fromkeys(marked)))
    if repaired:
        return "repaired", repaired
    sentences = game.layout.sentences(part)
    if len(sentences) > 1 and own in sentences:
        return "random", list(filter(is_free, sentences))
    runs = [positions[start : start + len(own)] for start in range(len(positions) - len(own) + 1)]
    return "random", list(filter(is_free, runs))
