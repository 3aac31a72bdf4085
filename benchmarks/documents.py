"""Long texts: the size of the windows and their rule, the methods at equal passes, and how cost grows with length."""

import argparse
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import Lasso
from sklearn.metrics import roc_auc_score

import spanex_dataset
import spanex_metric
from spanex_common.tables import Table
from spanex_dataset.documents import sentences_of, with_fixed_part
from spanex_dataset.reading import Reading, read_data
from spanex_dataset.schema import Instance
from spanex_metric.core import windows
from spanex_metric.core.cases import own_cases
from spanex_metric.core.game import Game, Games
from spanex_metric.core.ranking import eraser_sizes
from spanex_metric.core.settings import Settings
from spanex_metric.core.target import target_class
from spanex_metric.explainers import leave_one_out, search
from spanex_metric.explainers.found import Found
from spanex_metric.explainers.methods import SMALLEST_BUDGET, Options
from spanex_metric.explainers.search.trials import log_odds
from spanex_metric.models.kinds.recognising import model_of

SHARES = (0.15, 0.3, 0.6, 1.0)
CLASSES = ("contradiction", "entailment", "neutral")  # In the order of the cross-encoder models.
CONTRADICTION, ENTAILMENT, NEUTRAL = range(3)
OURS = windows.Rule(ENTAILMENT, CONTRADICTION, are_independent=False)
# From the answers of an instance's windows to its own.
RULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    OURS.name: lambda answers: OURS.combined(answers[None], np.ones((1, len(answers))))[0],
    "most support": lambda answers: answers[answers[:, ENTAILMENT].argmax()],
    "least neutral": lambda answers: answers[answers[:, NEUTRAL].argmin()],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=("windows", "methods", "scale"))
    parser.add_argument("--data", required=True)
    parser.add_argument("--model", default="cross-encoder/nli-MiniLM2-L6-H768")
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--unit", default="sentence", help="For the methods.")
    parser.add_argument("--words", type=int, help="For the methods: keep only so many of each text.")
    parser.add_argument("--budget", type=int, help="For the methods. Default: what leave_one_out takes.")
    options = parser.parse_args()
    instances = [with_fixed_part(each, None) for each in read_data(options.data, None, Reading.of()).instances]
    settings = Settings("mask", precision=options.precision)
    if options.trial == "windows":
        table = windows_and_rules(options.model, instances[: options.limit], settings)
    elif options.trial == "methods":
        marked = [shortened(each, options.words) for each in instances if each.interactions][: options.limit]
        table = methods(options.model, marked, replace(settings, unit=options.unit), options.budget)
    else:
        table = scale(options.model, instances, options.precision)
    print(table.without_empty_columns().markdown())


def played(name: str, instances: Sequence[Instance], settings: Settings, strategy: Callable[[Game], Any]) -> list:
    """In the order of the instances."""
    model, cases = model_of(name), sorted(own_cases(instances), key=lambda case: case.position)
    with model.open(settings, torch.device("cpu")) as classifier:
        return Games(classifier, settings.rules, model.labels).play(cases, strategy)


def windows_and_rules(model: str, instances: Sequence[Instance], settings: Settings) -> Table:
    lines: list[list[object]] = []
    gold = pd.Series([each.label for each in instances])
    for share in (None, *SHARES):
        with patch.object(windows, "_WINDOW_SHARE", share):
            own = settings if share else replace(settings, long="truncate")
            answers = played(model, instances, own, lambda game: game._answers(game.reader.intact))
        for name, rule in RULES.items() if share else [("", RULES["most support"])]:
            spoken = np.array(list(map(rule, answers)))
            predicted = pd.Series([CLASSES[index] for index in spoken.argmax(axis=1)])
            if "not_entailment" in set(gold):
                predicted = predicted.where(predicted == "entailment", "not_entailment")
            support = roc_auc_score(gold == "entailment", spoken[:, ENTAILMENT])
            lines.append([str(share or "truncated"), name, (predicted == gold).mean(), support])
    return Table("", ("Share of the limit", "Rule", "Accuracy", "AUC of support"), lines)


