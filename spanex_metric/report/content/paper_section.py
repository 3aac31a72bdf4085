"""The paper's analyses, each on both scales."""

from collections.abc import Callable

import pandas as pd

from spanex_metric.analysis.analysis import Analysis
from spanex_metric.core.scores import SCALES
from spanex_metric.report.blocks import Block, Fold, Numbers, OnScale, Picture, Section, Switch, Text
from spanex_metric.report.content import plots, tables
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.content.tables import SCALE_NAMES
from spanex_metric.report.content.terms import SCORE_TERMS, names_in
from spanex_metric.report.wording import score_title
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import is_peoples

_NO_RELEVANT = "needs SpanEx's interaction types and NLI or FEVER gold labels, to know which types are relevant."


def types(subject: Subject) -> Section:
    anchor, title, analysis = "types", "Types", subject.analysis
    if analysis.types.empty:
        gap = "it needs annotations, and interactions with a score or an explainer count as an explainer's."
        return Section(anchor, title, gaps=[gap])

    def pictures(scores: tuple[str, ...]) -> list[Block]:
        return [
            Picture(f"types-{score}", f"{score_title(score)}, by type.", plots.types_figure(analysis.types, score))
            for score in scores
        ]

    gap = _why_no_agreement(subject.data, analysis)
    blocks: list[Block] = [
        Text("The paper's Figure 2: the annotations' scores by type, averaged over instances, annotators and models."),
        Switch(),
        *_on_both(lambda scale: pictures(SCALES[scale][:1])),
        Fold("types-others", "The other scores", _on_both(lambda scale: pictures(SCALES[scale][1:]))),
        Fold("types-numbers", "The numbers", _on_both(lambda scale: [types_table(analysis, scale)])),
    ]
    if not gap:
        series = analysis.agreement.annotators.map(lambda count: f"marked by {count}")
        by_agreement = _relevant("agreement", "by how many annotators marked them", analysis.agreement, series)
        blocks.append(Fold("agreement", "The paper's Figure 4: where annotators agree", by_agreement))
    terms = [*SCORE_TERMS, *names_in(analysis.types)]
    return Section(anchor, title, blocks, [f"the paper's Figure 4 {gap}"] if gap else [], terms)


def types_table(analysis: Analysis, scale: str) -> Numbers:
    title = f"{SCALE_NAMES[scale]} of the annotations by type, beside the baselines."
    return tables.estimates(f"types-{scale}", title, analysis.types, SCALES[scale])


def ranking(analysis: Analysis) -> Section:
    anchor, title = "ranking", "Ranking"
    if all(analysis.ranking(scale).empty for scale in SCALES):
        gap = f"it {_NO_RELEVANT}" if analysis.models.empty else "no label has two or more types to rank."
        return Section(anchor, title, gaps=[gap])
    intro = Text("The paper's Table 5: do the types that justify a label score highest? A tie takes the worse rank.")
    blocks = [intro, Switch(), *_on_both(lambda scale: [ranking_table(analysis, scale)])]
    return Section(anchor, title, blocks, terms=[*SCORE_TERMS, "level", "relevant"])


def ranking_table(analysis: Analysis, scale: str) -> Numbers:
    return tables.ranking(analysis.ranking(scale), analysis.ranking_shares(scale), scale)


def models(subject: Subject) -> Section:
    anchor, title, table = "models", "Models", subject.analysis.models
    blocks: list[Block] = [tables.accuracy(subject.data)]
    if subject.data.settings.bounds:
        blocks.append(tables.normalised(subject.data.explanation_rows))
    if len(subject.data.models) == 1:
        return Section(anchor, title, blocks, ["the paper's Figure 3 compares two or more models."])
    if table.empty:
        return Section(anchor, title, blocks, [f"the paper's Figure 3 {_NO_RELEVANT}"])
    by_model = _relevant("models", "model by model", table, table.model.map(subject.names))
    blocks.append(Fold("models-by-type", "The paper's Figure 3: each model by type", [Switch(), *by_model]))
    return Section(anchor, title, blocks, terms=[*SCORE_TERMS, *names_in(table)])


def _why_no_agreement(data: ResultData, analysis: Analysis) -> str:
    if analysis.models.empty:
        return _NO_RELEVANT
    rows = data.explanation_rows
    if rows[is_peoples(rows)].annotator.nunique() < 2:
        return "needs two or more annotators."
    if analysis.agreement.empty:
        return "needs an instance with relevant interactions and two annotators, scored with baselines."
    return ""


def _relevant(name: str, how: str, table: pd.DataFrame, series: pd.Series) -> list[Block]:
    def blocks(scale: str) -> list[Block]:
        title = f"{SCALE_NAMES[scale]} of the relevant types, {how}."
        return [
            Picture(f"{name}-{scale}", title, plots.relevant_figure(table, series, SCALES[scale])),
            tables.estimates(f"{name}-{scale}", title, table, SCALES[scale]),
        ]

    return _on_both(blocks)


def _on_both(blocks_on: Callable[[str], list[Block]]) -> list[Block]:
    return [OnScale(scale, blocks_on(scale)) for scale in SCALES]
