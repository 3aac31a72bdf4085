"""The leaderboard as people read it: in the terminal, on the page and as LaTeX."""

from collections.abc import Iterator

import pandas as pd

from spanex_common.arguments import Json
from spanex_common.messages import counted
from spanex_common.tables import Table
from spanex_metric.analysis.bootstrap import SMALLEST_GROUP
from spanex_metric.analysis.leaderboard import BEHIND, BEST, TIED
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.operators import other_operator
from spanex_metric.report.latex import latex
from spanex_metric.report.wording import interval_cell, number_cell

_SCORES = ("Comp. ↑", "Suff. ↓", "Comp. − suff. ↑")
_OFTEN_SHORT = 0.05


def leaderboard_parts(board: pd.DataFrame, summary: Json) -> Iterator[Table | str]:
    """Each model's table and who leads it; then how to read them all."""
    for model, lines in board.groupby("model", sort=False):
        yield _table(model, lines, summary["operator"])
        yield _outcome(lines, summary["operator"])
    yield from _notes(board, summary)
    if not board.empty or len(summary["explainers"].keys() - {ANNOTATION}) > 1:
        for model in summary["models"]:
            if model["name"] not in set(board.model):
                yield f"{model['name']} has no leaderboard, which needs instances that all its explainers rank."


def leaderboard_latex(board: pd.DataFrame, summary: Json) -> str:
    tables = []
    for model, lines in board.groupby("model", sort=False):
        table = _table(model, lines, summary["operator"])
        caption = " ".join([f"{table.title}.", _outcome(lines, summary["operator"]), *_notes(lines, summary)])
        tables.append(latex(table, caption, is_wide=True))
    return "\n".join(tables)


def _table(model: str, lines: pd.DataFrame, operator: str) -> Table:
    is_cross_checked = "other_standing" in lines
    others = [f"{other_operator(operator)}: {name}" for name in _SCORES] if is_cross_checked else []
    header = ["Explainer", *_SCORES, *others, "Word F1", "Passes", "Seconds"]
    rows = []
    for line in lines.to_dict("records"):
        row: list[object] = [_name(line["explainer"]) + (" ‡" if line["made_for"] else "")]
        for score in ("aopc_comp", "aopc_suff"):
            row.append(interval_cell(line[score], line[f"{score}_low"], line[f"{score}_high"], signed=False))
        row.append(_standing(line, ""))
        if is_cross_checked:
            row += [
                number_cell(line["other_aopc_comp"]),
                number_cell(line["other_aopc_suff"]),
                _standing(line, "other_"),
            ]
        for name, digits in (("plausibility", 3), ("passes", 0), ("seconds", 2)):
            row.append(None if pd.isna(line[name]) else number_cell(line[name], digits))
        rows.append(row)
    first = lines.iloc[0]
    title = f"{model}, at {first['size']} ({first.words:.1f} on average), on {counted(int(first.n), 'instance')}"
    return Table(title, header, rows).without_empty_columns()


def _standing(line: Json, prefix: str) -> str:
    standing = line[f"{prefix}standing"]
    mark = "*" if line[f"{prefix}flattered"] else ""
    return f"{number_cell(line[f'{prefix}difference'])}{mark}{'' if standing == BEHIND else f' {standing}'}"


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


def _notes(board: pd.DataFrame, summary: Json) -> Iterator[str]:
    if board.empty:
        return
    costs = " Passes and seconds are for each instance." if board.passes.notna().any() else ""
    plausibility = " Word F1 is against the annotations." if board.plausibility.notna().any() else ""
    yield (
        "Brackets hold 95% intervals. A line that is neither best nor tied is behind the best, by a paired test that "
        f"is corrected for every two lines. Chance is the mean of each line's random match.{plausibility}{costs}"
    )
    if board.left_out.any():
        count = counted(int(board.left_out.max()), "instance")
        yield f"Left out, for lack of a ranking from every explainer or of annotations that justify the label: {count}."
    if board.filter(like="flattered").any(axis=None):
        advice = "" if "other_standing" in board else " --cross-check adds the other."
        yield f"* It searched with the operator that scores it, which flatters it.{advice}"
    for line in board[board.made_for != ""].drop_duplicates(["explainer", "made_for"]).itertuples():
        yield f"‡ The explanations of {line.explainer} were made for {line.made_for}."
    for explainer, share in board.groupby("explainer", sort=False).short.mean().items():
        if share >= _OFTEN_SHORT:
            yield f"In {share:.0%} of cases, {explainer} names too few words, and random ones fill the size."
    absent = sorted(summary["explainers"].keys() - set(board.explainer))
    if absent:
        yield f"Not listed, being unranked or on too few of these instances: {', '.join(absent)}."


def _name(explainer: str) -> str:
    return "chance (matched)" if explainer == MATCHED else explainer
