"""The report's tables, from the analysis tables."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from spanex_common.tables import Table
from spanex_metric.analysis.findings import headline_cuts
from spanex_metric.analysis.ranking import PLACES
from spanex_metric.core.controls import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.scores import RAW_COLUMNS
from spanex_metric.report.wording import estimate_text, score_title

_LATEX_SPECIALS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
}


def estimates_table(title: str, lines: pd.DataFrame, scores: Sequence[str], *, signed: bool = False) -> Table:
    """One row for each group, with a column for each score."""
    lines = lines[lines.score.isin(scores)]
    keys = [key for key in lines.columns[: list(lines.columns).index("score")] if (lines[key] != "").any()]
    groups: dict[tuple[Any, ...], dict[str, Any]] = {}
    for line in lines.itertuples():
        groups.setdefault(tuple(getattr(line, key) for key in keys), {})[line.score] = line
    rows = [
        [
            *key,
            max(line.n for line in own.values()),
            *(estimate_text(own[s], signed=signed) if s in own else None for s in scores),
        ]
        for key, own in groups.items()
    ]
    return Table(title, [*(key.capitalize() for key in keys), "n", *map(_heading, scores)], rows)


def models_table(summary: Mapping[str, Any]) -> Table:
    rows = [
        [model[key] for key in ("name", "accuracy", "macro_f1", "labelled_instances")] for model in summary["models"]
    ]
    return Table("", ("Model", "Accuracy", "Macro F1", "Labelled instances"), rows)


def ranking_table(ranked: pd.DataFrame, scores: Sequence[str]) -> Table:
    rows = []
    for key, lines in ranked.groupby(["task", "label", "level"], sort=False):
        cells = {
            line.score: f"{line.place} ({line.rank}/{line.types}){' †' * line.small}" for line in lines.itertuples()
        }
        rows.append([*key, *map(cells.get, scores)])
    return Table("", ["Task", "Label", "Level", *map(_heading, scores)], rows)


def ranking_sentence(shares: Mapping[str, Any]) -> str:
    first, half, neither = (f"{shares[place]:.0%}" for place in PLACES)
    sentence = (
        f"Of {shares['cases']} rankings, a relevant type is first in {first}, elsewhere in the better half in {half}, "
        f"and neither in {neither}."
    )
    if pd.isna(shares["disagree_strongly"]):
        return sentence
    return (
        f"{sentence} Comprehensiveness and sufficiency disagree strongly in {shares['disagree_strongly']:.0%} of the "
        f"rows, and moderately in {shares['disagree_moderately']:.0%}."
    )


def latex(table: Table, caption: str) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(_latex_text, cells)) + r" \\"

    lines = [r"\begin{table*}", r"\centering", rf"\begin{{tabular}}{{{'l' * len(table.header)}}}", r"\toprule"]
    lines += [line(table.header), r"\midrule", *map(line, table.cells()), r"\bottomrule", r"\end{tabular}"]
    return "\n".join(
        ["% Needs the booktabs package.", *lines, rf"\caption{{{_latex_text(caption)}}}", r"\end{table*}", ""]
    )


def comparison_table(comparison: pd.DataFrame, contrasts: pd.DataFrame, model: str) -> Table:
    """Explainers, annotations and chance at the same k and at the same number of words."""
    rows = []
    for view, at in headline_cuts(comparison):
        means, gaps = (t[(t.model == model) & (t["view"] == view) & (t["at"] == at)] for t in (comparison, contrasts))
        found = {(line.explainer, line.baseline_of, line.score): line for line in means.itertuples()}
        leads = {(line.explainer, line.versus): line for line in gaps[gaps.score == "aopc_comp"].itertuples()}
        size = {"same_k": "same k", "same_words": "same words", "top_k": f"k = {at}", "word_share": f"{at}% of words"}[
            view
        ]
        for name in dict.fromkeys(means[means.baseline_of == ""].explainer):
            words, chance = found[name, "", "words"], found[MATCHED, name, "aopc_comp"]
            scores = [estimate_text(found[name, "", metric]) for metric in RAW_COLUMNS]
            ahead = [
                estimate_text(leads[key], signed=True) if key in leads else None
                for key in ((name, MATCHED), (name, ANNOTATION))
            ]
            short = f"{found[name, '', 'short'].mean:.0%}"
            rows.append([size, name, words.n, f"{words.mean:.1f}", short, *scores, estimate_text(chance), *ahead])
    header = [
        "Size",
        "Explainer",
        "n",
        "Words",
        "Short",
        *map(_heading, RAW_COLUMNS),
        "Chance's comp.",
        "Comp. − chance",
        "Comp. − annotation",
    ]
    return Table(model, header, rows)


def settings_tables(summary: Mapping[str, Any]) -> list[Table]:
    tables = []
    for run in summary["runs"]:
        names = (
            "data",
            "explanations",
            "split",
            "limit",
            "operator",
            "protocol",
            "precision",
            "k",
            "baselines",
            "seed",
        )
        rows = [(name, str(run[name])) for name in names if run.get(name) not in (None, [])]
        for model in run["models"]:
            details = (f"{key} {model[key]}" for key in ("revision", "labels", "device", "engine") if model[key])
            rows.append((model["name"], "; ".join(details)))
        rows.append(("versions", ", ".join(f"{name} {version}" for name, version in run["versions"].items())))
        tables.append(Table("", ("Setting", "Value"), rows))
    return tables


def _heading(score: str) -> str:
    if score.removesuffix("_per_word") in RAW_COLUMNS:
        return score_title(score, short=True)
    return score.replace("_", " ").capitalize().replace("f1", "F1").replace("Iou", "IOU")


def _latex_text(text: str) -> str:
    symbols = {**_LATEX_SPECIALS, "†": r"$\dagger$", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "–": "--"}
    return re.sub(r"[\\~^<>†↑↓–&%$#_{}]", lambda match: symbols.get(match.group(), "\\" + match.group()), text)
