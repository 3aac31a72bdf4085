"""Plain sentences on whether a model uses each type of pair together."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from spanex_metric.analysis.bootstrap import SMALLEST_GROUP, Estimate, lines_of
from spanex_metric.analysis.findings import Sentence, interval_text
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.synergy import class_of_type
from spanex_metric.results.pairs import SYNERGY_GROUP


def together(synergy: pd.DataFrame) -> Iterator[Sentence]:
    """A finding needs the pairs to differ from their controls and from zero: the controls alone may be what moves."""
    own_means = dict(lines_of(synergy[synergy.score == "pairs"], *SYNERGY_GROUP))
    undecided = defaultdict(list)
    for group, lead in lines_of(synergy[synergy.score == "difference"], *SYNERGY_GROUP):
        model, explainer, task, kind, level = group
        source = "annotated" if explainer == ANNOTATION else f"{explainer} explainer's"
        where = ", ".join(filter(None, (task.upper(), level and f"{level} level")))
        where = where and f" ({where})"
        if lead.side_of_zero and lead.side_of_zero == own_means[group].side_of_zero:
            subject = " ".join(filter(None, ("the", source, kind, "pairs")))
            yield Sentence(_finding(model, f"{subject}{where}", kind, lead), is_finding=True)
        else:
            undecided[model, source, lead.small].append(f"{kind or 'untyped'}{where}")

    for (model, source, is_small), kinds in undecided.items():
        start = f"Too few instances (under {SMALLEST_GROUP}) to tell whether" if is_small else "No clear sign that"
        yield Sentence(f"{start} {model} uses the {source} pairs together: {'; '.join(kinds)}.", is_finding=False)


def _finding(model: str, subject: str, kind: str, lead: Estimate) -> str:
    size = f"{abs(lead.mean):.3f} {lead.side_of_zero} synergy than with other partners ({interval_text(lead)})"
    if lead.side_of_zero == "more":
        return f"{model} uses {subject} together: their spans have {size}."
    judged = "the class that they are judged on" if class_of_type(kind) else "its prediction"
    meaning = f"stand in for each other, or together count against {judged}"
    return f"For {model}, the spans of {subject} {meaning}: they have {size}."
