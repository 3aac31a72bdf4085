"""The leaderboard, and the closer comparisons of explainers."""

from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.claims import EXPLAINERS
from spanex_metric.analysis.eraser import ERASER_IOU_F1
from spanex_metric.analysis.plausibility import MEASURES, RECALLS, TYPE_ACCURACY
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.scores import RAW_COLUMNS
from spanex_metric.report import figures, tables
from spanex_metric.report.blocks import Block, Bullets, Fold, Picture, Section, Text
from spanex_metric.report.leaderboard import leaderboards, without_a_leaderboard
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.results.file_names import model_stems
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import NO_SIZE


def explainers(data: ResultData, analysis: Analysis, names: PlainNames) -> Section:
    board, gaps = analysis.leaderboard, []
    blocks: list[Block] = [*leaderboards(board, data.summary), *map(Text, without_a_leaderboard(board, data.summary))]
    if analysis.comparison.empty:
        gaps.append("a leaderboard needs ranked explanations of the same instances, such as --explain makes.")
    else:
        intro = "Every explanation is cut to one size, so these numbers compare explainers with each other."
        blocks.insert(0, Text(f"{intro} For whether a model relies on some spans at all, cite their verdict."))
        blocks += _comparisons(data, analysis, names)
    if analysis.plausibility.empty:
        gaps.append("plausibility needs both annotations and an explainer's output.")
    else:
        blocks.append(Fold("plausibility", "Plausibility: do they find what people marked?", _plausibility(analysis)))
    return Section("explainers", "Explainers", blocks, gaps)


def _comparisons(data: ResultData, analysis: Analysis, names: PlainNames) -> list[Block]:
    means, contrasts = analysis.comparison, analysis.contrasts
    curves: list[Block] = []
    sizes: list[Block] = []
    for model, stem in model_stems(data.models).items():
        if (means.model == model).any():
            caption = f"Raw scores of {model}, as explanations grow. Dashed lines are chance."
            curves.append(Picture(f"curves-{stem}", caption, figures.curves_figure(means, model, names(model))))
            sizes.append(tables.comparison(f"comparison-{stem}", means, contrasts, model))

    shown = contrasts[(contrasts.explainer != ANNOTATION) | (contrasts.versus != MATCHED)]
    shown = shown.assign(at=shown["at"].astype(str).replace(str(NO_SIZE), ""))
    title = "Raw scores of each source less those of another (versus), at each size (view, at)."
    every_difference = tables.estimates("contrasts", title, shown, RAW_COLUMNS, signed=True)
    return [
        Fold("curves", "Perturbation curves", curves),
        Fold("sizes", "At the same number of pairs, and of words", [*sizes, Bullets(analysis._said_on(EXPLAINERS))]),
        Fold("contrasts", "Every paired difference", [every_difference]),
    ]


def _plausibility(analysis: Analysis) -> list[Block]:
    found, headline = analysis.plausibility, ["word_f1", "iou_f1", ERASER_IOU_F1, "exact_f1", "relaxed_f1"]
    if (found.score == TYPE_ACCURACY).any():
        headline.append(TYPE_ACCURACY)
    title = "How well each explainer's top pairs, as many as the annotator marked, match the annotated ones (0 to 1)."
    blocks: list[Block] = [tables.estimates("plausibility", title, found, headline)]
    if not analysis.recall.empty:
        rest = [measure for measure in MEASURES if measure not in (*headline, TYPE_ACCURACY)]
        blocks += [
            tables.estimates("precision", "Precision and recall of pairs, from 0 to 1.", found, rest),
            tables.estimates("recall", "The share of annotated pairs that are found.", analysis.recall, RECALLS),
        ]
    return blocks
