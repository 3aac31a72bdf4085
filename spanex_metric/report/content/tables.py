"""The report's tables, from the analysis tables. Each names its scale and its direction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pandas as pd

from spanex_common.tables import Table
from spanex_metric.analysis.stats.bootstrap import Estimate, lines_of
from spanex_metric.analysis.type_ranks import PLACES
from spanex_metric.core.bounds import NORMALISED_COLUMNS
from spanex_metric.core.scores import PER_WORD_COLUMNS, SCALES, SCORE_OF_COLUMN
from spanex_metric.report.blocks import Numbers
from spanex_metric.report.wording import Interval, Mark, Tone, dagger, score_title
from spanex_metric.results.result_data import ResultData

SCALE_NAMES = {"per-word": "Scores per perturbed word", "raw": "Raw scores"}
DIRECTIONS = "↑: higher is better. ↓: lower is better."

_SIGNED_DIRECTIONS = "↑: above zero is better. ↓: below zero is better."
_HEADINGS = {"pairs": "The pairs' synergy", "controls": "The controls'", "difference": "Difference ↑"}
_PLACE_TONES: dict[str, Tone] = dict(zip(PLACES, ("good", "middling", "bad"), strict=True))


def estimates(name: str, title: str, lines: pd.DataFrame, scores: Sequence[str], *, signed: bool = False) -> Numbers:
    """A name that all rows share stands once, in the title."""
    table = estimates_table(lines, scores, signed=signed)
    header, rows = list(table.header), [list(row) for row in table.rows]
    shared: list[str] = []
    for position in reversed(range(header.index("n"))):
        if header.index("n") > 1 and len({row[position] for row in rows}) == 1:
            shared.insert(0, f"{header.pop(position)}: {rows[0][position]}.")
            rows = [row[:position] + row[position + 1 :] for row in rows]
    directions = _SIGNED_DIRECTIONS if signed else DIRECTIONS
    if not any("↓" in each for each in header):
        directions = directions.partition(" ↓")[0]
    return Numbers(name, Table(" ".join([title, *shared]), header, rows), f"{directions} n counts instances.")


def estimates_table(lines: pd.DataFrame, scores: Sequence[str], *, signed: bool = False) -> Table:
    """One row for each group, with a column for each score."""
    lines = lines[lines.score.isin(scores)]
    keys = [key for key in lines.columns if key not in Estimate._fields and (lines[key] != "").any()]
    rows = []
    for names, own in _by_group(lines, *keys).items():
        cells = [Interval.of(own[score], signed=signed) if score in own else None for score in scores]
        rows.append([*map(str, names), max(estimate.n for estimate in own.values()), *cells])
    headings = ["Spans" if key == "explainer" else key.capitalize() for key in keys]
    return Table("", [*headings, "n", *map(_heading, scores)], rows)


def accuracy(data: ResultData) -> Numbers:
    rows = [[name, *figures] for name, figures in data.accuracies.items()]
    header = ("Model", "Accuracy ↑", "Macro F1 ↑", "Labelled instances")
    has_any = any(figures.accuracy is not None for figures in data.accuracies.values())
    return Numbers("accuracy", Table("Predictions on the intact texts, from 0 to 1.", header, rows if has_any else []))


def normalised(rows: pd.DataFrame) -> Numbers:
    lines = []
    for names, own in rows.groupby(["model", "explainer"], sort=False):
        lines.append([*names, len(own), *map(float, own[list(NORMALISED_COLUMNS)].mean())])
    title = "Normalised scores: from 0, the lowest that any order of the words reaches, to 1, the highest."
    header = ["Model", "Spans", "Explanations", *map(_heading, NORMALISED_COLUMNS)]
    note = f"Unlike raw scores, they do not depend on how far a model can be moved at all. {DIRECTIONS}"
    return Numbers("normalised", Table(title, header, lines), note)


def ranking(ranked: pd.DataFrame, shares: Mapping[str, float], scale: str) -> Numbers:
    rows, scores = [], SCALES[scale]
    for key, lines in ranked.groupby(["task", "label", "level"], sort=False):
        cells = {}
        for line in lines.itertuples():
            text = f"{line.place} ({line.rank}/{line.types}){dagger(line.small)}"
            cells[line.score] = Mark(text, _PLACE_TONES[line.place])
        rows.append([*key, *map(cells.get, scores)])
    title = f"Rank of the best relevant type among all types, by {SCALE_NAMES[scale].lower()}."
    note = "The ranking ignores chance: the first type may still matter less than random words. Rank 1 is the best."
    table = Table(title, ["Task", "Label", "Level", *map(_heading, scores)], rows)
    return Numbers(f"ranking-{scale}", table, f"{note} {_ranking_sentence(shares)}" if shares else note)


def _ranking_sentence(shares: Mapping[str, float]) -> str:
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


def _by_group(lines: pd.DataFrame, *keys: str) -> dict[tuple[str, ...], dict[str, Estimate]]:
    """Each group's estimates, by score."""
    groups: dict[tuple[str, ...], dict[str, Estimate]] = defaultdict(dict)
    for names, estimate in lines_of(lines, *keys):
        groups[names][estimate.score] = estimate
    return groups


def _heading(score: str) -> str:
    if score in _HEADINGS:
        return _HEADINGS[score]
    if score in PER_WORD_COLUMNS:
        return f"{SCORE_OF_COLUMN[score].title} per word {SCORE_OF_COLUMN[score].arrow}"
    return score_title(score, short=True) if score in SCORE_OF_COLUMN else score
