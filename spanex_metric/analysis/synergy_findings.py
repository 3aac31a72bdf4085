"""Plain sentences on whether a model uses each type of pair together."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from spanex_metric.analysis.bootstrap import SMALLEST_GROUP, Estimate, lines_of
from spanex_metric.analysis.findings import Sentence, interval_text
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.synergy import class_of_type
from spanex_metric.results.pairs import SYNERGY_GROUP

_FLOORED = " Some of its probabilities are exactly 0, so their rounding alone may cause this."
_SEARCHED = (
    "An explainer that searches a model for synergy finds some even in an untrained one. Its pairs' synergy is "
    "evidence only on another model, or under the operator that it did not search with."
)


def together(synergy: pd.DataFrame, pairs: pd.DataFrame) -> Iterator[Sentence]:
    """`synergy` is the analysis table, and `pairs` are the `pair_lines` behind it.

    A finding needs the pairs to differ from their controls and from zero: the controls alone may be what moves.
    """
    own_means = dict(lines_of(synergy[synergy.score == "pairs"], *SYNERGY_GROUP))
    pairs_by_group = pairs.groupby(SYNERGY_GROUP)
    undecided, has_explainers_finding = defaultdict(list), False
    for group, lead in lines_of(synergy[synergy.score == "difference"], *SYNERGY_GROUP):
        model, explainer, task, kind, level = group
        source = "annotated" if explainer == ANNOTATION else f"{explainer} explainer's"
        where = ", ".join(filter(None, (task.upper(), level and f"{level} level")))
        where = where and f" ({where})"
        if lead.side_of_zero and lead.side_of_zero == own_means[group].side_of_zero:
            subject = " ".join(filter(None, ("the", source, kind, f"pairs{where}")))
            yield Sentence(_finding(model, subject, lead, pairs_by_group.get_group(group)), is_finding=True)
            has_explainers_finding |= explainer != ANNOTATION
        else:
            undecided[model, source, lead.small].append(f"{kind or 'untyped'}{where}")

    if has_explainers_finding:
        yield Sentence(_SEARCHED, is_finding=False)
    for (model, source, is_small), kinds in undecided.items():
        start = f"Too few instances (under {SMALLEST_GROUP}) to tell whether" if is_small else "No clear sign that"
        yield Sentence(f"{start} {model} uses the {source} pairs together: {'; '.join(kinds)}.", is_finding=False)


def _finding(model: str, subject: str, lead: Estimate, pairs: pd.DataFrame) -> str:
    own_class = class_of_type(pairs.type.iloc[0])
    judged = own_class if set(pairs["class"]) == {own_class} else "its prediction"
    size = f"{abs(lead.mean):.3f} {lead.side_of_zero} synergy than with other partners ({interval_text(lead)})"
    if lead.side_of_zero == "more":
        claim = f"{model} uses {subject} together, for {judged}"
    else:
        claim = f"For {model}, the spans of {subject} stand in for each other, or together count against {judged}"
    return f"{claim}: the spans have {size}.{_FLOORED if pairs.floored.any() else ''}"