def shortened(instance: Instance, words: int | None) -> Instance:
    if words is None:
        return instance
    return replace(instance, premise=" ".join(instance.premise.split()[:words]), interactions=(), sentence_starts=())


def linear_fit(game: Game, options: Options) -> Found:
    """As ContextCite: a lasso from random halves of the units to the target's log-odds. A half changes each window."""
    random = np.random.default_rng(game.generator("fit").getrandbits(32))
    keep = random.random((max(2, options.budget // len(game.reader.windows)), len(game.layout))) < 0.5
    odds, spread = log_odds(game.ask(keep)[:, target_class(game, options.target)]), keep.std(axis=0).clip(1e-6)
    return Found.of_all(game, (Lasso(0.01, max_iter=10_000).fit(keep / spread, odds).coef_ / spread).tolist())


def measured(find: Callable[[Game, Options], Found], budget: int | None, game: Game) -> dict[str, float]:
    """A ranking is scored on ERASER's bins."""
    budget = budget or max(SMALLEST_BUDGET, len(game.layout) + len(game.reader.windows))
    ranked = find(game, Options(budget, target="gold")).interactions
    order, passes = np.argsort([-(each.score or 0) for each in ranked], kind="stable"), game.passes
    without, only = game.without_and_only(game.marked(order[:size] for size in eraser_sizes(len(order))))
    found = {"passes": passes, "gain": (only - without)[:, target_class(game, "gold")].mean()}
    evidence = {word for each in game.case.instance.interactions for word in game.layout.sides(each)[0]}
    return found | {"top": order[0] in evidence, "chance": len(evidence) / len(order)} if evidence else found


def methods(model: str, instances: Sequence[Instance], settings: Settings, budget: int | None) -> Table:
    finders = {"search": search.find, "leave_one_out": leave_one_out.find, "linear fit": linear_fit}
    if budget:
        del finders["leave_one_out"]  # It keeps to none.
    found, lines = {}, []
    for name, find in finders.items():
        found[name] = own = pd.DataFrame(played(model, instances, settings, partial(measured, find, budget)))
        lead = found["search"].gain - own.gain
        in_words = "" if name == "search" else f"{lead.mean():+.3f} ± {1.96 * lead.sem():.3f}"
        tops = [own[column].mean() if column in own else None for column in ("top", "chance")]
        lines.append([name, round(own.passes.mean()), own.gain.mean(), in_words, *tops])
    return Table("", ("Method", "Passes", "Comp. − suff.", "The lead of search", "Top sentence", "By chance"), lines)


def scale(model: str, instances: Sequence[Instance], precision: str) -> Table:
    """On one text, whose last sentence is marked. Memory is Python's own, in a second run."""
    words, evidence = (
        spanex_dataset.words(" ".join(each.premise for each in instances[:20])),
        "The museum opened in May.",
    )
    jobs: dict[str, Callable[..., object]] = {
        "evaluate": spanex_metric.evaluate,
        "explain, leave_one_out by sentence": partial(spanex_metric.explain, method="leave_one_out", unit="sentence"),
        "explain, search by word": partial(spanex_metric.explain, method="search"),
    }
    lines: list[list[object]] = []
    for name, job in jobs.items():
        for count in (100, 1_000, 10_000):  # The first loads the libraries.
            text = f"{' '.join(words[: count - 20])}. {evidence}"
            row = {"premise": text, "hypothesis": "It opened in May.", "interactions": [{"premise": evidence}]}
            cost = seconds_and_megabytes(partial(job, model, [row], precision=precision, progress=False))
            if count > 100:
                lines.append([name, count, len(sentences_of(Instance(text, None))), *cost])
    return Table("", ("Job", "Words", "Sentences", "Seconds", "Peak MB"), lines)


def seconds_and_megabytes(job: Callable[[], object]) -> tuple[float, float]:
    start = time.perf_counter()
    job()
    seconds = time.perf_counter() - start
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20


if __name__ == "__main__":
    main()
