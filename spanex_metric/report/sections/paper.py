"""The paper's analyses, each on both scales."""

from collections.abc import Callable

import pandas as pd

from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.claims import MODELS
from spanex_metric.analysis.pairing import LEAD
from spanex_metric.core.bounds import NORMALISED_COLUMNS
from spanex_metric.core.scores import FURTHER_COLUMNS, RAW_COLUMNS, SCALES
from spanex_metric.report import figures, tables
from spanex_metric.report.blocks import Block, Bullets, Fold, Numbers, OnScale, Picture, Section, Switch, Text
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.report.tables import SCALE_NAMES
from spanex_metric.report.wording import score_title
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import is_peoples

_NO_RELEVANT = "needs SpanEx's interaction types and NLI or FEVER gold labels, to know which types are relevant."


def types(data: ResultData, analysis: Analysis) -> Section:
    anchor, title = "types", "Types"
    if analysis.types.empty:
        gap = "it needs annotations, and interactions with a score or an explainer count as an explainer's."
        return Section(anchor, title, gaps=[gap])

    def pictures(scores: tuple[str, ...]) -> list[Block]:
        return [
            Picture(f"types-{score}", f"{score_title(score)}, by type.", figures.types_figure(analysis.types, score))
            for score in scores
        ]

    def differences(scale: str) -> list[Block]:
        title = f"{SCALE_NAMES[scale]} less those of each baseline (versus)."
        return [tables.estimates(f"differences-{scale}", title, analysis.differences, SCALES[scale], signed=True)]

    gap = _why_no_agreement(data, analysis)
    blocks: list[Block] = [
        Text("The paper's Figure 2: the annotations' scores by type, averaged over instances, annotators and models."),
        Switch(),
        *_on_both(lambda scale: pictures(SCALES[scale][:1])),
        Fold("types-others", "The other scores", _on_both(lambda scale: pictures(SCALES[scale][1:]))),
        Fold("types-numbers", "The numbers", _on_both(lambda scale: [types_table(analysis, scale)])),
    ]
    if not analysis.differences.empty:
        blocks.append(Fold("types-differences", "Differences from each baseline", _on_both(differences)))
    if not gap:
        series = analysis.agreement.annotators.map(lambda count: f"marked by {count}")
        by_agreement = _relevant("agreement", "by how many annotators marked them", analysis.agreement, series)
        blocks.append(Fold("agreement", "The paper's Figure 4: where annotators agree", by_agreement))
    return Section(anchor, title, blocks, [f"the paper's Figure 4 {gap}"] if gap else [])


def types_table(analysis: Analysis, scale: str) -> Numbers:
    title = f"{SCALE_NAMES[scale]} of the annotations by type, beside the baselines."
    return tables.estimates(f"types-{scale}", title, analysis.types, SCALES[scale])


def ranking(analysis: Analysis) -> Section:
    anchor, title = "ranking", "Ranking"
    if all(analysis.ranking(scale).empty for scale in SCALES):
        gap = f"it {_NO_RELEVANT}" if analysis.models.empty else "no label has two or more types to rank."
        return Section(anchor, title, gaps=[gap])
    intro = Text("The paper's Table 5: do the types that justify a label score highest? A tie takes the worse rank.")
    return Section(anchor, title, [intro, Switch(), *_on_both(lambda scale: [ranking_table(analysis, scale)])])


def ranking_table(analysis: Analysis, scale: str) -> Numbers:
    return tables.ranking(analysis.ranking(scale), analysis.ranking_shares(scale), scale)


def models(data: ResultData, analysis: Analysis, names: PlainNames) -> Section:
    blocks: list[Block] = [tables.accuracy(data.summary)]
    if data.summary["bounds"] is not None:
        blocks.append(tables.normalised(data.explanation_rows))
    if len(data.models) == 1:
        return Section("models", "Models", blocks, ["the paper's Figure 3 compares two or more models."])
    blocks.append(Fold("model-contrasts", "Each model against each other", _contrasts(analysis)))
    if analysis.models.empty:
        return Section("models", "Models", blocks, [f"the paper's Figure 3 {_NO_RELEVANT}"])
    by_model = _relevant("models", "model by model", analysis.models, analysis.models.model.map(names))
    blocks.append(Fold("models-by-type", "The paper's Figure 3: each model by type", [Switch(), *by_model]))
    return Section("models", "Models", blocks)


def _contrasts(analysis: Analysis) -> list[Block]:
    contrasts = analysis.model_contrasts
    contrasts = contrasts[contrasts.model < contrasts.versus]
    present = set(contrasts.score)
    leads = [score for score in (LEAD, "synergy", *NORMALISED_COLUMNS) if score in present]
    scores = [score for score in (*RAW_COLUMNS, *FURTHER_COLUMNS) if score in present]
    less = "of a model less those of another (versus), on the explanations that both scored."
    return [
        tables.estimates("model-effects", f"The verdicts' effects {less}", contrasts, leads, signed=True),
        tables.estimates("model-scores", f"Raw scores {less}", contrasts, scores, signed=True),
        Bullets(analysis._said_on(MODELS)),
    ]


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
            Picture(f"{name}-{scale}", title, figures.relevant_figure(table, series, SCALES[scale])),
            tables.estimates(f"{name}-{scale}", title, table, SCALES[scale]),
        ]

    return _on_both(blocks)


def _on_both(blocks_on: Callable[[str], list[Block]]) -> list[Block]:
    return [OnScale(scale, blocks_on(scale)) for scale in SCALES]
