"""`spanex evaluate`, `explain` and `report`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import spanex_metric
from spanex_cli._output import say, show, without_empty_columns
from spanex_common.exits import is_main_process
from spanex_common.messages import counted, shown
from spanex_common.tables import Table
from spanex_dataset.schema import scheme_order
from spanex_metric.choices import (
    DEFAULT_BUDGET,
    SCORE_COLUMNS,
    Baselines,
    Method,
    Operator,
    Precision,
    Protocol,
    Scale,
)

_DATA_HELP = "sample (model-labelled, not SpanEx), snli, fever, a file, or a folder."
_SHORT_SCORES = ("comp ↑", "suff ↓", "pha ↑", "comp/w", "suff/w", "pha/w")

SplitOption = Annotated[str | None, Option(help="train, test or all. Default: test, where the data has splits.")]
LimitOption = Annotated[int | None, Option(min=1, help="Take only the first N instances.")]
OperatorOption = Annotated[Operator | None, Option(help="Default: mask if every model has a mask token, else delete.")]
PrecisionOption = Annotated[Precision, Option(help="Reduced precision is faster where the hardware has it.")]
SeedOption = Annotated[int, Option(help="Seeds every random draw.")]


def evaluate(
    model: Annotated[list[str], Option(help="A Hub id, a folder, paper:snli or paper:fever. Repeat it for more.")],
    data: Annotated[list[str], Option(help=_DATA_HELP)],
    out: Annotated[Path, Option(help="The folder for scores, summary and report.")] = Path("results"),
    explanations: Annotated[
        list[Path] | None, Option(help="An explainer's file, to compare. Repeat it for more.")
    ] = None,
    labels: Annotated[
        list[str] | None, Option(help="Class names in the model's order: a,b,c or, among several models, MODEL=a,b,c.")
    ] = None,
    operator: OperatorOption = None,
    protocol: Annotated[Protocol, Option(help="authors follows the evaluator that the paper released.")] = "text",
    precision: PrecisionOption = "fp32",
    baselines: Annotated[Baselines, Option(help="paper leaves out the size-matched one.")] = "all",
    k: Annotated[str | None, Option(help="Points of a ranked curve, as 1,3,5, or eraser for ERASER's bins.")] = None,
    split: SplitOption = None,
    limit: LimitOption = None,
    seed: SeedOption = 0,
    batch_tokens: Annotated[int | None, Option(min=1, help="Tokens in a batch. Default: by device.")] = None,
    report: Annotated[bool, Option(help="Write report.html and its figures.")] = True,
) -> None:
    """Score models on span explanations, and write a report. The same command resumes an interrupted run."""
    if len(data) > 1:
        raise ValueError("--data is given more than once. Give explainers' files with --explanations.")
    result = spanex_metric.evaluate(
        model,
        data[0],
        out=out,
        explanations=explanations or (),
        labels=_labels_by_model(labels or [], model),
        operator=operator,
        protocol=protocol,
        precision=precision,
        baselines=baselines,
        k=k,
        split=split,
        limit=limit,
        seed=seed,
        batch_tokens=batch_tokens,
        report=report,
    )
    if is_main_process():
        _print_result(result, out, report=report)


def explain(
    model: Annotated[str, Option(help="A Hub id or a folder.")],
    data: Annotated[str, Option(help=_DATA_HELP)],
    out: Annotated[Path, Option(help="The JSON Lines file to write.")],
    method: Annotated[Method, Option(help="How pairs are found.")] = "occlusion",
    name: Annotated[str | None, Option(help="The explainer's name in results. Default: the method's.")] = None,
    top_k: Annotated[int, Option(min=1, help="Pairs to keep for each instance.")] = 10,
    budget: Annotated[int, Option(help="occlusion: most forward passes for each instance.")] = DEFAULT_BUDGET,
    operator: OperatorOption = None,
    layer: Annotated[int, Option(help="attention: the layer, from 0; -1 is the last.")] = -1,
    head: Annotated[int | None, Option(help="attention: the head, from 0. Default: the mean over all.")] = None,
    precision: PrecisionOption = "fp32",
    split: SplitOption = None,
    limit: LimitOption = None,
    seed: SeedOption = 0,
) -> None:
    """Find the span pairs that a model uses, ranked. The same command resumes an interrupted run."""
    rows = spanex_metric.explain(
        model,
        data,
        out=out,
        method=method,
        name=name,
        top_k=top_k,
        budget=budget,
        operator=operator,
        layer=layer,
        head=head,
        precision=precision,
        split=split,
        limit=limit,
        seed=seed,
    )
    pairs = sum(len(row["interactions"]) for row in rows)
    if is_main_process():
        say(f"Wrote {counted(pairs, 'pair')} for {counted(len(rows), 'instance')} to {out}")


def report(
    folders: Annotated[list[Path], Argument(help="One or more folders that `spanex evaluate` wrote.")],
    out: Annotated[
        Path | None, Option(help="Where to write. Default: the folder itself, if there is one only.")
    ] = None,
    scale: Annotated[Scale, Option(help="The scores that the page opens with, and ranking.tex holds.")] = "per-word",
) -> None:
    """Rebuild the report from saved results, or pool several runs. No model is needed."""
    if len(folders) > 1 and (out is None or out.resolve() in [folder.resolve() for folder in folders]):
        raise ValueError("Pooled runs need a folder of their own. Give --out a new one.")
    result = spanex_metric.load_results(*folders)
    result.save(out or folders[0], scale=scale)
    _print_result(result, out or folders[0], report=True)


def _labels_by_model(options: list[str], models: list[str]) -> dict[str, str]:
    """Each is MODEL=a,b,c; or all are a,b,c, one for each --model in turn."""
    if all("=" in option for option in options):
        return {model: names for model, _, names in (option.rpartition("=") for option in options)}
    if len(options) != len(models) or any("=" in option for option in options):
        raise ValueError(f"It is unclear which model --labels {shown(options[0])} is for. Write --labels MODEL=a,b,c.")
    return dict(zip(models, options, strict=True))


def _print_result(result: Any, out: Path, *, report: bool) -> None:
    from spanex_metric.results.counts import count_sentences

    summary = result.summary
    settings = f"{summary['operator']} operator, {summary['protocol']} protocol, {summary['precision']}"
    say(f"Data: {summary['data']} ({counted(summary['instances'], 'instance')}); {settings}", "")
    show(_model_tables(result))
    say("Means over explanations; /w is per perturbed word.", *count_sentences(summary))
    if report:
        say("", *(f"- {sentence}" for sentence in result.analysis.findings + result.analysis.undecided))
    say("", f"Scores: {out / 'scores.parquet'}", *([f"Report: {out / 'report.html'}"] if report else []))


def _model_tables(result: Any) -> Iterator[Table]:
    for model in result.summary["models"]:
        scores = result.scores[result.scores.model == model["name"]]
        is_own = scores.baseline_of.isna()
        rows = []
        for key, own in scores[is_own].fillna({"level": "", "type": ""}).groupby(["explainer", "level", "type"]):
            rows.append([*(name or None for name in key), len(own), *map(float, own[list(SCORE_COLUMNS)].mean())])
        rows.sort(key=lambda row: scheme_order(row[:3]))
        for (paired, name), own in scores.fillna({"baseline_of": ""}).groupby(["baseline_of", "explainer"]):
            if paired or sum(row[0] == name for row in rows) > 1:
                title = f"{name} ({paired})" if paired and len(result.summary["explainers"]) > 1 else name
                rows.append([title, None, "all", len(own), *map(float, own[list(SCORE_COLUMNS)].mean())])
        accuracy = (
            "" if model["accuracy"] is None else f": accuracy {model['accuracy']:.3f}, macro F1 {model['macro_f1']:.3f}"
        )
        yield without_empty_columns(
            Table(model["name"] + accuracy, ("explainer", "level", "type", "n", *_SHORT_SCORES), rows)
        )
