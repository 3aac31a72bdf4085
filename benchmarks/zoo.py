"""Models whose truth is known, with the verdicts that they must get. `known_truth.py` and the tests both run them."""

import math
import random
import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatch
from functools import cache, partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

import spanex_metric
from spanex_dataset.schema import LABELS, PARTS

Row = dict[str, Any]
Rows = Sequence[Row]
Model = Callable[[Sequence[tuple[str, str]]], object]

# Not the lists that chance goes by, as no real model's would be.
_ENGLISH = "a an the is are was were be in on at of to with and or by for from as it its his her their there"
_GERMAN = "der die das den dem ein eine einem einer ist sind im am auf mit und zu vor neben"
FUNCTION_WORDS = {*_ENGLISH.split(), *_GERMAN.split(), *"的了在是这那个和有一很里上"}


def words(text: str | None) -> list[str]:
    return re.findall(r"[\u4e00-\u9fff]|[^\W_]+", (text or "").lower())


def content_words(text: str | None) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


def marked_words(rows: Rows, part: str) -> set[str]:
    return {word for row in rows for each in row["interactions"] for word in words(each.get(part, {}).get("text"))}


def links(rows: Rows) -> set[tuple[str, str]]:
    """Of rows whose spans are one word each."""
    return {tuple(each[part]["text"].lower() for part in PARTS) for row in rows for each in row["interactions"]}


def two_classes(probability: Callable[[str, str], float]) -> Model:
    return lambda pairs: [[1 - probability(*pair), probability(*pair)] for pair in pairs]


