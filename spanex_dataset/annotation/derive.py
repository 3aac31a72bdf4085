"""System interactions: synonyms for surface matches, and danglers for what an annotator left uncovered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from spanex_common.messages import located, shown
from spanex_dataset.formats.interactions import check_count
from spanex_dataset.matching import WordPair, word_pairs
from spanex_dataset.schema import DANGLERS, LEVELS, SYSTEM_TYPES, Annotator, Instance, Interaction
from spanex_dataset.segmentation import Words, is_punctuation, is_stop_word, runs, words_of


def with_system_interactions(instance: Instance, annotators: Iterable[Annotator] = ()) -> Instance:
    """Add them for each annotator and level that has none yet."""
    everyone = dict.fromkeys([*(each.annotator for each in instance.annotations), *annotators])
    added: list[Interaction] = []
    with located(f"The instance {shown(instance.id or instance.premise)}"):
        for level in LEVELS:
            matches = surface_matches(instance, level)
            for annotator in everyone:
                added += _derived(instance, annotator, level, matches)
        check_count(len(instance.interactions) + len(added))
    return replace(instance, interactions=(*instance.interactions, *added))


def surface_matches(instance: Instance, level: str) -> list[WordPair]:
    """Equal words (low) or longest equal runs of words (high), whatever their case, that are not only stop words."""
    one, two = (list(map(str.casefold, words_of(text).strings())) for text in instance.texts)
    positions = defaultdict(list)
    for j, word in enumerate(two):
        if is_content(word):
            positions[word].append(j)
    check_count(sum(len(positions.get(word, ())) for word in one))
    seeds = []
    for i, word in enumerate(one):
        seeds += [(i, j) for j in positions.get(word, ())]
    if level == "low":
        return [(range(i, i + 1), range(j, j + 1)) for i, j in seeds]
    return list(_longest_runs(one, two, seeds))


def uncovered(instance: Instance, part: int, pairs: Iterable[WordPair]) -> list[range]:
    """The runs of words in one part that none of `pairs` covers, less the punctuation at their ends."""
    words = words_of(instance.texts[part]).strings()
    covered: set[int] = set()
    for pair in pairs:
        covered.update(pair[part])
    gaps = runs([position for position in range(len(words)) if position not in covered])
    trimmed = [without_outer_punctuation(gap, words) for gap in gaps]
    return [run for run in trimmed if run]


def is_content(word: str) -> bool:
    return not (is_stop_word(word) or is_punctuation(word))


def without_outer_punctuation(run: range, words: Sequence[str]) -> range:
    kept = [position for position in run if not is_punctuation(words[position])]
    return range(kept[0], kept[-1] + 1) if kept else range(0)


def _derived(
    instance: Instance, annotator: Annotator | None, level: str, matches: Sequence[WordPair]
) -> Iterator[Interaction]:
    own = [each for each in instance.annotations if (each.annotator, each.level) == (annotator, level)]
    if any(each.type in SYSTEM_TYPES for each in own):
        return
    parts = [words_of(text) for text in instance.texts]
    marked = set(word_pairs(instance, own))
    for pair in matches:
        if pair not in marked:
            premise, hypothesis = map(Words.span, parts, pair)
            yield Interaction(premise, hypothesis, "synonym_sys", level, annotator)
    for part, words in enumerate(parts):
        for run in uncovered(instance, part, [*marked, *matches]):
            premise_side, hypothesis_side = (None, words.span(run)) if part else (words.span(run), None)
            yield Interaction(premise_side, hypothesis_side, DANGLERS[part], level, annotator)


def _longest_runs(one: Sequence[str], two: Sequence[str], seeds: Sequence[tuple[int, int]]) -> Iterator[WordPair]:
    reached: dict[int, int] = {}  # For each shift between the parts, where its last run ended.
    for i, j in seeds:
        shift = j - i
        if i < reached.get(shift, 0):
            continue
        start, stop = i, i + 1
        while min(start, start + shift) > 0 and one[start - 1] == two[start - 1 + shift]:
            start -= 1
        while stop < min(len(one), len(two) - shift) and one[stop] == two[stop + shift]:
            stop += 1
        reached[shift] = stop
        run = without_outer_punctuation(range(start, stop), one)
        yield run, range(run.start + shift, run.stop + shift)
