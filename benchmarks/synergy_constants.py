"""Try the synergy explainer's constants, one at a time, on the data that they were chosen on.

That is every third iSTS image caption pair, and two sets from SNLI validation: the contradictions that differ in one
word, and 72 random pairs whose phrase pairs are model-labelled (snli_validation_pairs.csv, by row and offsets).
EPR and Breaking NLI judge the explainer, so never give them to this script.
"""

import argparse
import csv
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq
from top_pairs import MODELS, hits

from spanex_dataset.matching import word_pairs
from spanex_dataset.reading import read_data
from spanex_dataset.schema import LABELS, PARTS, Instance, Interaction, Span
from spanex_metric.analysis.plausibility import measures
from spanex_metric.core.cases import own_cases
from spanex_metric.core.chance import DEFAULT_DRAWS
from spanex_metric.core.classifier import Classifier, Encoded, Progress, no_progress
from spanex_metric.core.game import Game, Games
from spanex_metric.core.layout import Layout
from spanex_metric.core.measuring import ask_about, measure
from spanex_metric.core.operators import Operator, other_operator
from spanex_metric.core.settings import Settings
from spanex_metric.core.views import comparison_views
from spanex_metric.explainers import synergy
from spanex_metric.explainers.methods import Options
from spanex_metric.models.hardware import best_device
from spanex_metric.models.kinds.recognising import model_of

NAME = "synergy"
TRIALS = (
    *("scan.IN_CONTEXT=0", "scan.WITH_ONE_CLAIM=0", "scan.SUPPORT=0", "scan.BOTH_ALONE=0", "prober.CLEAR_EFFECT=1"),
    *("decisive.DECISIVE=3", "decisive.DECISIVE=inf", "phrases.PHRASE_TOLERANCE=0.15", "phrases.TO_JOIN=0.5"),
    *("needed.CLEAR_FALL=inf", "needed.CLEAR_FALL=0.15", "needed.KEPT=0.8", "needed.TO_STAY=0.2"),
)


class Remembering(Classifier):
    """Trials ask mostly the same questions."""

    engine = "remembered"

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._answers: dict[Hashable, np.ndarray] = {}

    def encode(self, layout: Layout, operator: Operator) -> Encoded[Hashable]:
        return self._classifier.encode(layout, operator)

    def probabilities(
        self, rows: Sequence[Hashable], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        new = [row for row in rows if row not in self._answers]
        if new:
            self._answers.update(zip(new, self._classifier.probabilities(new), strict=True))
        return np.array([self._answers[row] for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ists", required=True, help="ists-images.jsonl")
    parser.add_argument("--snli", required=True, help="SNLI validation as Parquet, with its unlabelled rows")
    parser.add_argument("--model", action="append", help="Default: both NLI models.")
    parser.add_argument("--operator", default="delete")
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--trials", nargs="*", default=TRIALS, help="Each as module.CONSTANT=value.")
    options = parser.parse_args()
    snli = pq.read_table(options.snli).to_pylist()
    sets = read_data(options.ists).instances[::3], list(model_labelled(snli)), list(one_word_apart(snli))

    for model in map(model_of, options.model or MODELS):
        own = Settings(options.operator, precision=options.precision)
        with model.open(own, best_device()) as opened:
            given = Remembering(opened), own
            print(f"{model.name}\nas they are: {judged(*given, model.labels, *sets)}", flush=True)
            for trial in options.trials:
                constant, value = trial.split("=")
                with patch(f"{synergy.__name__}.{constant}", float(value)):
                    print(f"{trial}: {judged(*given, model.labels, *sets)}", flush=True)


def judged(
    classifier: Remembering,
    settings: Settings,
    labels: Sequence[str] | None,
    ists: list[Instance],
    snli: list[Instance],
    antonyms: list[Instance],
) -> str:
    def explained(instances: list[Instance]) -> list[list[Interaction]]:
        cases = sorted(own_cases(instances), key=lambda case: case.position)
        return Games(classifier, settings.rules, labels).play(
            cases, lambda game: list(synergy.find(game, Options()).interactions)
        )

    lines, other = [], Settings(other_operator(str(settings.operator)))
    for name, instances in ("iSTS", ists), ("SNLI", snli):
        rankings, scoring = explained(instances), Games(classifier, other.rules)
        f1, lead = mean(map(relaxed_f1, instances, rankings)), mean(leads(scoring, instances, rankings))
        lines.append(f"on {name}, relaxed F1 {f1:.2f} and comprehensiveness less chance {lead:+.2f}")
    overlapping, exact = hits(antonyms, explained(antonyms))
    return "; ".join([*lines, f"{overlapping} of {len(antonyms)} antonyms first, {exact} exactly"])


def leads(games: Games, instances: list[Instance], rankings: list[list[Interaction]]) -> list[float]:
    """Each ranking's comprehensiveness less chance's, at as many words as the labelled reasons have."""
    joined = []
    for instance, ranking in zip(instances, rankings, strict=True):
        found = [replace(pair, explainer=NAME) for pair in ranking]
        joined.append(replace(instance, interactions=(*instance.interactions, *found), explainers=(NAME,)))

    def lead(game: Game) -> list[float]:
        cuts = comparison_views(game, [NAME], ks=(), draws=DEFAULT_DRAWS)
        curves = [cut for cut in cuts if cut.view == "same_words" and cut.explanation.explainer == NAME]
        if not curves:
            return []
        drops = measure([ask_about(game, curves, "predicted")]).means["aopc_comp"]
        is_chance = np.array([bool(curve.control) for curve in curves])
        return [drops[~is_chance].mean() - drops[is_chance].mean()]

    cases = sorted(own_cases(joined), key=lambda case: case.position)
    return list(chain.from_iterable(games.play(cases, lead)))


def relaxed_f1(instance: Instance, ranking: Sequence[Interaction]) -> float:
    marked = word_pairs(instance, instance.interactions)
    return measures(word_pairs(instance, ranking[: len(marked)]), marked)["relaxed_f1"]


def model_labelled(snli: Sequence[dict]) -> Iterator[Instance]:
    by_row = defaultdict(list)
    for line in csv.DictReader(Path(__file__).with_name("snli_validation_pairs.csv").read_text().splitlines()):
        one, two = [Span(int(line[f"{part}_start"]), int(line[f"{part}_end"])) for part in PARTS]
        by_row[int(line["row"])].append(Interaction(one, two, line["type"]))
    for number, pairs in by_row.items():
        row = snli[number]
        yield Instance(row["premise"], row["hypothesis"], label=LABELS[row["label"]], interactions=tuple(pairs))


def one_word_apart(snli: Sequence[dict]) -> Iterator[Instance]:
    for row in snli:
        ones, twos = (list(re.finditer(r"\w+", row[part])) for part in PARTS)
        changed = [(one, two) for one, two in zip(ones, twos, strict=False) if one[0].lower() != two[0].lower()]
        if row["label"] == LABELS.index("contradiction") and len(ones) == len(twos) and len(changed) == 1:
            one, two = [Span(*word.span()) for word in changed[0]]
            yield Instance(row["premise"], row["hypothesis"], interactions=(Interaction(one, two, "antonym"),))


if __name__ == "__main__":
    main()
