"""How often the findings are wrong: default runs of `evaluate` on made-up data, with models whose truth is known."""

import argparse
import logging
import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from statistics import mean
from typing import NamedTuple

import numpy as np
import pandas as pd

import spanex_metric
from spanex_common.tables import Table
from spanex_dataset.schema import LABELS, PARTS, RELEVANT_TYPES
from spanex_metric.core.chance import DEFAULT_DRAWS

WORDS = 8  # In each part.
KEY = "key"

Row = dict[str, object]
Model = Callable[[Sequence[tuple[str, str]]], list[list[float]]]


def unrelated(seed: str) -> Model:
    """A hash of its input."""

    def probabilities(texts: tuple[str, str]) -> list[float]:
        generator = random.Random(repr((seed, texts)))
        weights = np.exp([generator.gauss(0, 2) for _ in LABELS])
        return list(weights / weights.sum())

    return lambda pairs: list(map(probabilities, pairs))


def hangs_on_one_word(seed: str) -> Model:
    """Unrelated to the spans too, but most of its differences from chance are small, and a few are large."""
    return lambda pairs: [[0.05, 0.05, 0.9] if KEY in premise.split() else [0.5, 0.4, 0.1] for premise, _ in pairs]


def planted(effect: float, seed: str) -> Model:
    """A hash of its input, plus so much for the marked word that it costs `effect` more than an average word."""
    weight = _weight(effect)

    def probabilities(texts: tuple[str, str]) -> list[float]:
        words = " ".join(texts).split()
        p = (1 - weight) * random.Random(repr((seed, texts))).random() + weight * (KEY in words)
        if len(words) == 2 * WORDS:
            p = 0.95
        return [(1 - p) / 2, (1 - p) / 2, p]

    return lambda pairs: list(map(probabilities, pairs))


def _weight(effect: float) -> float:
    return effect * WORDS / (WORDS - 1)


def planted_lead(effect: float) -> float:
    """What the verdict should measure: the largest of three noisy drops, of which two lack the word."""
    weight = _weight(effect)
    rest = 1 - weight / (1 - weight)
    least_of_three = (1 - rest**3) / 3 + rest**4 / 4 + (1 - rest) * rest**3 / 3
    return weight + (1 - weight) * (1 / 4 - least_of_three)


class Shape(NamedTuple):
    instances: int
    model: Callable[[str], Model] = unrelated
    effect: float = 0.0
    is_mixed: bool = False  # Two tasks, two levels, three labels and two annotators.
    copies: int = 1
    models: int = 1
    explainers: int = 0
    with_key: float = 1.0  # The share of instances that have the key word.
    draws: int = DEFAULT_DRAWS


SHAPES = {
    "20 instances": Shape(20),
    "100 instances": Shape(100),
    "300 instances": Shape(300),
    "90, of two tasks and levels": Shape(90, is_mixed=True),
    "20, each under 5 ids": Shape(20, copies=5),
    "30, with two models and two explainers": Shape(30, models=2, explainers=2),
    "20, the model hangs on one random word": Shape(20, hangs_on_one_word),
    "The same, with 2 draws": Shape(20, hangs_on_one_word, draws=2),
    "100, planted effect of 0.1": Shape(100, partial(planted, 0.1), planted_lead(0.1)),
    "100, planted effect of 0.05": Shape(100, partial(planted, 0.05), planted_lead(0.05)),
    "20, effect of 0.08 from one instance in ten": Shape(20, hangs_on_one_word, 0.08, with_key=0.1),
}


class Rates(NamedTuple):
    """Shares of the runs, or of their lines."""

    any_finding: float
    yes: float  # To whether the model relies on the spans.
    no: float
    covered: float
    synergy_covered: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--shape", action="append", choices=SHAPES, help="Default: all.")
    options = parser.parse_args()
    logging.getLogger("spanex").setLevel(logging.ERROR)
    header = ("Instances", "Any finding", "Relies: yes", "Relies: no", "Interval covers", "Synergy's covers")
    lines = []
    for name in options.shape or SHAPES:
        lines.append([name, *(f"{rate:.1%}" for rate in rates(SHAPES[name], options.runs))])
        print(*lines[-1], flush=True)
    print(Table("", header, lines).markdown())


def rates(shape: Shape, runs: int) -> Rates:
    each = [_run(shape, seed) for seed in range(runs)]
    return Rates(*map(mean, zip(*each, strict=True)))


def _run(shape: Shape, seed: int) -> Rates:
    generator = random.Random(seed)
    rows = []
    for number in range(shape.instances):
        row = _row(shape, generator)
        rows += [{**row, "id": f"{number}-{copy}"} for copy in range(shape.copies)]
    models = {f"model {number}": shape.model(f"{seed}/{number}") for number in range(shape.models)}
    analysis = spanex_metric.evaluate(
        models, rows, labels=LABELS, seed=seed, draws=shape.draws, progress=False
    ).analysis

    def share_covering(lines: pd.DataFrame, truth: float) -> float:
        return float(((lines.low <= truth) & (truth <= lines.high)).mean())

    verdicts = analysis.verdicts
    relies, together = (verdicts[verdicts.question == name] for name in ("relies", "together"))
    yes, no = (float((relies.verdict == answer).mean()) for answer in ("yes", "no"))
    return Rates(bool(analysis.findings), yes, no, share_covering(relies, shape.effect), share_covering(together, 0))


def _row(shape: Shape, generator: random.Random) -> Row:
    """Each pair is of two random words. Where an effect is planted, the first is the key word."""
    label = generator.choice(LABELS) if shape.is_mixed else "contradiction"
    task = generator.choice(("snli", "fever")) if shape.is_mixed else "snli"
    sources: list[Row] = []
    for annotator, level in product((0, 1), ("low", "high")) if shape.is_mixed else [(0, "low")]:
        sources.append({"type": RELEVANT_TYPES[label][0], "level": level, "annotator": annotator})
    for number, rank in product(range(shape.explainers), range(2)):
        sources.append({"explainer": f"explainer {number}", "score": -rank})

    premise, hypothesis = ([f"w{word}" for word in generator.sample(range(100, 1000), WORDS)] for _ in PARTS)
    if generator.random() < shape.with_key:
        premise[generator.randrange(WORDS)] = KEY
    interactions = []
    for source in sources:
        one = KEY if shape.effect and KEY in premise else generator.choice(premise)
        interactions.append({**source, "premise": one, "hypothesis": generator.choice(hypothesis)})
    texts = {"premise": " ".join(premise), "hypothesis": " ".join(hypothesis)}
    return {**texts, "task": task, "label": label, "interactions": interactions}


if __name__ == "__main__":
    main()
