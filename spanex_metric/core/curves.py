"""Everything that is scored on one instance: its explanations and their baselines."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from spanex_metric.core import controls as baselines
from spanex_metric.core.classifier import Encoded
from spanex_metric.core.explanation import Case, Explanation
from spanex_metric.core.ranking import Point, Ranking, share_of
from spanex_metric.core.settings import ERASER_PERCENTS, MATCHED, Settings


@dataclass(frozen=True, slots=True)
class Curve:
    """What one score row measures. A baseline's row keeps the names of the explanation that it is paired with."""

    explanation: Explanation
    ranking: Ranking
    points: Sequence[Point]
    truncated: bool
    baseline: str | None = None
    view: str | None = None
    at: int | None = None
    short: bool = False


@dataclass(frozen=True)
class Subject:
    """One case, as one model sees it."""

    case: Case
    encoded: Encoded
    settings: Settings

    def ranking(self, explanation: Explanation) -> Ranking:
        interactions = [self.encoded.layout.sides(each) for each in explanation.interactions]
        if not explanation.ranked:  # Their order means nothing, so it must not reach the baselines' draws.
            interactions.sort(key=lambda sides: [(side.start, side.stop) for side in sides])
        return Ranking.of(interactions, self.encoded)

    def whole(self, explanation: Explanation, ranking: Ranking | None = None) -> Curve:
        ranking = ranking or self.ranking(explanation)
        return self.top(explanation, ranking, [ranking.length])

    def top(self, explanation: Explanation, ranking: Ranking, ks: Sequence[int]) -> Curve:
        return Curve(explanation, ranking, [ranking.top(k) for k in ks], ranking.is_cut(max(ks)))

    def first_words(self, explanation: Explanation, ranking: Ranking, counts: Sequence[int]) -> Curve:
        points = [ranking.first_words(count) for count in counts]
        return Curve(explanation, ranking, points, ranking.is_cut(ranking.interactions_for(max(counts))))

    def matched(self, explanation: Explanation, ranking: Ranking) -> Ranking:
        names = (explanation.explainer, explanation.annotator, explanation.type, explanation.level)
        return baselines.matched(ranking, self.encoded.layout, self.encoded.visible, self.generator(MATCHED, *names))

    def generator(self, *purpose: object) -> random.Random:
        """Seeded by the instance, so that neither row order nor the other instances change a draw."""
        return random.Random(repr((self.settings.seed, self.case.key, *purpose)))


def curves(subject: Subject, sizes: Mapping[baselines.Group, baselines.Sizes]) -> Iterator[Curve]:
    for explanation in subject.case.explanations:
        yield (curve := _own_curve(subject, explanation))
        if subject.settings.baselines != "none" and explanation.is_peoples and explanation.interactions:
            yield from _paper_baselines(subject, explanation, sizes[subject.case.instance.task, explanation.level])
        if subject.settings.baselines == "all":
            yield by_chance(curve, subject.matched(explanation, curve.ranking))


def by_chance(curve: Curve, matched: Ranking) -> Curve:
    return replace(curve, ranking=matched, baseline=MATCHED, truncated=False, short=False)


def _own_curve(subject: Subject, explanation: Explanation) -> Curve:
    ranking, k = subject.ranking(explanation), subject.settings.k
    if not explanation.ranked:
        return subject.whole(explanation, ranking)
    if k == "eraser":
        total = len(subject.encoded.visible)
        return subject.first_words(explanation, ranking, [share_of(total, percent) for percent in ERASER_PERCENTS])
    return subject.top(explanation, ranking, k or range(1, ranking.length + 1))


def _paper_baselines(subject: Subject, explanation: Explanation, sizes: baselines.Sizes) -> Iterator[Curve]:
    layout = subject.encoded.layout
    # One draw serves all of an annotator's types, since it does not depend on them.
    generator = subject.generator("random_phrase", explanation.annotator, explanation.level)
    drawn = {"random_phrase": baselines.random_phrase(layout, sizes, generator)}
    for part in range(2) if len(layout.parts) == 2 else ():
        name = f"part_phrase_p{part + 1}"
        generator = subject.generator(name, explanation.annotator, explanation.type, explanation.level)
        kept = [layout.sides(each)[1 - part] for each in explanation.interactions if each.spans[1 - part]]
        drawn[name] = baselines.part_phrase(sorted(kept, key=list), part, layout, sizes, generator)
    for name, interactions in drawn.items():
        if interactions:
            yield replace(subject.whole(explanation, Ranking.of(interactions, subject.encoded)), baseline=name)