def with_logits(logits: Callable[[str, str], Sequence[float]]) -> Model:
    def model(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        found = np.array([logits(*pair) for pair in pairs], float)
        weights = np.exp(found - found.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    return model


# Models that heed only what kind of words are there


def counts(chosen: Callable[[str], Sequence[str]], step: float, rows: Rows) -> Model:
    return two_classes(lambda premise, hypothesis: min(1, step * len(chosen(f"{premise} {hypothesis}"))))


def long_words(text: str) -> list[str]:
    return [word for word in words(text) if len(word) > 5]


def final_full_stop(rows: Rows) -> Model:
    return two_classes(lambda _, hypothesis: 0.95 if hypothesis.endswith((".", "。")) else 0.55)


def adjacent_masks(rows: Rows) -> Model:
    return two_classes(lambda *texts: 0.95 * 0.9 ** len(re.findall("_(?= ?_)", "|".join(texts))))


# Models that know the marked words


def needs_marked(part: str, rows: Rows, lowest: float = 0.5, highest: float = 0.95) -> Callable[[str, str], float]:
    known = marked_words(rows, part)
    return lambda *texts: lowest if known.isdisjoint(words(texts[PARTS.index(part)])) else highest


def reads_only(part: str, rows: Rows) -> Model:
    return two_classes(needs_marked(part, rows))


def low_scorer(rows: Rows) -> Model:
    score = needs_marked("premise", rows, 0.1, 0.4)
    return lambda pairs: [score(*pair) for pair in pairs]


def faint(rows: Rows) -> Model:
    return knows_the_links(rows, weight=0.05)


def knows_the_links(rows: Rows, weight: float = 3, against: float = 0) -> Model:
    """Each link counts for its row's label. With `against`, it predicts neutral all the same."""
    classes = {link: LABELS.index(row["label"]) for row in rows for link in links([row])}

    def logits(premise: str, hypothesis: str) -> list[float]:
        one, two, found = set(words(premise)), set(words(hypothesis)), [0.0, against, 0.0]
        for index in {index for (a, b), index in classes.items() if a in one and b in two and a not in two}:
            found[index] += weight
        return found

    return with_logits(logits)


def aligner(rows: Rows) -> Model:
    """Each word of either text that has neither itself nor its synonym in the other counts against entailment."""
    synonyms = links(rows) | {link[::-1] for link in links(rows)}

    def unaligned(text: str, other: str) -> int:
        others = set(words(other))
        return sum(
            all(word != each and (word, each) not in synonyms for each in others) for word in content_words(text)
        )

    return with_logits(lambda one, two: [3 - 2 * unaligned(one, two) - 2 * unaligned(two, one), 0, 0])


# Models that compare nothing, or only spellings


def bent_bag(bend: Callable[[float], float], seed: int, rows: Rows, lift: float = 1.0) -> Model:
    """Random weights, to which a marked word adds `lift`. Entailment and contradiction each have a sum."""
    marked = marked_words(rows, "premise") | marked_words(rows, "hypothesis")

    @cache
    def weight(word: str, label: str) -> float:
        return random.Random(f"{seed} {word} {label}").gauss(0, 0.1 if lift else 1) + lift * (word in marked)

    def logits(*texts: str) -> list[float]:
        everything = words(" ".join(texts))
        return [bend(sum(weight(word, label) for word in everything)) * (label != "neutral") for label in LABELS]

    return with_logits(logits)


def squared(total: float) -> float:
    return total**2 / 2


def stepped(total: float) -> float:
    return 4 * math.tanh(total - 2)


def overlap(rows: Rows) -> Model:
    return with_logits(lambda one, two: [1.5 * len(set(words(one)) & set(words(two))) - 4, 0, 0])


def hashed(seed: object, *, of_the_premise: bool = False) -> Model:
    def logits(*texts: str) -> list[float]:
        generator = random.Random(repr((seed, texts[0] if of_the_premise else texts)))
        return [generator.gauss(0, 2) for _ in LABELS]

    return with_logits(logits)


# What some of them are shown


def synonyms_only(rows: Rows) -> Rows:
    kept = [{**row, "interactions": [e for e in row["interactions"] if e["type"] == "synonym"]} for row in rows]
    return [{**row, "label": "entailment"} for row in kept if row["interactions"]]


def without_labels(rows: Rows) -> Rows:
    return [{**row, "label": None} for row in rows]


def stated_twice(rows: Rows) -> Rows:
    """Only the first statement is marked."""
    twice = []
    for row in without_labels(rows):
        marked = [{"premise": each["premise"]} for each in row["interactions"]]
        twice.append({**row, "premise": f"{row['premise']} {row['premise']}", "interactions": marked})
    return twice


class Known(NamedTuple):
    """`relies` and `together` list what it may get, as "verdict, detail". A * stands for any detail."""

    name: str
    model: Callable[[Rows], Model]
    relies: tuple[str, ...] = ("*",)
    together: tuple[str, ...] = ("*",)
    needs: str = ""  # "word pairs" for spans of one word each; "shared words" for pairs of which some share one.
    shown: Callable[[Rows], Rows] = list
    options: Mapping[str, Any] = MappingProxyType({})

    def verdicts(self, rows: Rows) -> dict[str, Any]:
        """By question, on the annotations or else on its explainer."""
        shown = self.shown(rows)
        lines = spanex_metric.evaluate(
            {"m": self.model(shown)}, shown, progress=False, **self.options
        ).analysis.verdicts
        lines = lines[lines.explainer == self.options.get("explain", "annotation")]
        return {line.question: line for line in lines.itertuples()}

    def wrong(self, verdicts: dict[str, Any]) -> dict[str, str]:
        wrong = {}
        for question, allowed in (("relies", self.relies), ("together", self.together)):
            said = in_words(verdicts[question]) if question in verdicts else "none"
            if not any(fnmatch(said, pattern) for pattern in allowed):
                wrong[question] = said
        return wrong


def in_words(line: Any) -> str:  # noqa: ANN401
    return ", ".join(filter(None, (line.verdict, line.detail)))


NO, YES, NEVER_YES = ("no*",), ("yes",), ("no*", "unclear*")
NOT_RELATED = ("no, any partner does", "no, slight")
NAMED, PAIRS, SHARED = {"labels": LABELS}, "word pairs", "shared words"
UP = {"target": "LABEL_1"}  # So that what is counted always counts the same way.

ZOO = (
    Known("Counts content words", partial(counts, content_words, 0.04), NO, options=UP),
    Known("Counts long words", partial(counts, long_words, 0.06), NO, options=UP),
    Known("Looks only at the final full stop", final_full_stop, NO),
    Known("Reacts to masks being adjacent", adjacent_masks, NO, options={"mask_with": "_"}),
    Known("Knows the marked pairs", knows_the_links, YES, YES, PAIRS, options=NAMED),
    Known("The same, but always wrong", partial(knows_the_links, against=3.5), YES, YES, PAIRS, options=NAMED),
    Known("The same, but faintly", faint, ("no, slight",), ("no, slight",), PAIRS, options=NAMED),
    Known(
        "Aligns synonyms perfectly",
        aligner,
        ("yes", "no, like other words", "unclear"),
        YES,
        PAIRS,
        synonyms_only,
        NAMED,
    ),
    Known("Never reads the premise", partial(reads_only, "hypothesis"), ("yes, hypothesis only",), NO, PAIRS),
    Known("Never reads the hypothesis", partial(reads_only, "premise"), ("yes, premise only",), NO, PAIRS),
    Known(
        "Needs evidence that is stated twice",
        partial(reads_only, "premise"),
        ("no, enough, not needed",),
        needs=PAIRS,
        shown=stated_twice,
    ),
    Known("Has one output, under 0.5", low_scorer, ("yes, premise only",), NO, PAIRS, without_labels),
    Known("A bag of words, squared", partial(bent_bag, squared, 0), together=NOT_RELATED, needs=PAIRS, options=NAMED),
    Known("A bag of words, through tanh", partial(bent_bag, stepped, 0), together=NO, needs=PAIRS, options=NAMED),
    Known(
        "A bag of words, squared",
        partial(bent_bag, squared, 0, lift=0),
        together=(*NEVER_YES, "yes, shared words only"),
        needs=SHARED,
        options=NAMED,
    ),
    Known("Counts shared words", overlap, together=("yes, shared words only",), needs=SHARED, options=NAMED),
    Known(
        "A hash, on the pairs that a search found",
        lambda _: hashed(0),
        NEVER_YES,
        ("no*", "unclear, searched"),
        options={**NAMED, "explain": "synergy", "k": 1},
    ),
)
