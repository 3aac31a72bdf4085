"""The paper's quality rules: which annotations go back to their annotator, and why."""

from collections.abc import Iterator, Sequence
from itertools import chain

from spanex_common.arguments import Json
from spanex_common.messages import counted, log, shown
from spanex_dataset.annotation.derive import is_content, surface_matches, uncovered, without_outer_punctuation
from spanex_dataset.matching import WordPair, relaxed_matches, word_pairs
from spanex_dataset.schema import DANGLERS, LABELS, LEVELS, MARKED_TYPES, PARTS, TYPES, Instance, Interaction
from spanex_dataset.segmentation import is_number, words_of

_ENTAILING = ("synonym", "synonym_sys", "hypernym_p2_p1")
_NEGATIONS = ("no", "not", "n't", "never", "none", "nobody", "nothing", "neither", "nor")  # All stop words to spaCy.

Problem = tuple[str, str]


def broken_rules(instances: Sequence[Instance]) -> list[Json]:
    unlabelled = sum(instance.label not in LABELS for instance in instances)
    if unlabelled:
        log.warning("The rules for labels were not applied to %s without one.", counted(unlabelled, "instance"))
    broken = []
    for row, instance in enumerate(instances, 1):
        annotators = {each.annotator for each in instance.annotations} or {None}
        for annotator in sorted(annotators, key=str):
            own = [each for each in instance.annotations if each.annotator == annotator]
            for level, (rule, message) in _problems(instance, own):
                broken.append(
                    {
                        "row": row,
                        "id": instance.id,
                        "annotator": annotator,
                        "level": level,
                        "rule": rule,
                        "message": message,
                    }
                )
    return broken


def _problems(instance: Instance, own: Sequence[Interaction]) -> Iterator[tuple[str | None, Problem]]:
    if not own or instance.hypothesis is None:
        yield None, ("annotated", "There is no annotated pair of texts.")
        return
    for each in own:
        if each.type not in TYPES or each.level not in LEVELS:
            found = f"the type {shown(each.type)} and the level {shown(each.level)}"
            yield None, ("scheme", f"An interaction has {found}. Use SpanEx's types and levels.")
            return
    high = [each for each in own if each.level == "high"]
    low = [each for each in own if each.level == "low"]
    marked_high = [each for each in high if each.type in MARKED_TYPES]
    marked_low = [each for each in low if each.type in MARKED_TYPES]
    high_pairs, low_pairs = word_pairs(instance, marked_high), word_pairs(instance, marked_low)

    for level, marked, pairs in (("high", marked_high, high_pairs), ("low", marked_low, low_pairs)):
        first_types: dict[WordPair, str | None] = {}
        for each, pair in zip(marked, pairs, strict=True):
            if first_types.setdefault(pair, each.type) != each.type:
                yield level, ("one_type", f"{_quoted(instance, pair)} has two types. Keep one.")
    for problem in (*_whole_parts(instance, high_pairs), *_label_rules(instance, high, "high")):
        yield "high", problem
    if not marked_low:
        return
    refined = set()
    for pair, touched in zip(low_pairs, relaxed_matches(low_pairs, high_pairs), strict=True):
        around = {position for position in touched if _lies_within(pair, high_pairs[position])}
        refined |= around
        if not around:
            yield "low", ("inside_high", f"{_quoted(instance, pair)} lies in no high-level pair. Mark one around it.")
    # A high-level pair with nothing marked inside it is also the smallest that holds its relation.
    unrefined = [each for position, each in enumerate(marked_high) if position not in refined]
    for problem in _label_rules(instance, low, "low", unrefined):
        yield "low", problem


def _label_rules(
    instance: Instance, own: Sequence[Interaction], level: str, inherited: Sequence[Interaction] = ()
) -> Iterator[Problem]:
    interactions = [*own, *inherited]
    types = {each.type for each in interactions}
    if instance.label in ("entailment", "neutral"):
        for pair in word_pairs(instance, [each for each in own if each.type == "antonym"]):
            yield "antonym_allowed", f"{_quoted(instance, pair)} is an antonym, but the label is {instance.label}."
    if instance.label == "contradiction" and "antonym" not in types:
        yield "antonym_needed", "A contradiction needs an antonym."
    if instance.label == "entailment":
        entailing = [each for each in interactions if each.type in _ENTAILING]
        left = _words_left(instance, entailing, level)
        if left:
            yield "part_2_covered", f"No synonym or hypernym_p2_p1 covers {shown(' '.join(left))} in Part 2."
    linked = [each for each in interactions if each.type not in DANGLERS]
    if instance.label == "neutral" and "hypernym_p1_p2" not in types and not _words_left(instance, linked, level):
        yield "neutral_reason", "A neutral pair needs a hypernym_p1_p2, or a span of Part 2 left unmatched."


def _words_left(instance: Instance, covering: Sequence[Interaction], level: str) -> list[str]:
    """The words of Part 2 that carry meaning and are neither covered nor a surface match."""
    premise, hypothesis = (words_of(text).strings() for text in instance.texts)
    gaps = uncovered(instance, 1, [*word_pairs(instance, covering), *surface_matches(instance, level)])
    in_premise = {word.casefold() for word in premise}
    left = []
    for position in chain(*gaps):
        word = hypothesis[position]
        if is_content(word) or (_is_telling(word) and word.casefold() not in in_premise):
            left.append(word)
    return left


def _is_telling(stop_word: str) -> bool:
    return stop_word.casefold().replace("’", "'") in _NEGATIONS or is_number(stop_word)


def _whole_parts(instance: Instance, pairs: Sequence[WordPair]) -> Iterator[Problem]:
    for part, text in enumerate(instance.texts):
        words = words_of(text).strings()
        whole = without_outer_punctuation(range(len(words)), words)
        if len(whole) > 1 and any(_lies_within((whole,), (pair[part],)) for pair in pairs):
            yield "not_whole_part", f"A span covers the whole {PARTS[part]}. Split it into smaller spans."


def _lies_within(inner: WordPair, outer: WordPair) -> bool:
    return all(b.start <= a.start and a.stop <= b.stop for a, b in zip(inner, outer, strict=True))


def _quoted(instance: Instance, pair: WordPair) -> str:
    sides = (words_of(text).strings()[run.start : run.stop] for text, run in zip(instance.texts, pair, strict=True))
    return " / ".join(shown(" ".join(side), 40) for side in sides)
