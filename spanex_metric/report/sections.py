"""The report's sections. One that has no data gives its reason instead."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from spanex_common.tables import Table
from spanex_metric.analysis.analysis import Analysis, scores_on
from spanex_metric.analysis.cuts import headline_cuts
from spanex_metric.analysis.eraser import ERASER_IOU_F1
from spanex_metric.analysis.pairing import LEAD
from spanex_metric.analysis.plausibility import MEASURES, RECALLS, TYPE_ACCURACY
from spanex_metric.core.bounds import NORMALISED_COLUMNS
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.scores import FURTHER_COLUMNS, RAW_COLUMNS, SCALES
from spanex_metric.report import figures, tables
from spanex_metric.report.latex import latex
from spanex_metric.report.leaderboard import leaderboard_latex, leaderboard_parts
from spanex_metric.report.wording import score_title
from spanex_metric.results.pairs import SYNERGY_SCORES
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import NO_SIZE, is_peoples

_NO_RANKINGS = "it needs ranked explanations of the same instances, such as --explain makes."
_NO_RELEVANT = "it needs SpanEx's interaction types and NLI or FEVER gold labels, to know which types are relevant."


@dataclass(frozen=True)
class Block:
    """A paragraph, a figure, a table or a listing; on one scale, or on both. One with `folded` set starts closed."""

    text: str = ""
    figure: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)
    table: Table | None = None
    listing: str = ""
    scale: str | None = None
    folded: str = ""


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: list[Block] | str  # Or why it is left out.

    def figure_files(self) -> dict[str, bytes]:
        files = {}
        for block in () if isinstance(self.blocks, str) else self.blocks:
            for kind, content in block.files.items():
                files[f"figures/{block.figure}.{kind}"] = content
        return files


def sections(data: ResultData, analysis: Analysis) -> list[Section]:
    return [
        Section("leaderboard", "Leaderboard", _leaderboard(data, analysis)),
        Section("chance", "Against chance", _chance(analysis)),
        Section("synergy", "Used together", _synergy(data, analysis)),
        Section("types", "Scores by type", _types(analysis)),
        Section("ranking", "Where relevant types rank", _ranking(analysis)),
        Section("models", "Models", _models(data, analysis)),
        Section("agreement", "Agreement", _agreement(data, analysis)),
        Section("explainers", "Explainers", _explainers(data, analysis)),
        Section("plausibility", "Plausibility", _plausibility(analysis)),
    ]


def ranking_latex(analysis: Analysis, scale: str) -> str:
    caption = (
        f"Rank of the best relevant interaction type, by {scale} scores. "
        f"{tables.ranking_sentence(analysis.ranking_shares(scale))} † A ranked type has too few instances to judge."
    )
    return latex(tables.ranking_table(analysis.ranking(scale), scores_on(scale)), caption)


def _leaderboard(data: ResultData, analysis: Analysis) -> list[Block] | str:
    if analysis.leaderboard.empty:
        return _NO_RANKINGS
    blocks = []
    for part in leaderboard_parts(analysis.leaderboard, data.summary):
        blocks.append(Block(part) if isinstance(part, str) else Block(table=part))
    return [*blocks, Block(listing=leaderboard_latex(analysis.leaderboard, data.summary), folded="As LaTeX")]


def _chance(analysis: Analysis) -> list[Block] | str:
    if analysis.overall.empty:
        return "the run has no size-matched baseline; score it with --baselines all."
    blocks = [
        Block(
            "Each explanation is paired with random ones on the same instance that perturb as many words in each "
            "part. Above zero, the model relies on the explanation more than on chance. These scores are always raw."
        ),
        Block(table=tables.estimates_table(analysis.overall, RAW_COLUMNS, signed=True)),
    ]
    further = _further_scores(analysis.overall)
    if further:
        blocks.append(
            Block(table=tables.estimates_table(analysis.overall, further, signed=True), folded="Further scores")
        )
    if (analysis.differences.versus == MATCHED).any() and figures.fits_a_figure(analysis.differences):
        files = figures.differences_figure(analysis.differences)
        blocks.insert(1, Block("Paired differences from chance, by type", figure="differences", files=files))
    return blocks


def _synergy(data: ResultData, analysis: Analysis) -> list[Block] | str:
    if not data.has_synergy:
        return "these results have no synergy; `spanex evaluate` adds it, unless given --no-synergy."
    if analysis.synergy.empty:
        return "it needs interactions with a span in each of two texts, and other words to pair them with."
    return [
        Block(
            "Synergy is what two spans do to a class's log-probability together, beyond what each does by itself. It "
            "is zero for a model that only adds up their effects. Each pair's controls keep one span and change its "
            "partner. Antonyms are judged on contradiction, synonyms and hypernym_p2_p1 on entailment, hypernym_p1_p2 "
            "on neutral, and other pairs on the class that is explained."
        ),
        Block(table=tables.estimates_table(analysis.synergy, SYNERGY_SCORES, signed=True)),
    ]


def _types(analysis: Analysis) -> list[Block] | str:
    if analysis.types.empty:
        return "it needs annotations, and interactions with a score or an explainer count as an explainer's."
    blocks = [Block("The paper's Figure 2: means over instances, then over annotators and models, with 95% intervals.")]
    fits = figures.fits_a_figure(analysis.types)
    if not fits:
        blocks.append(Block("There are too many labels or types to draw; the tables hold them all."))
    for scale in SCALES:
        scores = scores_on(scale)
        drawn = [score for score in scores if fits and (analysis.types.score == score).any()]
        for score in drawn:
            files, title = figures.types_figure(analysis.types, score), score_title(score)
            folded = "" if score == scores[0] else title
            blocks.append(Block(f"{title}, by type", figure=f"types-{score}", files=files, scale=scale, folded=folded))
        blocks.append(Block(table=tables.estimates_table(analysis.types, scores), scale=scale, folded="The numbers"))
        if not analysis.differences.empty:
            table = tables.estimates_table(analysis.differences, scores, signed=True)
            blocks.append(Block(table=table, scale=scale, folded="Paired differences from each baseline"))
    return blocks


def _ranking(analysis: Analysis) -> list[Block] | str:
    if all(analysis.ranking(scale).empty for scale in SCALES):
        return _NO_RELEVANT if analysis.models.empty else "no label has two or more types to rank."
    blocks = [
        Block(
            "The paper's Table 5. Relevant types are antonym for contradiction, synonym and hypernym_p2_p1 for "
            "entailment, and hypernym_p1_p2 and dangler_sys_p2 for neutral. A tie takes the worse rank."
        )
    ]
    for scale in SCALES:
        ranked = analysis.ranking(scale)
        if not ranked.empty:
            blocks += [
                Block(tables.ranking_sentence(analysis.ranking_shares(scale)), scale=scale),
                Block(table=tables.ranking_table(ranked, scores_on(scale)), scale=scale),
                Block(listing=ranking_latex(analysis, scale), scale=scale, folded="As LaTeX"),
            ]
    return blocks


def _models(data: ResultData, analysis: Analysis) -> list[Block] | str:
    blocks = [Block(table=tables.models_table(data.summary)), *_normalised(data), *_model_contrasts(analysis)]
    if len(data.summary["models"]) == 1:
        return [*blocks, Block("The paper's Figure 3 is left out: it compares two or more models.")]
    if analysis.models.empty:
        return [*blocks, Block(f"The paper's Figure 3 is left out: {_NO_RELEVANT}")]
    intro = Block("The paper's Figure 3: the relevant types, model by model.")
    return [*blocks, intro, *_relevant_blocks("models", analysis.models, analysis.models.model)]


def _normalised(data: ResultData) -> list[Block]:
    if data.summary["bounds"] is None:
        return []
    return [
        Block(
            "Normalised scores run from 0, the lowest that any order of the words reaches at the same sizes, to 1, the "
            "highest. Unlike raw scores, they do not depend on how far a model can be moved at all."
        ),
        Block(table=tables.normalised_table(data.explanation_rows)),
    ]


def _model_contrasts(analysis: Analysis) -> list[Block]:
    contrasts = analysis.model_contrasts
    contrasts = contrasts[contrasts.model < contrasts.versus]
    if contrasts.empty:
        return []
    first = [score for score in (LEAD, "synergy", *NORMALISED_COLUMNS) if (contrasts.score == score).any()]
    rest = [*RAW_COLUMNS, *(score for score in _further_scores(contrasts) if score not in first)]
    blocks = [Block("Each model less the other, on the explanations that both scored.")]
    if first:
        blocks.append(Block(table=tables.estimates_table(contrasts, first, signed=True)))
    return [
        *blocks,
        Block(table=tables.estimates_table(contrasts, rest, signed=True), folded="Raw scores" if first else ""),
    ]


def _further_scores(table: pd.DataFrame) -> list[str]:
    return [score for score in (*FURTHER_COLUMNS, *NORMALISED_COLUMNS) if (table.score == score).any()]


def _agreement(data: ResultData, analysis: Analysis) -> list[Block] | str:
    if analysis.models.empty:
        return _NO_RELEVANT
    rows = data.explanation_rows
    if rows[is_peoples(rows)].annotator.nunique() < 2:
        return "it needs two or more annotators."
    if analysis.agreement.empty:
        return "no instance has relevant interactions and two annotators, or `score` ran without baselines."
    intro = Block("The paper's Figure 4: relevant interactions by how many annotators marked them, by relaxed match.")
    series = analysis.agreement.annotators.map(lambda count: f"marked by {count}")
    return [intro, *_relevant_blocks("agreement", analysis.agreement, series)]


def _explainers(data: ResultData, analysis: Analysis) -> list[Block] | str:
    if analysis.comparison.empty:
        return _NO_RANKINGS
    blocks = [
        Block(
            "Raw scores at common sizes. “Same k” and “same words” cut each ranking to the size of an annotator's "
            "relevant interactions on that instance. “Short” is how often a ranking ends before that size; missing "
            "words are then drawn at random. These numbers compare explainers with each other. For whether a model "
            "relies on some spans at all, cite their verdict."
        )
    ]
    tabulated = headline_cuts(analysis.comparison).by_pairs.of(analysis.comparison)
    absent = sorted(data.summary["explainers"].keys() - {ANNOTATION, *tabulated.explainer})
    if absent:
        blocks.append(
            Block(f"Not in the table, being unranked or scored without the annotations: {', '.join(absent)}.")
        )
    for number, model in enumerate(dict.fromkeys(analysis.comparison.model), 1):
        files = figures.curves_figure(analysis.comparison, model)
        blocks.append(Block(table=tables.comparison_table(analysis.comparison, analysis.contrasts, model)))
        blocks.append(Block(f"Perturbation curves for {model}", figure=f"curves-{number}", files=files))
    contrasts = analysis.contrasts[
        (analysis.contrasts.explainer != ANNOTATION) | (analysis.contrasts.versus != MATCHED)
    ]
    contrasts = contrasts.assign(at=contrasts["at"].astype(str).replace(str(NO_SIZE), ""))
    sentences = Table("", ["Comprehensiveness"], [[sentence.text] for sentence in analysis._between_explainers])
    if sentences.rows:
        blocks.append(Block(table=sentences, folded="Every two explainers, in sentences"))
    return [
        *blocks,
        Block(table=tables.estimates_table(contrasts, RAW_COLUMNS, signed=True), folded="Every paired difference"),
    ]


def _plausibility(analysis: Analysis) -> list[Block] | str:
    if analysis.plausibility.empty:
        return "it needs both annotations and an explainer's output."
    headline = ["word_f1", "iou_f1", ERASER_IOU_F1, "exact_f1", "relaxed_f1"]
    if (analysis.plausibility.score == TYPE_ACCURACY).any():
        headline.append(TYPE_ACCURACY)
    blocks = [
        Block("How closely each explainer's top pairs, as many as the annotator marked, match the annotated ones."),
        Block(table=tables.estimates_table(analysis.plausibility, headline)),
    ]
    if not analysis.recall.empty:
        rest = [measure for measure in MEASURES if measure not in (*headline, TYPE_ACCURACY)]
        blocks.append(
            Block(table=tables.estimates_table(analysis.plausibility, rest), folded="Precision and recall of pairs")
        )
        blocks.append(Block(table=tables.estimates_table(analysis.recall, RECALLS), folded="Recall by type and level"))
    return blocks


def _relevant_blocks(name: str, table: pd.DataFrame, series: pd.Series) -> list[Block]:
    blocks = []
    for scale in SCALES:
        scores = scores_on(scale)
        if table.score.isin(scores).any() and figures.fits_a_figure(table):
            files = figures.relevant_figure(table, series, scores)
            blocks.append(
                Block(f"Relevant types by {name}, {scale}", figure=f"{name}-{scale}", files=files, scale=scale)
            )
        blocks.append(Block(table=tables.estimates_table(table, scores), scale=scale, folded="The numbers"))
    return blocks
