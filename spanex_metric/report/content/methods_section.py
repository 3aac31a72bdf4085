"""What was done: a paragraph for a paper, the command, the settings, and what was left out."""

from collections.abc import Iterator, Sequence

from spanex_common.messages import counted, shown
from spanex_dataset.schema import PARTS
from spanex_metric.analysis.answers import MARGINS
from spanex_metric.analysis.claims import ERROR_RATE, RELIES, TOGETHER
from spanex_metric.analysis.stats.bootstrap import RESAMPLES
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.layout import WORD
from spanex_metric.core.operators import OPERATORS, other_operator
from spanex_metric.core.target import described
from spanex_metric.core.windows import RULES
from spanex_metric.report.blocks import Block, Bullets, Fold, Passage, Section, Text
from spanex_metric.report.content.caveats import routine_counts
from spanex_metric.report.content.command import beyond_the_command, commands
from spanex_metric.report.content.run_settings import curve_points, origins_table, settings_table
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.wording import listed
from spanex_metric.results import filtering
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.run import LIKE_WORDS


def methods(data: ResultData, paragraph: str, others: Sequence[Section]) -> Section:
    repeating: list[Block] = [Passage("Command", commands(data.runs), is_code=True)]
    repeating += map(Text, filter(None, [beyond_the_command(data.runs)]))
    settings = []
    for number, run in enumerate(data.runs, 1):
        title = f"Settings of run {number}." if len(data.runs) > 1 else "Settings."
        settings.append(settings_table(run, f"settings-{number}", title))
    gaps = [f"{section.title}: {gap}" for section in others for gap in section.gaps]
    blocks: list[Block] = [
        Passage("Methods paragraph", paragraph),
        origins_table(data),
        Bullets(routine_counts(data)),
        Fold("settings", "Settings and versions", settings),
        Fold("command", "The command that repeats this run", repeating),
        Fold("left-out", "What this run cannot show", [Bullets(gaps)]),
    ]
    return Section("methods", "Methods", blocks)


def methods_paragraph(subject: Subject) -> str:
    return subject.names(" ".join([*_scoring(subject.data), *_testing(subject)]))


def _scoring(data: ResultData) -> Iterator[str]:
    settings, run = data.settings, data.runs[0]
    only = filtering.described(run.where)
    yield (
        f"We evaluated {listed(list(data.models))} on {counted(len(data.instances), 'instance')} ({data.name}"
        f"{only and f'; only {only}'}) with spanex {run.versions['spanex']}, in {data.precision}."
    )
    action = OPERATORS[data.operator].action
    stand_in = f" with {shown(settings.mask_with)}" if settings.mask_with else ""
    source = "as in the evaluator released by" if settings.protocol == "authors" else "following"
    yield (
        f"Comprehensiveness is the drop in the probability of {described(settings.explained)} after {action} an "
        f"explanation's words{stand_in}, and sufficiency the drop after {action} all others, {source} Ray Choudhury "
        "et al. (2023)."
    )
    for rule in sorted(set(data.main_frame.window_rule.dropna())):
        yield f"A text that does not fit is cut into windows at sentence ends, and {RULES[rule]}."
    if data.counts["truncated_instances"]:
        yield "Inputs that do not fit are truncated."
    for part in sorted({each.fixed for each in data.instances.values() if each.fixed}.intersection(PARTS)):
        yield f"The {part} is never perturbed in {counted(data.counts['instances_with_a_fixed_part'], 'instance')}."
    if settings.unit != WORD:
        yield f"Whole {settings.unit}s are perturbed."
    explainers = sorted(set(data.explainers) - {ANNOTATION})
    if explainers:
        budget = f"; the budget for an instance was {run.budget:,} forward passes" if run.budget else ""
        yield f"Explainers' spans came from {listed(explainers)}{budget}."
    if data.explanation_rows.ranked.any():
        yield f"A ranking's scores are averaged over {curve_points(run.settings.k)}."


def _testing(subject: Subject) -> Iterator[str]:
    data, verdicts = subject.data, subject.analysis.verdicts
    questions = set(verdicts.question)
    if RELIES in questions:
        yield from _reliance(subject)
    if TOGETHER in questions:
        yield (
            "A pair's synergy is the effect of perturbing both spans on a class's centred log-probability, beyond the "
            "sum of their single effects; we compare it with zero, and with pairs that give one span another partner."
        )
    if verdicts.crossed.notna().any():
        yield "The model must also prefer each span's own partner when we swap in the words of another instance's pair."
    seeds = listed([str(seed) for seed in sorted({run.settings.seed for run in data.runs})])
    units = "premises" if data.counts["instances_with_an_earlier_premise"] else "instances"
    yield f"Intervals are 95% bootstrap intervals from {RESAMPLES:,} resamples of the {units} (seed {seeds})."
    if questions:
        margins = [f"{MARGINS[RELIES]} in reliance"] * (RELIES in questions)
        margins += [f"{MARGINS[TOGETHER]} in synergy"] * (TOGETHER in questions)
        yield (
            f"A verdict is yes if a paired t-test finds an effect above zero, at a family-wise error rate of "
            f"{ERROR_RATE:.0%} (Holm), that reaches {' or '.join(margins)}; it is no if an interval rules that out."
        )
    if data.settings.cross_check:
        yield f"Each verdict must also hold after {OPERATORS[other_operator(data.operator)].action} the words."


def _reliance(subject: Subject) -> Iterator[str]:
    data = subject.data
    draws = listed([f"{count:,}" for count in sorted({run.settings.draws for run in data.runs})])
    chance = "one random explanation" if draws == "1" else f"the mean of up to {draws} random explanations"
    if data.controls == LIKE_WORDS:
        yield (
            "Reliance is the largest drop after taking out both texts' spans or either's alone (for a ranking, its "
            f"comprehensiveness), less that of {chance} with like words: as many in each text, in runs as long, and "
            "with as many function words and punctuation marks."
        )
        if data.settings.target is None and ANNOTATION in data.explainers:
            yield "For annotations it follows the gold class, where there is one that the model names."
    else:
        yield f"Reliance is comprehensiveness less that of {chance} with as many words in each text."
    if subject.judgement.only_relevant:
        yield "Annotations count only if they justify the gold label."
