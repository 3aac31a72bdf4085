"""How closely an explainer's pairs match the annotated ones. No model is involved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from spanex_dataset.matching import WordPair, relaxed_matches, shared_words, word_pairs
from spanex_dataset.schema import SYSTEM_TYPES, Instance, Interaction
from spanex_metric.core.explanation import grouped

CEILING = "annotator against the others"
PAIR_MEASURES = tuple(f"{match}_{name}" for match in ("exact", "relaxed") for name in ("precision", "recall", "f1"))
MEASURES = ("word_f1", "iou_f1", *PAIR_MEASURES)
RECALLS = ("exact_recall", "relaxed_recall")

_NAMES = ["model", "instance", "annotator", "explainer", "level"]


def plausibility_rows(instances: Mapping[str, Instance]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One line for each explainer and set of annotated pairs; and one for each such pair, with its type."""
    overall, by_pair = [], []
    for key, instance in instances.items():
        for annotator, level, gold, explainer, predicted in _comparisons(instance):
            names = ("", key, str(annotator), explainer, level or "")
            gold_pairs = word_pairs(instance, gold)
            overall.append({**dict(zip(_NAMES, names, strict=True)), **measures(predicted, gold_pairs)})
            if _can_pair(predicted, gold_pairs):
                found = zip(gold, *_hits(gold_pairs, predicted), strict=True)
                by_pair += [(*names, each.merged_type or "", float(exact), float(near)) for each, exact, near in found]
    return pd.DataFrame(overall, columns=[*_NAMES, *MEASURES]), pd.DataFrame(
        by_pair, columns=[*_NAMES, "type", *RECALLS]
    )


def measures(predicted: Sequence[WordPair], gold: Sequence[WordPair]) -> dict[str, float]:
    predicted, gold = list(dict.fromkeys(predicted)), list(dict.fromkeys(gold))
    mine, theirs = _words(predicted), _words(gold)
    spans = _spans(predicted), _spans(gold)
    found = {
        "word_f1": 2 * len(mine & theirs) / max(1, len(mine) + len(theirs)),
        "iou_f1": _f1(_share(_overlapping_half(*spans)), _share(_overlapping_half(*spans[::-1]))),
    }
    if _can_pair(predicted, gold):
        for match, right, reached in zip(
            ("exact", "relaxed"), _hits(predicted, gold), _hits(gold, predicted), strict=True
        ):
            precision, recall = _share(right), _share(reached)
            found |= {f"{match}_precision": precision, f"{match}_recall": recall, f"{match}_f1": _f1(precision, recall)}
    return found


def _comparisons(instance: Instance) -> Iterator[tuple[Any, str | None, list[Interaction], str, list[WordPair]]]:
    """Each annotator's pairs at each level, with every explainer's and every other annotator's."""
    marked: dict[tuple[Any, str | None], list[Interaction]] = defaultdict(list)
    proposed: dict[tuple[str, Any], list[Interaction]] = defaultdict(list)
    annotators: dict[Any, None] = {}
    for explanation in grouped(instance):
        if not explanation.is_peoples:
            proposed[explanation.explainer, explanation.annotator] += explanation.interactions
        else:
            annotators[explanation.annotator] = None
            if own := [each for each in explanation.interactions if each.type not in SYSTEM_TYPES]:
                marked[explanation.annotator, explanation.level] += own
    for (annotator, level), gold in marked.items():
        for (explainer, _), interactions in proposed.items():
            pairs = word_pairs(instance, interactions)
            is_ranked = bool(interactions) and interactions[0].score is not None
            yield annotator, level, gold, explainer, _top(pairs, word_pairs(instance, gold)) if is_ranked else pairs
        for other in annotators:
            if other != annotator:
                yield annotator, level, gold, CEILING, word_pairs(instance, marked.get((other, level), []))


def _top(ranked: list[WordPair], gold: list[WordPair]) -> list[WordPair]:
    """As many pairs as the annotator marked. Where either side has single spans only, as many words."""
    if _can_pair(ranked, gold):
        return ranked[: len(set(gold))]
    wanted, words = len(_words(gold)), set()
    for count, pair in enumerate(ranked, 1):
        words |= _words([pair])
        if len(words) >= wanted:
            return ranked[:count]
    return ranked


def _can_pair(predicted: Sequence[WordPair], gold: Sequence[WordPair]) -> bool:
    def has_pairs(pairs: Sequence[WordPair]) -> bool:
        return any(len(pair) == 2 and all(pair) for pair in pairs)

    return has_pairs(gold) and (has_pairs(predicted) or not predicted)


def _hits(pairs: Sequence[WordPair], others: Sequence[WordPair]) -> tuple[list[bool], list[bool]]:
    exact = set(others)
    return [pair in exact for pair in pairs], [bool(found) for found in relaxed_matches(pairs, others)]


def _words(pairs: Sequence[WordPair]) -> set[tuple[int, int]]:
    return {(part, word) for part, span in _spans(pairs) for word in span}


def _spans(pairs: Sequence[WordPair]) -> set[tuple[int, range]]:
    return {(part, span) for pair in pairs for part, span in enumerate(pair) if span}


def _overlapping_half(spans: set[tuple[int, range]], others: set[tuple[int, range]]) -> list[bool]:
    """Whether each span's intersection over union with one of the others is at least one half."""
    return [
        any(own == part and 3 * shared_words(span, other) >= len(span) + len(other) for part, other in others)
        for own, span in spans
    ]


def _share(hits: Sequence[bool]) -> float:
    return sum(hits) / len(hits) if hits else 0.0


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
