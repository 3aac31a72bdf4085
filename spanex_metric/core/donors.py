"""Which pairs are each other's donors. It is settled by content, for all instances, before the work is divided."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from spanex_dataset.documents import with_evidence_links
from spanex_dataset.schema import Interaction
from spanex_dataset.word_kinds import CONTENT, FUNCTION
from spanex_metric.core.cases import Case, PairName, pair_name
from spanex_metric.core.explanation import best_first
from spanex_metric.core.layout import Layout
from spanex_metric.core.operators import Rules
from spanex_metric.core.pair_tests import PAIRS_FROM_A_RANKING, pair_words
from spanex_metric.core.swaps import Crossing, Slots
from spanex_metric.core.synergy import Pair, class_of_type

_OPEN_BLOCKS = 32  # That a pair may join, which keeps the time linear.
_STEM_LETTERS = 4
_ENDING = re.compile(r"(?<=\w{3})(?:(?<=(\w))\1)?(?:ing|ed|es|e|s)$")

Spelling = tuple[tuple[str, ...], ...]  # Both spans' words in lower case, whichever text each is in.


class _Occurrence(NamedTuple):
    case: str
    name: PairName
    slots: Slots


class _Distinct(NamedTuple):
    """All the pairs of the same words."""

    occurrences: list[_Occurrence]
    lengths: tuple[int, int]
    content: frozenset[str]
    instances: set[tuple[str, ...]]
    digest: str


def with_crossings(cases: Sequence[Case], rules: Rules) -> list[Case]:
    """People's pairs form blocks of two. An explainer's form blocks of three, and are crossed in the third's texts.

    It may have picked them for what the model says of their own texts, so those cannot judge them.
    """
    crossings: dict[str, dict[PairName, Crossing]] = defaultdict(dict)
    for (explainer, is_ranked, *_), distinct in _by_kind(cases, rules).items():
        size = 3 if explainer or is_ranked else 2
        for block in _blocks(list(distinct.values()), size):
            name = "-".join(each.digest for each in block)
            for number, own in enumerate(block):
                donor, *host = (each.occurrences[0].slots for each in (*block[number + 1 :], *block[:number]))
                for occurrence in own.occurrences:
                    crossings[occurrence.case][occurrence.name] = Crossing(name, donor.words, host[0] if host else None)
    return [replace(case, crossings=crossings[case.key]) for case in cases]


def words_of_kind(kind: int, words: Layout, slots: Slots) -> list[frozenset[str]]:
    """In each of the two spans, in lower case."""
    kinds, runs = words.kinds(), map(words.covering, slots.parts, slots.spans)
    return [frozenset(words.word(word).lower() for word in run if kinds[word] == kind) for run in runs]


def shares_words(words: Layout, slots: Slots) -> bool:
    """A content word, in any inflection; or, if the spans have none, a function word."""
    one, two = words_of_kind(CONTENT, words, slots)
    if not (one or two):
        one, two = words_of_kind(FUNCTION, words, slots)
    return not set(map(_stem, one)).isdisjoint(map(_stem, two))


def _stem(word: str) -> str:
    """Rough, so that dog and dogs, or riding and rides, do not pass for different words."""
    return _ENDING.sub("", word)[:_STEM_LETTERS] if word.isalpha() else word


def _by_kind(cases: Sequence[Case], rules: Rules) -> dict[tuple, dict[Spelling, _Distinct]]:
    found: dict[tuple, dict[Spelling, _Distinct]] = defaultdict(dict)
    for case in cases:
        linked = [each for each in with_evidence_links(case.instance.interactions) if all(each.spans) or each.second]
        if not linked:
            continue
        words = Layout.of(case.instance, rules.protocol)
        layout = words.units(rules.unit)
        for interaction, pair in _tested_pairs(linked, layout):
            slots = Slots.of(layout, pair)
            spelling = tuple(sorted(tuple(layout.word(word).lower() for word in span) for span in pair))
            distinct = found[_kind_of(case, interaction, words, slots)]
            if spelling not in distinct:
                content = frozenset().union(*words_of_kind(CONTENT, words, slots))
                digest = hashlib.sha256(repr((rules.seed, spelling)).encode()).hexdigest()[:8]
                distinct[spelling] = _Distinct([], (len(pair.one), len(pair.two)), content, set(), digest)
            distinct[spelling].occurrences.append(_Occurrence(case.key, pair_name(interaction), slots))
            distinct[spelling].instances.add(case.instance.texts)
    return found


def _tested_pairs(linked: Sequence[Interaction], layout: Layout) -> list[tuple[Interaction, Pair]]:
    """In an order that the input's does not affect."""
    pairs, taken = {}, Counter[object]()
    for interaction in best_first(linked):
        source = interaction.explainer, interaction.annotator
        if interaction.score is None or taken[source] < PAIRS_FROM_A_RANKING:
            pair = pair_words(layout, interaction)
            if all(pair):
                pairs[pair_name(interaction)] = interaction, pair
                taken[source] += 1
    return [pairs[name] for name in sorted(pairs, key=repr)]


def _kind_of(case: Case, interaction: Interaction, words: Layout, slots: Slots) -> tuple:
    """Donors stand for the same class. They share the same function words too, which crossing then cancels."""
    label = None if class_of_type(interaction.merged_type) else case.instance.label
    is_shared = shares_words(words, slots)
    in_both = None if is_shared else frozenset.intersection(*words_of_kind(FUNCTION, words, slots))
    is_ranked = interaction.score is not None
    return (
        interaction.explainer,
        is_ranked,
        case.instance.task,
        interaction.merged_type,
        label,
        is_shared,
        in_both,
        slots.parts,
    )


def _blocks(distinct: Sequence[_Distinct], size: int) -> Iterator[list[_Distinct]]:
    """Pairs that find no block are not crossed."""
    unfinished: list[list[_Distinct]] = []
    for pair in sorted(distinct, key=lambda each: (each.lengths, each.digest)):
        for place in reversed(range(len(unfinished))):
            if all(_can_cross(pair, other) for other in unfinished[place]):
                unfinished[place].append(pair)
                if len(unfinished[place]) == size:
                    yield unfinished.pop(place)
                break
        else:
            unfinished = [*unfinished[1 - _OPEN_BLOCKS :], [pair]]


def _can_cross(one: _Distinct, other: _Distinct) -> bool:
    for own, theirs in zip(one.lengths, other.lengths, strict=True):
        if abs(own - theirs) > max(1, min(own, theirs) // 2):
            return False
    return one.content.isdisjoint(other.content) and one.instances.isdisjoint(other.instances)
