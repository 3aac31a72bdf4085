"""Further cuts of the explanations that only the analyses need: by agreement, and at common sizes."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from spanex_dataset.matching import agreement
from spanex_dataset.schema import DANGLERS, MARKED_TYPES, RELEVANT_TYPES, Annotator, Interaction
from spanex_metric.core.controls import filled
from spanex_metric.core.curves import Curve, Subject, by_chance
from spanex_metric.core.explanation import Case, Explanation, is_relevant
from spanex_metric.core.ranking import share_of

COMMON_K = (1, 2, 3, 4, 5)
COMMON_PERCENTS = (10, 20, 30, 40, 50)


def agreement_views(subject: Subject) -> Iterator[Curve]:
    """Each relevant explanation, split by how many annotators marked its interactions."""
    instance = subject.case.instance
    marked = [each for each in instance.annotations if each.type in MARKED_TYPES]
    if len({each.annotator for each in instance.annotations}) < 2:
        return
    marked_by = dict(zip(marked, agreement(instance, marked), strict=True))
    for explanation in subject.case.explanations:
        if explanation.is_peoples and is_relevant(instance.label, explanation.type):
            by_count = defaultdict(list)
            for each in filter(marked_by.__contains__, explanation.interactions):
                by_count[marked_by[each]].append(each)
            for count, members in sorted(by_count.items()):
                yield replace(
                    subject.whole(replace(explanation, interactions=tuple(members))), view="agreement", at=count
                )


def comparison_views(subject: Subject, explainers: Collection[str]) -> Iterator[Curve]:
    """Each ranking cut to common sizes and to people's sizes, every cut with its own size-matched chance."""
    people = [subject.whole(reasons) for reasons in peoples_reasons(subject.case)] if explainers else []
    for curve in people:
        chance = subject.matched(curve.explanation, curve.ranking)
        for view in ("same_k", "same_words"):
            yield from (replace(curve, view=view), by_chance(replace(curve, view=view), chance))
    for explanation in subject.case.explanations:
        if explanation.explainer in explainers and (explanation.ranked or not explanation.interactions):
            yield from _cuts(subject, explanation, people)


def peoples_reasons(case: Case) -> list[Explanation]:
    """For each annotator and level, the interactions that justify the label; without SpanEx's types, all of them."""
    label = case.instance.label
    groups: dict[tuple[Annotator | None, str | None], list[Interaction]] = defaultdict(list)
    for explanation in case.explanations:
        is_judged = label in RELEVANT_TYPES and explanation.type in (*MARKED_TYPES, *DANGLERS)
        counts = is_relevant(label, explanation.type) if is_judged else explanation.type not in DANGLERS
        if explanation.is_peoples and explanation.interactions and counts:
            groups[explanation.annotator, explanation.level] += explanation.interactions
    return [Explanation(tuple(members), annotator=who, level=level) for (who, level), members in groups.items()]


def _cuts(subject: Subject, explanation: Explanation, people: list[Curve]) -> Iterator[Curve]:
    own, visible = subject.ranking(explanation), subject.encoded.visible
    full = filled(own, visible, subject.generator("fill", explanation.explainer))
    chance = subject.matched(explanation, full)
    names = replace(explanation, annotator=None, type=None, level=None)

    def first_words(names: Explanation, count: int) -> Curve:
        return replace(subject.first_words(names, full, [count]), short=count > len(own.words))

    def top(names: Explanation, k: int) -> Curve:
        return replace(subject.top(names, own, [k]), short=k > own.length)

    ks = subject.settings.k if isinstance(subject.settings.k, tuple) else COMMON_K
    cuts = [replace(top(names, k), view="top_k", at=k) for k in ks]
    for percent in COMMON_PERCENTS:
        cuts.append(replace(first_words(names, share_of(len(visible), percent)), view="word_share", at=percent))
    for curve in people:
        paired = replace(names, annotator=curve.explanation.annotator, level=curve.explanation.level)
        cuts.append(replace(top(paired, curve.ranking.length), view="same_k"))
        cuts.append(replace(first_words(paired, len(curve.ranking.words)), view="same_words"))
    for cut in cuts:
        yield from (cut, by_chance(cut, chance))
