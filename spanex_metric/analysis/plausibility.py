"""How closely an explainer's pairs match the annotated ones. No model is involved."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from spanex_dataset.documents import sentences_of
from spanex_dataset.matching import WordPair, relaxed_matches, shared_words, word_pairs
from spanex_dataset.schema import PARTS, SYSTEM_TYPES, Annotator, Instance, Interaction, Span
from spanex_metric.analysis.stats.bootstrap import Estimate, estimate_from_sums
from spanex_metric.core.explanation import grouped

CEILING = "annotator against the others"
TYPE_ACCURACY, TOP_SENTENCE = "type_accuracy", "top_sentence"
EVIDENCE_SHARE = "evidence_share"  # Of the sentences, which is chance's `top_sentence`.
MEASURES = (
    *("word_f1", "iou_f1"),
    *("exact_precision", "exact_recall", "exact_f1"),
    *("relaxed_precision", "relaxed_recall", "relaxed_f1"),
    TYPE_ACCURACY,
    TOP_SENTENCE,
)
RECALLS = ("exact_recall", "relaxed_recall")

_NAMES = ["model", "instance", "annotator", "explainer", "level"]

Spans = set[tuple[int, range]]  # Each with its part.
ERASER_IOU_F1 = "eraser_iou_f1"


class PlausibilityRows(NamedTuple):
    by_annotation: pd.DataFrame  # A line for each explainer and set of annotated pairs.
    by_pair: pd.DataFrame  # A line for each explainer and annotated pair, with its type.
    by_text: pd.DataFrame  # As the first, for each text by itself: its numbers of spans.

    def on(self, instances: Collection[str]) -> "PlausibilityRows":
        return PlausibilityRows(*(rows[rows.instance.isin(instances)] for rows in self))


class _Comparison(NamedTuple):
    annotator: Annotator | None
    level: str | None
    gold: list[Interaction]
    explainer: str
    proposed: list[Interaction]
    best: Span | None = None  # A ranking's first in the first text.


def plausibility_rows(instances: Mapping[str, Instance]) -> PlausibilityRows:
    by_annotation, by_pair, by_text = [], [], []
    for key, instance in instances.items():
        for annotator, level, gold, explainer, proposed, best in _comparisons(instance):
            names = ("", key, str(annotator), explainer, level or "")
            predicted, gold_pairs = word_pairs(instance, proposed), word_pairs(instance, gold)
            found = {**measures(predicted, gold_pairs), TYPE_ACCURACY: _type_accuracy(instance, proposed, gold)}
            by_annotation.append(
                {**dict(zip(_NAMES, names, strict=True)), **found, **_top_sentence(instance, best, gold)}
            )
            by_text += [(key, explainer, *counts) for counts in _span_counts(predicted, gold_pairs)]
            if _can_pair(predicted, gold_pairs):
                hits = _exact_hits(gold_pairs, predicted), _relaxed_hits(gold_pairs, predicted)
                for interaction, exact, relaxed in zip(gold, *hits, strict=True):
                    by_pair.append((*names, interaction.merged_type or "", float(exact), float(relaxed)))
    return PlausibilityRows(
        pd.DataFrame(by_annotation, columns=[*_NAMES, *MEASURES, EVIDENCE_SHARE]),
        pd.DataFrame(by_pair, columns=[*_NAMES, "type", *RECALLS]),
        pd.DataFrame(by_text, columns=["instance", "explainer", "matched", "predicted", "gold"]),
    )


def measures(predicted: Sequence[WordPair], gold: Sequence[WordPair]) -> dict[str, float]:
    predicted, gold = list(dict.fromkeys(predicted)), list(dict.fromkeys(gold))
    mine, theirs = _words(predicted), _words(gold)
    span_precision = _share(_overlapping_half(_spans(predicted), _spans(gold)))
    span_recall = _share(_overlapping_half(_spans(gold), _spans(predicted)))
    found = {
        "word_f1": 2 * len(mine & theirs) / max(1, len(mine) + len(theirs)),
        "iou_f1": _f1(span_precision, span_recall),
    }
    if _can_pair(predicted, gold):
        for match, hits in (("exact", _exact_hits), ("relaxed", _relaxed_hits)):
            precision, recall = _share(hits(predicted, gold)), _share(hits(gold, predicted))
            found |= {f"{match}_precision": precision, f"{match}_recall": recall, f"{match}_f1": _f1(precision, recall)}
    return found


def _span_counts(predicted: Sequence[WordPair], gold: Sequence[WordPair]) -> Iterator[tuple[int, int, int]]:
    """In each text: the predicted spans that match, all predicted ones, and the annotated ones."""
    for part in range(len(PARTS)):
        mine, theirs = ({span for span in _spans(pairs) if span[0] == part} for pairs in (predicted, gold))
        yield sum(_overlapping_half(mine, theirs)), len(mine), len(theirs)


def _comparisons(instance: Instance) -> Iterator[_Comparison]:
    """Each annotator's pairs at each level, with every explainer's and every other annotator's."""
    marked: dict[tuple[Annotator | None, str | None], list[Interaction]] = defaultdict(list)
    proposed: dict[tuple[str, Annotator | None], list[Interaction]] = defaultdict(list)
    annotators: dict[Annotator | None, None] = {}
    for explanation in grouped(instance):
        if not explanation.is_peoples:
            proposed[explanation.explainer, explanation.annotator] += chain(
                *(each.halves for each in explanation.interactions)
            )
            continue
        annotators[explanation.annotator] = None
        for each in explanation.interactions:
            if each.type not in SYSTEM_TYPES:
                marked[explanation.annotator, explanation.level] += each.halves

    for (annotator, level), gold in marked.items():
        for (explainer, _), interactions in proposed.items():
            count, best = len(interactions), None
            if interactions and interactions[0].score is not None:
                count = _top_count(word_pairs(instance, interactions), word_pairs(instance, gold))
                best = next((each.premise for each in interactions if each.premise), Span(0, 0))
            yield _Comparison(annotator, level, gold, explainer, interactions[:count], best)
        for other in annotators:
            if other != annotator:
                yield _Comparison(annotator, level, gold, CEILING, marked.get((other, level), []))


