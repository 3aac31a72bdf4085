"""Plain sentences about raw, paired differences in comprehensiveness."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from spanex_common.messages import counted
from spanex_metric.analysis.bootstrap import SMALLEST_GROUP, side_of_zero
from spanex_metric.core.controls import MATCHED
from spanex_metric.core.explanation import ANNOTATION, is_relevant
from spanex_metric.core.operators import OPERATORS


class Sentence(NamedTuple):
    text: str
    is_finding: bool


def against_chance(overall: pd.DataFrame, operator: str, only_relevant: bool) -> Iterator[Sentence]:
    annotated = "the annotated interactions that justify the label" if only_relevant else "the annotated spans"
    for line in _judged(overall):
        subject = annotated if line.explainer == ANNOTATION else f"the spans from {line.explainer}"
        if line.side:
            action = OPERATORS[operator].action
            yield Sentence(
                f"{line.model} relies on {subject} {line.side} than on chance: {action} them lowers its confidence by "
                f"{abs(line.mean):.3f} {line.side} than {action} as many random words ({_interval(line)}).",
                is_finding=True,
            )
        else:
            reason = "there are too few instances" if line.small else "the difference from chance is not clear of zero"
            yield Sentence(f"For {line.model} and {subject}, {reason} ({_interval(line)}).", is_finding=False)


def by_type(differences: pd.DataFrame, models: int) -> Iterator[Sentence]:
    pooled = f" on average over the {models} models" if models > 1 else ""
    lines = [each for each in _judged(differences[differences.versus == MATCHED]) if is_relevant(each.label, each.type)]
    for line in lines:
        if line.side:
            claim = f"{line.type} matters {line.side} than chance, by {abs(line.mean):.3f}{pooled}"
            yield Sentence(f"{_where(line)}: {claim} ({_interval(line)}).", is_finding=True)
    if unclear := [f"{line.type} ({_where(line)})" for line in lines if not (line.side or line.small)]:
        yield Sentence(f"Not distinguishable from chance: {'; '.join(unclear)}.", is_finding=False)
    if small := sum(line.small for line in lines):
        yield Sentence(
            f"Too small to judge, with under {SMALLEST_GROUP} instances: {small} of the {len(lines)} groups of "
            "relevant interactions by task, label and level.",
            is_finding=False,
        )


def between_explainers(contrasts: pd.DataFrame) -> Iterator[Sentence]:
    view, at = headline_cuts(contrasts)[-1]
    size = "as many words as the annotations" if view == "same_words" else f"{at}% of the words"
    for line in _judged(contrasts[(contrasts["view"] == view) & (contrasts["at"] == at)]):
        if (line.explainer, line.versus) == (ANNOTATION, MATCHED) and view == "same_words":
            continue  # Said above.
        other = "chance" if line.versus == MATCHED else line.versus
        start = f"On {line.model}, at {size}, {line.explainer}"
        if line.side == "more" or (line.side and line.versus == MATCHED):
            text = f"{start} is {line.side} comprehensive than {other}, by {abs(line.mean):.3f} ({_interval(line)})."
            yield Sentence(text, is_finding=True)
        elif not line.side and (line.versus == MATCHED or line.explainer < line.versus):
            verdict = "has too few instances to be compared with" if line.small else "cannot be told from"
            yield Sentence(f"{start} {verdict} {other} ({_interval(line)}).", is_finding=False)


def headline_cuts(table: pd.DataFrame) -> list[tuple[str, int]]:
    """The common k and the common number of words to tabulate: the annotations' own, where there are any."""
    if (table["view"] == "same_k").any():
        return [("same_k", -1), ("same_words", -1)]
    ks = set(table[table["view"] == "top_k"]["at"])
    return [("top_k", min(ks, key=lambda k: (abs(k - 3), k), default=3)), ("word_share", 20)]


def _judged(table: pd.DataFrame) -> list[Any]:
    lines = table[table.score == "aopc_comp"]
    return list(lines.assign(side=[side_of_zero(line) for line in lines.itertuples()]).itertuples())


def _where(line: Any) -> str:
    return ", ".join(filter(None, (line.task.upper(), line.label, line.level and f"{line.level} level")))


def _interval(line: Any) -> str:
    low, high = (-line.high, -line.low) if line.side == "less" else (line.low, line.high)
    interval = "" if pd.isna(low) else f"95% interval {low:.3f} to {high:.3f}, "
    return f"{interval}{counted(line.n, 'instance')}"
