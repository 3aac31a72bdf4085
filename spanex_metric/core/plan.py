"""Everything that is scored on one instance: its explanations, their controls, and the analyses' views."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass, replace

from spanex_common.messages import log, shown
from spanex_metric.core.annotation_sizes import SizesByGroup, annotation_sizes
from spanex_metric.core.bounds import MAX_EXACT_WORDS
from spanex_metric.core.cases import Case
from spanex_metric.core.controls import CONTROL_NAMES, CONTROL_SETS, CONTROLS, PAPER_CONTROL_NAMES, Lottery
from spanex_metric.core.curves import Curve, ranking_of
from spanex_metric.core.explanation import ANNOTATION, Explanation
from spanex_metric.core.game import Game
from spanex_metric.core.pair_tests import CONTROLS_FOR_EACH_SPAN, PAIRS_FROM_A_RANKING
from spanex_metric.core.ranking import ERASER_PERCENTS, bounded_ks, eraser_sizes
from spanex_metric.core.settings import EXACT, Settings
from spanex_metric.core.views import COMMON_K, COMMON_PERCENTS, agreement_views, comparison_views


@dataclass(frozen=True)
class Plan:
    """What decides an instance's curves besides the instance itself. It is drawn up once, from all of them."""

    settings: Settings
    sizes: SizesByGroup
    with_views: bool
    ranked_explainers: tuple[str, ...]

    @classmethod
    def of(cls, cases: Sequence[Case], settings: Settings, *, with_views: bool, methods: Sequence[str] = ()) -> "Plan":
        """`methods` are the explainers whose rankings are yet to be made."""
        ranked = tuple(sorted({*_ranked_explainers(cases), *methods}))
        if settings.k is not None and not ranked:
            log.warning("k has no effect: no explanation is ranked, as none has scores.")
        sizes = annotation_sizes(cases) if CONTROL_SETS[settings.baselines] else {}
        return cls(settings, sizes, with_views, ranked)

    def curves(self, game: Game) -> Iterator[Curve]:
        for explanation in game.case.explanations:
            curve = self._own_curve(game, explanation)
            yield curve
            yield from self._controls(game, curve)
        if self.with_views:
            yield from agreement_views(game)
            ks = self.settings.k if isinstance(self.settings.k, tuple) else COMMON_K
            yield from comparison_views(game, self.ranked_explainers, ks, self.settings.draws)

    def rows_for(self, case: Case) -> int:
        """Roughly how many inputs its scores take."""
        settings, rows, words = self.settings, 1, case.rough_words
        controls = CONTROL_SETS[settings.baselines]
        draws = 1 + settings.draws * settings.has_chance
        for explanation in case.explanations:
            size = len(explanation.interactions)
            if explanation.ranked:
                named: dict[object, Sized] = {"eraser": ERASER_PERCENTS, "all": range(size), None: bounded_ks(size)}
                points = len(named.get(settings.k, settings.k or ()))
                rows += 2 * points * draws + self.with_views * 2 * (len(COMMON_K) + len(COMMON_PERCENTS)) * draws
                size = min(size, PAIRS_FROM_A_RANKING)
            else:
                rows += 3 * draws + 2 * len(PAPER_CONTROL_NAMES) * bool(controls)
            rows += settings.synergy * size * (6 + 4 * CONTROLS_FOR_EACH_SPAN)
        if settings.bounds:
            rows += (
                2 ** (1 + min(words, MAX_EXACT_WORDS)) if settings.bounds == EXACT else int(settings.bounds) * words**2
            )
        return rows

    def _own_curve(self, game: Game, explanation: Explanation) -> Curve:
        ranking, k = ranking_of(explanation, game), self.settings.k
        if not explanation.ranked:
            return Curve.whole(explanation, ranking)
        if k == "eraser":
            return Curve.first_words(explanation, ranking, eraser_sizes(len(game.visible)))
        ks = range(1, ranking.length + 1) if k == "all" else k or bounded_ks(ranking.length)
        return Curve.top(explanation, ranking, ks or [0])

    def _controls(self, game: Game, curve: Curve) -> Iterator[Curve]:
        is_annotated = curve.explanation.is_peoples and curve.explanation.interactions
        for control in CONTROLS:
            if control.name in CONTROL_SETS[self.settings.baselines] and (is_annotated or not control.is_papers):
                for drawn in control.draw(game, curve, Lottery(self.sizes, self.settings.draws)):
                    yield replace(drawn, control=control.name)


def _ranked_explainers(cases: Sequence[Case]) -> tuple[str, ...]:
    """Those that rank their interactions on some instance, or that never found any."""
    names, ranked, unranked = set(), set(), {ANNOTATION}
    for case in cases:
        for explanation in case.explanations:
            if explanation.explainer in CONTROL_NAMES:
                raise ValueError(
                    f"The explainer name {shown(explanation.explainer)} belongs to a baseline. Give yours another."
                )
            names.add(explanation.explainer)
            if explanation.ranked:
                ranked.add(explanation.explainer)
            elif explanation.interactions:
                unranked.add(explanation.explainer)
    return tuple(sorted(ranked | (names - unranked)))