def _top_sentence(instance: Instance, best: Span | None, gold: Sequence[Interaction]) -> dict[str, float]:
    """Whether the sentence of a ranking's first span holds any of people's."""
    marked = [each.premise for each in gold if each.premise]
    sentences = [each for each in sentences_of(instance) if each.start < each.end] if best and marked else []
    if best is None or len(sentences) < 2:
        return {}
    evidence = [own for own in sentences if any(_overlap(own, span) for span in marked)]
    return {TOP_SENTENCE: any(_overlap(own, best) for own in evidence), EVIDENCE_SHARE: len(evidence) / len(sentences)}


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _top_count(ranked: list[WordPair], gold: list[WordPair]) -> int:
    """As many pairs as the annotator marked. Where either side has single spans only, as many words."""
    if _can_pair(ranked, gold):
        return len(set(gold))
    wanted, words = len(_words(gold)), set()
    for count, pair in enumerate(ranked, 1):
        words |= _words([pair])
        if len(words) >= wanted:
            return count
    return len(ranked)


def _type_accuracy(instance: Instance, proposed: Sequence[Interaction], gold: Sequence[Interaction]) -> float:
    """Of the typed pairs that match a typed, annotated one, the share with the type of the one they overlap most."""
    proposed, gold = (list(filter(_is_typed_pair, interactions)) for interactions in (proposed, gold))
    pairs, gold_pairs = word_pairs(instance, proposed), word_pairs(instance, gold)
    hits = []
    for interaction, pair, matches in zip(proposed, pairs, relaxed_matches(pairs, gold_pairs), strict=True):
        overlaps = {position: sum(map(shared_words, pair, gold_pairs[position])) for position in matches}
        if overlaps:
            closest = gold[max(overlaps, key=overlaps.__getitem__)]
            hits.append(_judged_type(interaction) == _judged_type(closest))
    return _share(hits) if hits else math.nan


def _is_typed_pair(interaction: Interaction) -> bool:
    return interaction.type is not None and all(interaction.spans)


def _judged_type(interaction: Interaction) -> str | None:
    """Both stand for entailment, so no classifier's answers can tell them apart."""
    return "synonym" if interaction.type == "hypernym_p2_p1" else interaction.merged_type


def _can_pair(predicted: Sequence[WordPair], gold: Sequence[WordPair]) -> bool:
    def has_pairs(pairs: Sequence[WordPair]) -> bool:
        return any(len(pair) == 2 and all(pair) for pair in pairs)

    return has_pairs(gold) and (has_pairs(predicted) or not predicted)


def _exact_hits(pairs: Sequence[WordPair], others: Sequence[WordPair]) -> list[bool]:
    known = set(others)
    return [pair in known for pair in pairs]


def _relaxed_hits(pairs: Sequence[WordPair], others: Sequence[WordPair]) -> list[bool]:
    return [bool(found) for found in relaxed_matches(pairs, others)]


def _words(pairs: Sequence[WordPair]) -> set[tuple[int, int]]:
    words: set[tuple[int, int]] = set()
    for part, span in _spans(pairs):
        words.update((part, word) for word in span)
    return words


def _spans(pairs: Sequence[WordPair]) -> Spans:
    spans: Spans = set()
    for pair in pairs:
        spans.update((part, span) for part, span in enumerate(pair) if span)
    return spans


def _overlapping_half(spans: Spans, others: Spans) -> list[bool]:
    """Whether each span's intersection over union with one of the others is at least one half."""
    hits = []
    for part, span in spans:
        in_same_part = (other for other_part, other in others if other_part == part)
        hits.append(any(3 * shared_words(span, other) >= len(span) + len(other) for other in in_same_part))
    return hits


def _share(hits: Sequence[bool]) -> float:
    return sum(hits) / len(hits) if hits else 0.0


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def eraser_iou_f1(texts: pd.DataFrame, seed: int) -> pd.DataFrame:
    """IOU F1 as the ERASER benchmark's code has it. It is no mean over instances, so it has an estimate of its own.

    It is the F1 of the mean precision and the mean recall over texts. Both count the `predicted` spans that `matched`.
    A text with no predicted span has no precision, and one with no `gold` span no recall.
    """
    shares = texts[["explainer", "instance"]].assign(
        precision=texts.matched / texts.predicted.where(texts.predicted > 0),
        recall=texts.matched / texts.gold.where(texts.gold > 0),
    )
    lines = []
    for explainer, own in shares.groupby("explainer"):
        sums = own.groupby("instance")[["precision", "recall"]].agg(["sum", "count"])
        lines.append((explainer, *estimate_from_sums(sums, ERASER_IOU_F1, _f1_of_sums, seed)))
    return pd.DataFrame(lines, columns=["explainer", *Estimate._fields])


def _f1_of_sums(
    precisions: np.ndarray, predicted: np.ndarray, recalls: np.ndarray, annotated: np.ndarray
) -> np.ndarray:
    precision, recall = precisions / np.maximum(predicted, 1), recalls / np.maximum(annotated, 1)
    return 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
