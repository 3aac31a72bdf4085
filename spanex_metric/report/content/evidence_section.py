"""What the two verdicts rest on, and the leaderboard."""

from spanex_metric.analysis.claims import RELIES, TOGETHER
from spanex_metric.core.chance import MATCHED
from spanex_metric.report.blocks import Block, Fold, Numbers, Picture, Section, Text
from spanex_metric.report.content import plots, tables
from spanex_metric.report.content.explainer_tables import leaderboards, without_a_leaderboard
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.content.terms import names_in
from spanex_metric.report.content.verdict_tables import by_type, with_reasons
from spanex_metric.results.pairs import SYNERGY_SCORES


def against_chance(subject: Subject) -> Section:
    anchor, title, analysis = "chance", "Against chance", subject.analysis
    if analysis.overall.empty:
        return Section(anchor, title, gaps=["it needs the baseline of like words, which --baselines all adds."])
    pooled = ", on average over the models" if analysis.overall.model.nunique() > 1 else ""
    caption = f"Each type of annotation against chance{pooled}. Right of zero, the model relies on it more."
    blocks: list[Block] = [
        Text(f"Each explanation is set against {subject.data.controls} on the same instance, as many in each text."),
        with_reasons(subject, RELIES),
        by_type(subject, RELIES),
        Picture("differences", caption, plots.differences_figure(analysis.differences)),
    ]
    return Section(anchor, title, blocks, terms=["largest drop", "annotation", *names_in(analysis.differences)])


def used_together(subject: Subject) -> Section:
    anchor, title = "synergy", "Used together"
    if not subject.data.has_synergy:
        return Section(anchor, title, gaps=["these results have no synergy, which `spanex evaluate` adds by default."])
    if subject.analysis.synergy.empty:
        gap = "it needs interactions with a span in each of two texts, and other words to pair them with."
        return Section(anchor, title, gaps=[gap])
    blocks: list[Block] = [
        Text(
            "A model that only adds up the effects of two spans has no synergy, however much each matters. Antonyms "
            "are judged on contradiction, synonyms and hypernym_p2_p1 on entailment, hypernym_p1_p2 on neutral, and "
            "other pairs on the class that reliance is judged on."
        ),
        with_reasons(subject, TOGETHER),
        by_type(subject, TOGETHER),
        Fold("synergy-numbers", "Synergy by type", [synergy_table(subject)]),
    ]
    return Section(anchor, title, blocks, terms=["synergy", "controls", *names_in(subject.analysis.synergy)])


def synergy_table(subject: Subject) -> Numbers:
    title = "Synergy in logits, of the pairs and of their controls."
    return tables.estimates("synergy", title, subject.analysis.synergy, SYNERGY_SCORES, signed=True)


def explainers(subject: Subject) -> Section:
    anchor, title = "explainers", "Explainers"
    blocks: list[Block] = [*leaderboards(subject), *map(Text, without_a_leaderboard(subject))]
    if subject.analysis.leaderboard.empty:
        gap = "a leaderboard needs ranked explanations of the same instances, such as --explain makes."
        return Section(anchor, title, blocks, [gap])
    intro = Text(
        "Every explanation is cut to one size, so these numbers compare explainers with each other. For whether a "
        "model relies on some spans at all, cite their verdict."
    )
    terms = ["comprehensiveness", "sufficiency", "annotation", MATCHED, "word F1", "passes"]
    return Section(anchor, title, [intro, *blocks], terms=terms)
