"""Which annotators marked the same span pair, exactly or by relaxed match (a shared word on each side)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from spanex_dataset.schema import Instance, Interaction
from spanex_dataset.segmentation import words_of

WordPair = tuple[range, ...]


def word_pairs(instance: Instance, interactions: Sequence[Interaction]) -> list[WordPair]:
    """The words that each interaction covers in each part."""
    parts = [words_of(text) for text in instance.texts]
    return [
        tuple(words.overlapping(span) for words, span in zip(parts, interaction.spans, strict=False))
        for interaction in interactions
    ]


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
        candidates = {position for word in _first_side(pair) for position in by_word.get(word, ())}
        yield sorted(position for position in candidates if matches_relaxed(pair, others[position]))


def agreement(instance: Instance, interactions: Sequence[Interaction]) -> list[int]:
    """For each interaction, how many annotators marked its span pair at its level, by relaxed match."""
    pairs = word_pairs(instance, interactions)
    return [
        len({own.annotator} | {interactions[i].annotator for i in found if interactions[i].level == own.level})
        for own, found in zip(interactions, relaxed_matches(pairs, pairs), strict=True)
    ]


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

    pairs = sorted(exact, key=lambda pair: [(side.start, side.stop) for side in pair])
    links = [(i, j) for i, found in enumerate(relaxed_matches(pairs, pairs)) for j in found if i < j]
    links.sort(key=lambda link: -sum(map(shared_words, pairs[link[0]], pairs[link[1]])))
    cluster_of: list[tuple[int, ...]] = [(i,) for i in range(len(pairs))]
    for i, j in links:
        joined = cluster_of[i] + cluster_of[j]
        annotators = [annotator for member in joined for annotator in exact[pairs[member]]]
        if len(set(annotators)) == len(annotators) and all(
            matches_relaxed(pairs[a], pairs[b]) for a in cluster_of[i] for b in cluster_of[j]
        ):
            for member in joined:
                cluster_of[member] = joined
    return [[each for i in cluster for each in exact[pairs[i]].values()] for cluster in dict.fromkeys(cluster_of)]


def _first_side(pair: WordPair) -> list[tuple[int, int]]:
    return next(([(part, word) for word in side] for part, side in enumerate(pair) if side), [])
