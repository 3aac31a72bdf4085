"""Which annotators marked the same span pair, exactly or by relaxed match (a shared word on each side)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, product

from spanex_dataset.schema import Instance, Interaction
from spanex_dataset.segmentation import Words, words_of

WordPair = tuple[range, ...]


def word_pairs(instance: Instance, interactions: Sequence[Interaction]) -> list[WordPair]:
    """The words that each interaction covers in each part."""
    parts = [words_of(text) for text in instance.texts]
    return [tuple(map(Words.overlapping, parts, interaction.spans)) for interaction in interactions]


def shared_words(one: range, other: range) -> int:
    return len(range(max(one.start, other.start), min(one.stop, other.stop)))


def matches_relaxed(one: WordPair, other: WordPair) -> bool:
    """Each side shares a word, or is absent from both."""
    return all(shared_words(a, b) or not (a or b) for a, b in zip(one, other, strict=True))


def relaxed_matches(pairs: Sequence[WordPair], others: Sequence[WordPair]) -> Iterator[list[int]]:
    """For each of `pairs`, the positions in `others` that it matches."""
    by_word = defaultdict(list)
    for position, other in enumerate(others):
        for word in _first_side(other):
            by_word[word].append(position)
    for pair in pairs:
        candidates: set[int] = set()
        for word in _first_side(pair):
            candidates.update(by_word.get(word, ()))
        yield sorted(position for position in candidates if matches_relaxed(pair, others[position]))


def agreement(instance: Instance, interactions: Sequence[Interaction]) -> list[int]:
    """For each interaction, how many annotators marked its span pair at its level, by relaxed match."""
    pairs = word_pairs(instance, interactions)
    counts = []
    for own, positions in zip(interactions, relaxed_matches(pairs, pairs), strict=True):
        matching = [interactions[position] for position in positions]
        counts.append(len({each.annotator for each in (own, *matching) if each.level == own.level}))
    return counts


def clusters(instance: Instance, interactions: Sequence[Interaction], *, relaxed: bool) -> list[list[Interaction]]:
    """Judgements of the same span pair, at most one from each annotator.

    Relaxed matching is not transitive, so groups of exact matches are joined greedily, most shared words first, as
    long as all their members match each other.
    """
    exact: dict[WordPair, dict[object, Interaction]] = defaultdict(dict)
    for pair, interaction in zip(word_pairs(instance, interactions), interactions, strict=True):
        exact[pair].setdefault(interaction.annotator, interaction)
    if not relaxed:
        return [list(group.values()) for group in exact.values()]

    pairs = sorted(exact, key=bounds)
    cluster_of: dict[WordPair, tuple[WordPair, ...]] = {pair: (pair,) for pair in pairs}

    def judgements(cluster: Sequence[WordPair]) -> list[Interaction]:
        return list(chain.from_iterable(exact[pair].values() for pair in cluster))

    for one, other in _closest_first(pairs):
        joined = cluster_of[one] + cluster_of[other]
        annotators = [each.annotator for each in judgements(joined)]
        is_one_each = len(set(annotators)) == len(annotators)
        if is_one_each and all(matches_relaxed(a, b) for a, b in product(cluster_of[one], cluster_of[other])):
            cluster_of |= dict.fromkeys(joined, joined)
    return [judgements(cluster) for cluster in dict.fromkeys(cluster_of.values())]


def bounds(sides: Sequence[range]) -> list[tuple[int, int]]:
    """A sort key: by where each side starts and stops."""
    return [(side.start, side.stop) for side in sides]


def _closest_first(pairs: Sequence[WordPair]) -> list[tuple[WordPair, WordPair]]:
    """Every two pairs that match, those with the most shared words first."""
    links = []
    for position, found in enumerate(relaxed_matches(pairs, pairs)):
        links += [(pairs[position], pairs[later]) for later in found if later > position]
    return sorted(links, key=lambda link: -sum(map(shared_words, *link)))


def _first_side(pair: WordPair) -> list[tuple[int, int]]:
    for part, side in enumerate(pair):
        if side:
            return [(part, word) for word in side]
    return []
