"""Plain sentences on whether a model uses each type of pair together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from spanex_metric.analysis.claims import Claim
from spanex_metric.analysis.findings import Sentence, effect_text, in_task, interval_text, margin_note
from spanex_metric.analysis.stats.bootstrap import SMALLEST_GROUP
from spanex_metric.analysis.verdicts import Verdict
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.synergy import class_of_type
from spanex_metric.core.target import PREDICTED, described
from spanex_metric.results.pairs import SYNERGY_GROUP

_FLOORED = " Some of its probabilities are exactly 0, so their rounding alone may cause this."


def together(
    verdicts: Sequence[Verdict], by_type: Sequence[Claim], pairs: pd.DataFrame, target: str
) -> Iterator[Sentence]:
    """`pairs` are the `pair_lines` behind the claims."""
    groups = Counter(claim.names[:3] for claim in by_type)
    for verdict in verdicts:
        claim = verdict.claim
        model, explainer, task = claim.names
        subject = f"the {_source(explainer)} pairs{in_task(task, verdicts)}"
        if not claim.side:
            yield Sentence(
                f"For {model} and {subject} as a whole, {verdict.reason} ({interval_text(claim.lead)}).", False
            )
        elif groups[claim.names] > 1:  # Or else the sentence on its one type says it all.
            own = pairs[(pairs.model == model) & (pairs.explainer == explainer) & (pairs.task == task)]
            yield _finding(claim, subject, "the class that each is judged on", own)
    yield from _by_type(by_type, pairs, target)


def _by_type(claims: Sequence[Claim], pairs: pd.DataFrame, target: str) -> Iterator[Sentence]:
    pairs_by_group = pairs.groupby(SYNERGY_GROUP)
    target_class = "its prediction" if target == PREDICTED else described(target)
    undecided = defaultdict(list)
    for claim in claims:
        model, explainer, task, kind, level = claim.names
        where = ", ".join(filter(None, (task.upper(), level and f"{level} level")))
        where = where and f" ({where})"
        if claim.side:
            subject = " ".join(filter(None, ("the", _source(explainer), kind, f"pairs{where}")))
            own, own_class = pairs_by_group.get_group(claim.names), class_of_type(kind)
            yield _finding(claim, subject, str(own_class) if set(own["class"]) == {own_class} else target_class, own)
        else:
            undecided[model, _source(explainer), claim.lead.small].append(f"{kind or 'untyped'}{where}")

    for (model, source, is_small), kinds in undecided.items():
        start = f"Too few instances (under {SMALLEST_GROUP}) to tell whether" if is_small else "No clear sign that"
        yield Sentence(f"{start} {model} uses the {source} pairs together: {'; '.join(kinds)}.", is_finding=False)


def _finding(claim: Claim, subject: str, judged: str, pairs: pd.DataFrame) -> Sentence:
    model, side = claim.names[0], claim.side
    size = f"their synergy differs from that with other partners by {effect_text(claim.lead)}"
    if side == "more":
        found = f"{model} uses {subject} together, for {judged}"
    else:
        found = f"For {model}, the spans of {subject} stand in for each other, or together count against {judged}"
    notes = margin_note(claim) + (_FLOORED if pairs.floored.any() else "")
    return Sentence(f"{found}: {size}.{notes}", is_finding=True)


def _source(explainer: str) -> str:
    return "annotated" if explainer == ANNOTATION else f"{explainer} explainer's"
