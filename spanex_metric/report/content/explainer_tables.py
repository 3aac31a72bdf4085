"""The leaderboard as people read it: a table for each model, and a line on the best explainer."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import pandas as pd

from spanex_common.arguments import Json
from spanex_common.messages import counted
from spanex_common.tables import Table
from spanex_metric.analysis.leaderboard import BEHIND, BEST, TIED
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.operators import other_operator
from spanex_metric.report.blocks import Numbers
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.content.tables import DIRECTIONS
from spanex_metric.report.wording import Interval, Mark, Tone, listed, number_text
from spanex_metric.results.units import SMALLEST_GROUP
from spanex_metric.store.file_names import model_stems

_SCORES = ("Comp. ↑", "Suff. ↓", "Comp. − suff. ↑")
_TONES: dict[str, Tone] = {BEST: "good", TIED: "middling", BEHIND: ""}
_IN_A_SENTENCE = {MATCHED: "chance", ANNOTATION: "the annotations"}
_OFTEN_SHORT = 0.05


def leaderboards(subject: Subject) -> Iterator[Numbers]:
    stems, operator = model_stems(subject.data.models), subject.data.operator
    for model, lines in subject.analysis.leaderboard.groupby("model", sort=False):
        note = " ".join([_outcome(lines, operator), *_notes(lines, subject.data.explainers)])
        yield Numbers(f"leaderboard-{stems[model]}", _table(model, lines, operator), note)


def without_a_leaderboard(subject: Subject) -> Iterator[str]:
    board = subject.analysis.leaderboard
    if not board.empty or len(set(subject.data.explainers) - {ANNOTATION}) > 1:
        for model in subject.data.models:
            if model not in set(board.model):
                yield f"{model} has no leaderboard, which needs instances that all its explainers rank."


def best_explainer(board: pd.DataFrame, operator: str) -> str:
    """A sentence for each explainer that is the best on some model. Models with the same outcome share their words."""
    winners: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    flattered = set()
    for model, lines in board.groupby("model", sort=False):
        explainers = lines[lines.kind == "explainer"]
        if explainers.empty:
            continue
        best = explainers.explainer.iloc[0]
        winners[best][_how_it_fares(best, lines, operator)].append(model)
        if explainers.flattered.iloc[0] and "other_standing" not in lines:
            flattered.add(best)

    start = "The only explainer" if board[board.kind == "explainer"].explainer.nunique() == 1 else "Best explainer"
    total, sentences = board.model.nunique(), []
    for best, models_by_outcome in winners.items():
        outcomes = list(models_by_outcome)
        if len(outcomes) > 1:
            outcomes = [outcome + _on(models, total) for outcome, models in models_by_outcome.items()]
        models = list(chain.from_iterable(models_by_outcome.values()))
        sentences.append(f"{start}{_on(models, total)}: {best}, {'; '.join(outcomes)}.")
    if flattered:
        sentences.append(f"Scoring with {operator} flatters {listed(sorted(flattered))}, which searched with it.")
    return " ".join(sentences)


def _on(models: list[str], total: int) -> str:
    if len(models) == total:
        return {1: "", 2: " on both models"}.get(total, f" on all {total} models")
    return f" on {listed(models) if len(models) <= 2 else counted(len(models), 'model')}"


def _how_it_fares(best: str, lines: pd.DataFrame, operator: str) -> str:
    """With what a cross-check changes."""
    if lines.small.any():
        return "on too few instances to tell"
    lines = lines.set_index("explainer")
    place = _place(best, lines.difference, lines.standing)
    if "other_standing" not in lines:
        return place
    other_best = lines.other_difference[lines.kind == "explainer"].idxmax()
    if other_best != best:
        return f"{place} (under {other_operator(operator)} the best is {other_best})"
    other_place = _place(best, lines.other_difference, lines.other_standing)
    return place if other_place == place else f"{place} (under {other_operator(operator)}, {other_place})"


def _place(name: str, differences: pd.Series, standings: pd.Series) -> str:
    if standings[name] == BEST:
        tied, others = _in_a_sentence(standings.index[standings == TIED]), standings.index.drop(name)
        return f"tied with {tied}" if tied else f"ahead of {_in_a_sentence(others) if len(others) < 3 else 'all'}"
    (first,) = standings.index[standings == BEST]
    place = f"{'behind' if standings[name] == BEHIND else 'tied with'} {_in_a_sentence([first])}"
    is_below_chance = first != MATCHED and MATCHED in differences and differences[name] <= differences[MATCHED]
    return f"{place} and no higher than chance" if is_below_chance else place


def _table(model: str, lines: pd.DataFrame, operator: str) -> Table:
    is_cross_checked = "other_standing" in lines
    others = [f"{other_operator(operator)}: {name}" for name in _SCORES] if is_cross_checked else []
    header = ["Spans", *_SCORES, *others, "Word F1 ↑", "Top sentence ↑", "Passes", "Seconds"]
    rows = []
    for line in lines.to_dict("records"):
        row: list[object] = [_name(line["explainer"]) + (" ‡" if line["made_for"] else "")]
        for score in ("aopc_comp", "aopc_suff"):
            row.append(Interval(line[score], line[f"{score}_low"], line[f"{score}_high"]))
        row.append(_standing(line, ""))
        if is_cross_checked:
            row += [line["other_aopc_comp"], line["other_aopc_suff"], _standing(line, "other_")]
        row += [None if pd.isna(line[name]) else line[name] for name in ("plausibility", "top_sentence")]
        row += [None, None] if pd.isna(line["passes"]) else [round(line["passes"]), line["seconds"]]
        rows.append(row)
    first = lines.iloc[0]
    size = f"at {first['size']} ({first.words:.1f} on average), on {counted(int(first.n), 'instance')}"
    return Table(f"Raw scores of {model}, {size}.", header, rows).without_empty_columns()


def _standing(line: Json, prefix: str) -> Mark:
    standing, difference = line[f"{prefix}standing"], line[f"{prefix}difference"]
    text = number_text(difference) + ("*" if line[f"{prefix}flattered"] else "")
    return Mark(text if standing == BEHIND else f"{text} {standing}", _TONES[standing], number=difference)


def _outcome(lines: pd.DataFrame, operator: str) -> str:
    if lines.small.any():
        highest = _name(lines.explainer.iloc[0])
        return f"The highest is {highest}, but it takes {SMALLEST_GROUP} instances or more to tell any two apart."
    if "other_standing" not in lines:
        return f"The best is {_leaders(lines.explainer, lines.standing)}."
    other = lines.sort_values("other_difference", ascending=False, kind="stable")
    return (
        f"Under {operator} the best is {_leaders(lines.explainer, lines.standing)}. "
        f"Under {other_operator(operator)} it is {_leaders(other.explainer, other.other_standing)}."
    )


def _leaders(names: pd.Series, standings: pd.Series) -> str:
    best, tied = _name(names[standings == BEST].iloc[0]), list(map(_name, names[standings == TIED]))
    return f"{best}; {', '.join(tied)} cannot be told from it" if tied else f"{best}, ahead of every other"


def _notes(lines: pd.DataFrame, explainers: Iterable[str]) -> Iterator[str]:
    yield f"A line that is not tied is behind the best, by a paired test that is corrected for every two. {DIRECTIONS}"
    if lines.plausibility.notna().any():
        yield "Word F1 is against the annotations."
    if lines.top_sentence.notna().any():
        yield "Top sentence is how often the sentence of the first span holds people's evidence."
    if lines.passes.notna().any():
        yield "Passes and seconds are for each instance."
    if lines.left_out.any():
        count = counted(int(lines.left_out.max()), "instance")
        yield f"Left out, for lack of a ranking from every explainer or of annotations that justify the label: {count}."
    if lines.filter(like="flattered").any(axis=None):
        advice = "" if "other_standing" in lines else " --cross-check adds the other."
        yield f"* It searched with the operator that scores it, which flatters it.{advice}"
    for line in lines.itertuples():
        if line.made_for:
            yield f"‡ The explanations of {line.explainer} were made for {line.made_for}."
        if line.short >= _OFTEN_SHORT:
            yield f"In {line.short:.0%} of cases, {line.explainer} names too few words, and random ones fill the size."
    absent = sorted(set(explainers) - set(lines.explainer))
    if absent:
        yield f"Not listed, being unranked or on too few of these instances: {', '.join(absent)}."


def _name(explainer: str) -> str:
    return "chance (matched)" if explainer == MATCHED else explainer


def _in_a_sentence(explainers: Iterable[str]) -> str:
    return listed([_IN_A_SENTENCE.get(name, name) for name in explainers])
