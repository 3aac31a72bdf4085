"""How much work each instance will be, known before the model runs."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from spanex_dataset.schema import Instance
from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier, Encoded, Progress, no_progress
from spanex_metric.core.game import Game, Games
from spanex_metric.models.model import Model
from spanex_metric.running.work import Work

_MOST_REHEARSALS = 32
_SMALLEST_GROUP = 4  # Instances for each rehearsal, so that rehearsing costs little beside the run.
_TOKENS_BESIDE_WORDS = 4


class Forecast(NamedTuple):
    rows: int
    effort: int  # About the tokens in all those rows.

    @classmethod
    def total(cls, parts: Sequence["Forecast"]) -> "Forecast":
        return cls(sum(part.rows for part in parts), sum(part.effort for part in parts))


def forecasts(cases: Sequence[Case], work: Work, model: Model, classifier: Classifier) -> dict[str, Forecast]:
    """By each case's key. Cases of like size form a group, and the middle one is rehearsed for them all."""
    by_size = sorted(cases, key=_size)
    understudy = _Understudy(classifier, len(model.labels or ()) or 2)
    found = {}
    for group in np.array_split(range(len(cases)), max(1, min(_MOST_REHEARSALS, len(cases) // _SMALLEST_GROUP))):
        game = Game(by_size[group[len(group) // 2]], Games(understudy, work.settings.seed, labels=model.labels))
        rows = work.passes(model, game)
        for position in group:
            found[by_size[position].key] = Forecast(rows, rows * (len(game.visible) + _TOKENS_BESIDE_WORDS))
    return found


def _size(case: Case) -> int:
    interactions = sum(len(explanation.interactions) for explanation in case.explanations)
    return sum(map(len, case.instance.texts)) * (1 + interactions)


class _Understudy(Classifier):
    """Answers at random in a rehearsal, whose rows are counted and whose scores are thrown away."""

    engine = "rehearsal"

    def __init__(self, classifier: Classifier, classes: int) -> None:
        self._classifier, self._classes, self._generator = classifier, classes, np.random.default_rng(0)

    def encode(self, instance: Instance) -> Encoded[Hashable]:
        return self._classifier.encode(instance)

    def probabilities(
        self, rows: Sequence[Hashable], progress: Progress = no_progress, *, fp32: bool = False
    ) -> np.ndarray:
        return self._generator.dirichlet(np.ones(self._classes), len(rows))
