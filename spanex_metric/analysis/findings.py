"""Plain sentences about raw, paired differences in comprehensiveness."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from spanex_common.messages import counted
from spanex_metric.analysis.bootstrap import SMALLEST_GROUP, Estimate, lines_of
from spanex_metric.core.controls import MATCHED
from spanex_metric.core.explanation import ANNOTATION, is_relevant
from spanex_metric.core.operators import OPERATORS
from spanex_metric.results.rows import NO_SIZE


class Sentence(NamedTuple):
    text: str
    is_finding: bool


class Cut(NamedTuple):
    """A common size at which explainers are compared."""

    view: str
    at: int

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["view"] == self.view) & (table["at"] == self.at)]


class Headline(NamedTuple):
    by_pairs: Cut
    by_words: Cut


def headline_cuts(table: pd.DataFrame) -> Headline:
    """The common k and the common number of words to tabulate: the annotations' own, where there are any."""
    if (table["view"] == "same_k").any():
        return Headline(Cut("same_k", NO_SIZE), Cut("same_words", NO_SIZE))
    ks = set(table[table["view"] == "top_k"]["at"])
    nearest_to_three = min(ks, key=lambda k: (abs(k - 3), k), default=3)
    return Headline(Cut("top_k", nearest_to_three), Cut("word_share", 20))


def against_chance(overall: pd.DataFrame, operator: str, only_relevant: bool) -> Iterator[Sentence]:
    annotated = "the annotated interactions that justify the label" if only_relevant else "the annotated spans"
    action = OPERATORS[operator].action
    for (model, explainer), lead in _leads(overall, "model", "explainer"):
        subject = annotated if explainer == ANNOTATION else f"the spans from {explainer}"
        side = lead.side_of_zero
        if side:
            yield Sentence(
                f"{model} relies on {subject} {side} than on chance: {action} them lowers its confidence by "
                f"{abs(lead.mean):.3f} {side} than {action} as many random words ({interval_text(lead)}).",
                is_finding=True,
            )
        else:
            reason = "there are too few instances" if lead.small else "the difference from chance is not clear of zero"
            yield Sentence(f"For {model} and {subject}, {reason} ({interval_text(lead)}).", is_finding=False)


def by_type(differences: pd.DataFrame, models: int) -> Iterator[Sentence]:
    pooled = f" on average over the {models} models" if models > 1 else ""
    unclear, small, groups = [], 0, 0
    from_chance = differences[differences.versus == MATCHED]
    for (task, label, level, kind), lead in _leads(from_chance, "task", "label", "level", "type"):
        if not is_relevant(label, kind):
            continue
        groups += 1
        where = ", ".join(filter(None, (task.upper(), label, level and f"{level} level")))
        if lead.side_of_zero:
            claim = f"{kind} matters {lead.side_of_zero} than chance, by {abs(lead.mean):.3f}{pooled}"
            yield Sentence(f"{where}: {claim} ({interval_text(lead)}).", is_finding=True)
        elif lead.small:
            small += 1
        else:
            unclear.append(f"{kind} ({where})")
    if unclear:
        yield Sentence(f"Not distinguishable from chance: {'; '.join(unclear)}.", is_finding=False)
    if small:
        yield Sentence(
            f"Too small to judge, with under {SMALLEST_GROUP} instances: {small} of the {groups} groups of "
            "relevant interactions by task, label and level.",
            is_finding=False,
        )


def between_explainers(contrasts: pd.DataFrame) -> Iterator[Sentence]:
    cut = headline_cuts(contrasts).by_words
    size = "as many words as the annotations" if cut.view == "same_words" else f"{cut.at}% of the words"
    for (model, explainer, versus), lead in _leads(cut.of(contrasts), "model", "explainer", "versus"):
        if (explainer, versus) == (ANNOTATION, MATCHED) and cut.view == "same_words":
            continue  # Said above.
        side, is_chance = lead.side_of_zero, versus == MATCHED
        other = "chance" if is_chance else versus
        start = f"On {model}, at {size}, {explainer}"
        # Two explainers are in the table both ways round, and get one sentence.
        if side == "more" or (side and is_chance):
            text = f"{start} is {side} comprehensive than {other}, by {abs(lead.mean):.3f} ({interval_text(lead)})."
            yield Sentence(text, is_finding=True)
        elif not side and (is_chance or explainer < versus):
            verdict = "has too few instances to be compared with" if lead.small else "cannot be told from"
            yield Sentence(f"{start} {verdict} {other} ({interval_text(lead)}).", is_finding=False)


def _leads(table: pd.DataFrame, *names: str) -> Iterator[tuple[tuple[str, ...], Estimate]]:
    return lines_of(table[table.score == "aopc_comp"], *names)


def interval_text(lead: Estimate) -> str:
    low, high = (-lead.high, -lead.low) if lead.side_of_zero == "less" else (lead.low, lead.high)
    interval = "" if pd.isna(low) else f"95% interval {low:.3f} to {high:.3f}, "
    return f"{interval}{counted(lead.n, 'instance')}"
