"""What the two verdicts rest on."""

from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.claims import BY_TYPE, TOGETHER
from spanex_metric.analysis.synergy_findings import SEARCHED
from spanex_metric.core.bounds import NORMALISED_COLUMNS
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.scores import FURTHER_COLUMNS, RAW_COLUMNS
from spanex_metric.report import figures, tables
from spanex_metric.report.blocks import Block, Bullets, Fold, Numbers, Picture, Section, Text
from spanex_metric.results.pairs import SYNERGY_SCORES
from spanex_metric.results.result_data import ResultData


def against_chance(analysis: Analysis, verdicts: Numbers) -> Section:
    anchor, title = "chance", "Against chance"
    if analysis.overall.empty:
        return Section(anchor, title, gaps=["it needs the size-matched baseline, which --baselines all adds."])
    overall, by_type = analysis.overall, analysis.differences[analysis.differences.versus == MATCHED]
    further = [score for score in (*FURTHER_COLUMNS, *NORMALISED_COLUMNS) if (overall.score == score).any()]
    pooled = ", on average over the models" if overall.model.nunique() > 1 else ""
    caption = f"Each type of annotation against chance{pooled}. Right of zero, the model relies on it more."
    scope = " Annotations count only if they justify the gold label." if analysis._judges_only_relevant else ""
    less_chance = f"scores less those of chance.{scope}"
    numbers = [
        tables.estimates("overall", f"Raw {less_chance}", overall, RAW_COLUMNS, signed=True),
        tables.estimates("overall-further", f"Further {less_chance}", overall, further, signed=True),
        tables.estimates("by-type", f"Raw scores less those of chance{pooled}.", by_type, RAW_COLUMNS, signed=True),
    ]
    blocks: list[Block] = [
        Text("Each explanation is set against random spans on the same instance, with as many words in each text."),
        verdicts,
        Picture("differences", caption, figures.differences_figure(analysis.differences)),
        Fold("chance-findings", "Findings by type", [Bullets(analysis._said_on(BY_TYPE))]),
        Fold("chance-numbers", "All scores against chance", numbers),
    ]
    return Section(anchor, title, blocks)


def used_together(data: ResultData, analysis: Analysis, verdicts: Numbers) -> Section:
    anchor, title = "synergy", "Used together"
    if not data.has_synergy:
        return Section(anchor, title, gaps=["these results have no synergy, which `spanex evaluate` adds by default."])
    if analysis.synergy.empty:
        gap = "it needs interactions with a span in each of two texts, and other words to pair them with."
        return Section(anchor, title, gaps=[gap])
    sentences = analysis._said_on(TOGETHER)
    blocks: list[Block] = [
        Text(
            "A model that only adds up the effects of two spans has no synergy, however much each matters. Antonyms "
            "are judged on contradiction, synonyms and hypernym_p2_p1 on entailment, hypernym_p1_p2 on neutral, and "
            "other pairs on the class that is explained."
        ),
        verdicts,
        *([Text(SEARCHED)] if SEARCHED in sentences else []),
        Fold("synergy-numbers", "Synergy by type", [synergy_table(analysis)]),
        Fold("synergy-findings", "Findings by type", [Bullets([each for each in sentences if each != SEARCHED])]),
    ]
    return Section(anchor, title, blocks)


def synergy_table(analysis: Analysis) -> Numbers:
    title = "Synergy in logits, of the pairs and of their controls."
    return tables.estimates("synergy", title, analysis.synergy, SYNERGY_SCORES, signed=True)
