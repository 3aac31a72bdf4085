"""`spanex evaluate`, `explain` and `report`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import spanex_metric
from spanex_cli._output import say
from spanex_cli._reading import DATA_HELP, READING, ReadOption, reads_data
from spanex_common.arguments import Json
from spanex_common.exits import is_main_process
from spanex_common.messages import counted, shown
from spanex_metric.choices import (
    DEFAULT_BUDGET,
    DEFAULT_DRAWS,
    EXPLAINERS,
    Baselines,
    Fixed,
    Long,
    Method,
    Operator,
    Precision,
    Protocol,
    Scale,
    Unit,
)

# The groups of options in --help, after the common ones.
_model = partial(Option, rich_help_panel="The model")
_explainers = partial(Option, rich_help_panel="Explainers")
_measuring = partial(Option, rich_help_panel="What is measured")
_running = partial(Option, rich_help_panel="Speed and output")
_filters = partial(Option, rich_help_panel="Filters")

SplitOption = Annotated[
    str | None, Option(help="train, test or all. Default: test, where the data has splits.", rich_help_panel=READING)
]
LimitOption = Annotated[int | None, Option(min=1, metavar="N", help="Take only the first N instances.")]
PrecisionOption = Annotated[Precision, _running(help="Reduced precision is faster where the hardware has it.")]
PromptOption = Annotated[
    str | None, _model(help="For language models: nli, fever, or a file with template and answers.")
]
MaskOption = Annotated[str | None, _model(help="The token, or string, that masks a word. Default: the mask token.")]
SeedOption = Annotated[int, _measuring(help="Seeds every random draw.")]
BudgetOption = Annotated[int, _explainers(help="The most forward passes that a method spends on an instance.")]
TargetOption = Annotated[str | None, _measuring(help="The class to explain: predicted, gold, or a class's name.")]
LongOption = Annotated[Long, _measuring(help="What is done with a first text that does not fit the model.")]
FixedOption = Annotated[Fixed | None, _measuring(help="The text that is never perturbed. Default: each row decides.")]
UnitOption = Annotated[Unit, _measuring(help="What is perturbed, counted and ranked.")]
VerboseOption = Annotated[bool, Option("--verbose", help="Also print every group's means, findings and counts.")]

_TASK_HELP = "Take one task, such as snli, or all. Default: a checkpoint that is known to be for one gets that."
_EXPLAIN_HELP = f"Explain each model with this method, and compare. Repeat it. One of {', '.join(EXPLAINERS)}."
_METHOD_HELP = f"One of {', '.join(EXPLAINERS)}. occlusion, synergy and attention rank span pairs; the others words."


@reads_data
def evaluate(
    model: Annotated[
        list[str],
        Option(
            metavar="NAME",
            help="A Hub id (or ID@REVISION), a folder, a server's URL, FILE.py:FUNCTION or paper:snli. Repeat it.",
        ),
    ],
    data: Annotated[list[str], Option(metavar="SOURCE", help=DATA_HELP)],
    out: Annotated[Path, Option(help="The folder for scores, summary and report.")] = Path("results"),
    limit: LimitOption = None,
    verbose: VerboseOption = False,
    explain: Annotated[list[str] | None, _explainers(metavar="METHOD", help=_EXPLAIN_HELP)] = None,
    explanations: Annotated[
        list[Path] | None, _explainers(help="An explainer's file, to compare. Repeat it for more.")
    ] = None,
    budget: BudgetOption = DEFAULT_BUDGET,
    labels: Annotated[
        list[str] | None, _model(help="Class names in the model's order: a,b,c or, among several models, MODEL=a,b,c.")
    ] = None,
    prompt: PromptOption = None,
    mask_with: MaskOption = None,
    split: SplitOption = None,
    task: Annotated[str | None, Option(help=_TASK_HELP, rich_help_panel=READING)] = None,
    cross_check: Annotated[
        bool, _measuring("--cross-check", help="Both mask and delete words; a verdict must hold under both.")
    ] = False,
    operator: Annotated[
        Operator | None, _measuring(help="How words are taken out. Default: mask, if every model has a mask token.")
    ] = None,
    target: TargetOption = None,
    synergy: Annotated[bool, _measuring(help="Test whether each pair's spans are used together.")] = True,
    bounds: Annotated[str | None, _measuring(help="Add normalised AOPC: a beam's width, such as 5, or exact.")] = None,
    k: Annotated[
        str | None, _measuring(help="Points of a ranked curve, as 1,3,5; eraser for ERASER's bins; or all.")
    ] = None,
    draws: Annotated[int, _measuring(help="Random explanations that chance is the mean of.")] = DEFAULT_DRAWS,
    baselines: Annotated[Baselines, _measuring(help="paper leaves out chance.")] = "all",
    protocol: Annotated[Protocol, _measuring(help="authors follows the evaluator that the paper released.")] = "text",
    long: LongOption = "windows",
    fixed: FixedOption = None,
    unit: UnitOption = "word",
    seed: SeedOption = 0,
    precision: PrecisionOption = "fp32",
    batch_tokens: Annotated[
        int | None, _running(min=1, metavar="N", help="Tokens in a batch. Default: by device.")
    ] = None,
    report: Annotated[bool, _running(help="Write report.html and its figures.")] = True,
    **reading: ReadOption,
) -> None:
    """Score models on span explanations, and write a report. The same command resumes an interrupted run."""
    options = _passed_on(locals(), "model", "data", "verbose")
    if len(data) > 1:
        raise ValueError("--data is given more than once. Give explainers' files with --explanations.")
    options["labels"] = _labels_by_model(labels or [], model)
    result = spanex_metric.evaluate(model, data[0], **options)
    if is_main_process():
        _print_result(result, out, report=report, verbose=verbose)


@reads_data
def explain(
    model: Annotated[str, Option(help="A Hub id, a folder, a server's URL, or FILE.py:FUNCTION.")],
    data: Annotated[str, Option(help=DATA_HELP)],
    out: Annotated[Path, Option(help="The JSON Lines file to write.")],
    method: Annotated[Method, Option(metavar="NAME", help=_METHOD_HELP)] = "occlusion",
    limit: LimitOption = None,
    name: Annotated[str | None, _explainers(help="The explainer's name in results. Default: the method's.")] = None,
    top_k: Annotated[
        int | None,
        _explainers(min=1, metavar="N", help="How many to keep for each instance. Default: 10 pairs, or all words."),
    ] = None,
    budget: BudgetOption = DEFAULT_BUDGET,
    layer: Annotated[int, _explainers(help="attention: the layer, from 0; -1 is the last.")] = -1,
    head: Annotated[int | None, _explainers(help="attention: the head, from 0. Default: the mean over all.")] = None,
    labels: Annotated[str | None, _model(help="Class names in its order, as a,b,c, for synergy or --target.")] = None,
    prompt: PromptOption = None,
    mask_with: MaskOption = None,
    split: SplitOption = None,
    operator: Annotated[
        Operator | None, _measuring(help="Default: delete for synergy; else mask, if the model has one.")
    ] = None,
    target: TargetOption = "predicted",
    long: LongOption = "windows",
    fixed: FixedOption = None,
    unit: UnitOption = "word",
    seed: SeedOption = 0,
    precision: PrecisionOption = "fp32",
    **reading: ReadOption,
) -> None:
    """Rank the span pairs, or the words, that a model uses. The same command resumes an interrupted run."""
    rows = spanex_metric.explain(model, data, **_passed_on(locals(), "model", "data"))
    count = sum(len(row["interactions"]) for row in rows)
    found = counted(count, "pair" if EXPLAINERS[method].finds_pairs else "span")
    if is_main_process():
        say(f"Wrote {found} for {counted(len(rows), 'instance')} to {out}")


def report(
    folders: Annotated[list[Path], Argument(help="One or more folders that `spanex evaluate` wrote.")],
    out: Annotated[
        Path | None, Option(help="Where to write. Default: the folder itself, if there is one only.")
    ] = None,
    scale: Annotated[Scale, Option(help="The scores that the page opens with, and its LaTeX files hold.")] = "per-word",
    correct: Annotated[
        bool | None, _filters("--correct/--wrong", help="Keep only each model's correct, or wrong, predictions.")
    ] = None,
    label: Annotated[list[str] | None, _filters(help="Keep only this gold label. Repeat it for more.")] = None,
    task: Annotated[list[str] | None, _filters(help="Keep only this task. Repeat it for more.")] = None,
    verbose: VerboseOption = False,
) -> None:
    """Rebuild the report from saved results, pool several runs, or filter them. No model is needed."""
    is_filtered = correct is not None or label or task
    if (len(folders) > 1 or is_filtered) and (out is None or out.resolve() in [folder.resolve() for folder in folders]):
        what = "Filtered results" if is_filtered else "Pooled runs"
        raise ValueError(f"{what} need a folder of their own. Give --out a new one.")
    result = spanex_metric.load_results(*folders).where(correct=correct, label=label or None, task=task or None)
    result.save(out or folders[0], scale=scale)
    _print_result(result, out or folders[0], report=True, verbose=verbose)


def _passed_on(arguments: Json, *own: str) -> Json:
    """A command's options have the names of its function's arguments. Those that are not given keep its defaults."""
    given = arguments | arguments["reading"]
    return {name: value for name, value in given.items() if name not in (*own, "reading") and value is not None}


def _labels_by_model(options: list[str], models: list[str]) -> dict[str, str]:
    """Each is MODEL=a,b,c; or all are a,b,c, one for each --model in turn."""
    if all("=" in option for option in options):
        return dict(option.rsplit("=", 1) for option in options)
    if len(options) != len(models) or any("=" in option for option in options):
        raise ValueError(f"It is unclear which model --labels {shown(options[0])} is for. Write --labels MODEL=a,b,c.")
    return dict(zip(models, options, strict=True))


def _print_result(result: "spanex_metric.Result", out: Path, *, report: bool, verbose: bool) -> None:
    from spanex_metric.result import result_lines  # Imports pandas, which `--help` does without.

    say(*result_lines(result, out, report=report, verbose=verbose))
