"""The two ways to score: `score` for one model, and `evaluate` for a whole study that is saved and reported."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from spanex_common.arguments import PathLike, one_or_several
from spanex_common.garbage import without_full_collections
from spanex_common.messages import shown
from spanex_dataset.reading import BadSpans, Columns, DataLabels, Reading, input_files, is_dataset, read_data
from spanex_metric.choices import Baselines, Method, Operator
from spanex_metric.core.cases import explicit_cases, own_cases
from spanex_metric.core.chance import DEFAULT_DRAWS
from spanex_metric.core.settings import K, Precision, Protocol, Settings, checked_positive
from spanex_metric.explainers.function import Function
from spanex_metric.explainers.methods import DEFAULT_BUDGET, Options
from spanex_metric.models.hardware import best_device
from spanex_metric.models.kinds.recognising import model_of, named_models, with_prompt
from spanex_metric.models.kinds.source_file import resolved
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import Model
from spanex_metric.models.prompt import prompt_fields
from spanex_metric.result import Result
from spanex_metric.results.run import Selection
from spanex_metric.running.processes import Processes, join_processes
from spanex_metric.store.saving import check_out
from spanex_metric.study.explanation_work import requests_of
from spanex_metric.study.given_explanations import beside, makers_of, with_explanations
from spanex_metric.study.shares import shares_of
from spanex_metric.study.sources import Sources
from spanex_metric.study.study import Study

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

Methods = Method | Function | Iterable[Method | Function] | Mapping[str, Method | Function]


@without_full_collections()
def score(
    model: object,
    instances: object,
    explanations: Iterable[object] | None = None,
    *,
    tokenizer: PreTrainedTokenizerBase | None = None,
    operator: Operator | None = None,
    k: K = None,
    protocol: Protocol = "text",
    precision: Precision = "fp32",
    labels: Labels | None = None,
    baselines: Baselines = "none",
    seed: int = 0,
    batch_tokens: int | None = None,
    progress: bool = True,
    synergy: bool = False,
    draws: int = DEFAULT_DRAWS,
    target: str | None = None,
    bounds: int | str | None = None,
    cross_check: bool = False,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
    prompt: PathLike | None = None,
    mask_with: str | None = None,
    task: str | None = None,
    long: str = "windows",
    fixed: str | None = None,
    unit: str = "word",
) -> Result:
    """Score one model on given explanations, or on the instances' own.

    Args:
        model: A Hub id, a folder, a loaded model, a pipeline, a `Prompted` language model, a CrossEncoder, an object
            with `predict_proba`, or a function from a list of text pairs to class probabilities.
        instances: Rows, a dataset, a DataFrame, or anything that `--data` takes.
        explanations: One list of interactions for each instance, in place of its own.
        tokenizer: The tokenizer of a loaded model.
        operator: How words are perturbed: "mask" or "delete". Default: "mask", if the model has a mask token.
        k: The points of a ranked curve, "eraser" for ERASER's bins, or "all". Default: all, or 16 of over 100.
        protocol: "authors" follows the evaluator that the paper released, where it departs from the paper's "text".
        precision: "fp32", or "bf16" or "fp16" where the hardware has them.
        labels: The model's class names in order, where it does not name them itself. For accuracy and synergy.
        baselines: Random explanations to score as well: "none", the "paper"'s, or "all" with chance from like words.
        seed: Seeds the baselines, the controls of synergy and the intervals.
        batch_tokens: The most tokens in a batch. Default: by device.
        progress: Whether to show a progress bar.
        synergy: Whether to test each pair of spans for being used together. See `Result.pairs`.
        draws: How many random explanations chance is the mean of.
        target: The class whose probability is followed: the "predicted" one, the "gold" one, or one by its name.
            Default: the predicted one, but the verdicts on annotations follow the gold one where the model names it.
        bounds: The width of a beam, such as 5, or "exact", for scores normalised by what any order of words reaches.
        cross_check: Whether to repeat the run under the other operator. A verdict then stands only if both agree.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
        prompt: For a language model: "nli", "fever", or a file with a template and answers. See `Prompted`.
        mask_with: What masks a word: one token for a classifier with a tokenizer, and any string for other models.
        task: Take only this task's instances, or "all". Default: where the data has SNLI's and FEVER's, a checkpoint
            that is known to be for one of them gets those.
        long: A first text that does not fit is read in "windows", or is cut off with "truncate".
        fixed: The part that is never perturbed: "premise", "hypothesis" or "none". Default: each row decides.
        unit: What is perturbed, counted and ranked: each "word", or each "sentence".
    """
    model = resolved(model)
    settings, reading = Settings.of(locals()), Reading.of({**locals(), "prompt_fields": prompt_fields([model], prompt)})
    data = read_data(instances, None, reading)
    explained = (
        data.instances if explanations is None else with_explanations(data.instances, explanations, data.reading)
    )
    (given,) = with_prompt([model], prompt)
    shares = shares_of(explained, [model_of(given, tokenizer, labels)], task, None)
    if explanations is None:
        sources = Sources(data, shares, own_cases(shares.instances), makers_of(shares.instances))
    else:
        sources = Sources(data, shares, explicit_cases(shares.instances))
    alone = Processes(best_device())
    return Result(
        Study(sources, shares.models, settings, alone, with_views=baselines != "none", progress=progress).run()
    )


@without_full_collections()
def evaluate(
    models: object,
    data: object,
    *,
    out: PathLike | None = None,
    explanations: Iterable[object] | PathLike = (),
    split: str | None = None,
    limit: int | None = None,
    operator: Operator | None = None,
    k: K = None,
    protocol: Protocol = "text",
    precision: Precision = "fp32",
    labels: Mapping[str, Labels] | Labels | None = None,
    baselines: Baselines = "all",
    seed: int = 0,
    batch_tokens: int | None = None,
    report: bool = True,
    progress: bool = True,
    synergy: bool = True,
    draws: int = DEFAULT_DRAWS,
    target: str | None = None,
    bounds: int | str | None = None,
    cross_check: bool = False,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
    prompt: PathLike | None = None,
    mask_with: str | None = None,
    explain: Methods = (),
    budget: int = DEFAULT_BUDGET,
    task: str | None = None,
    long: str = "windows",
    fixed: str | None = None,
    unit: str = "word",
) -> Result:
    """What `spanex evaluate` does: score each model in turn, beside the baselines, with all that the analyses need.

    Under `accelerate launch` or `torchrun`, the processes share the instances and each returns the whole result.

    Args:
        models: One model as `score` takes it, several, or a dict from names to models. A loaded model goes in as
            `(model, tokenizer)`.
        data: Rows, a dataset, a DataFrame, or anything that `--data` takes.
        out: The folder for scores, summary and report. Other results in it are moved aside to `earlier-N`. With it,
            an interrupted run resumes.
        explanations: Explainers' files or rows, to compare with the annotations in `data`.
        split: "train", "test" or "all". Default: "test", where stored data has splits.
        limit: Take only so many instances, from the first.
        operator: How words are perturbed: "mask" or "delete". Default: "mask", if every model has a mask token.
        k: The points of a ranked curve, "eraser" for ERASER's bins, or "all". Default: all, or 16 of over 100.
        protocol: "authors" follows the evaluator that the paper released, where it departs from the paper's "text".
        precision: "fp32", or "bf16" or "fp16" where the hardware has them.
        labels: Class names in order for all models, or a dict from a model's name to its own.
        baselines: Random explanations to score as well: "none", the "paper"'s, or "all" with chance from like words.
        seed: Seeds the baselines, the controls of synergy and the intervals.
        batch_tokens: The most tokens in a batch. Default: by device.
        report: Whether `out` also gets `report.html`, with its figures and tables.
        progress: Whether to show a progress bar.
        synergy: Whether to test each pair of spans for being used together. See `Result.pairs`.
        draws: How many random explanations chance is the mean of.
        target: The class whose probability is followed: the "predicted" one, the "gold" one, or one by its name.
            Default: the predicted one, but the verdicts on annotations follow the gold one where the model names it.
        bounds: The width of a beam, such as 5, or "exact", for scores normalised by what any order of words reaches.
        cross_check: Whether to repeat the run under the other operator. A verdict then stands only if both agree.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
        prompt: For a language model: "nli", "fever", or a file with a template and answers. See `Prompted`.
        mask_with: What masks a word: one token for a classifier with a tokenizer, and any string for other models.
        explain: Methods to run for each model, as `explain` takes them: a name or a function of a `Game`, several, or a
            dict from names to them. See `Analysis.leaderboard`.
        budget: The most forward passes that each of our methods spends on an instance; leave_one_out takes one a word.
        task: Take only this task's instances, or "all". Default: where the data has SNLI's and FEVER's, a checkpoint
            that is known to be for one of them gets those.
        long: A first text that does not fit is read in "windows", or is cut off with "truncate".
        fixed: The part that is never perturbed: "premise", "hypothesis" or "none". Default: each row decides.
        unit: What is perturbed, counted and ranked: each "word", or each "sentence".
    """
    named = named_models(models)
    settings = Settings.of(locals())
    reading = Reading.of({**locals(), "prompt_fields": prompt_fields(named.values(), prompt)})
    checked_positive("limit", limit)
    requests = requests_of(() if explain is None else explain, Options(budget, target=settings.explained))
    sources = _explanation_sources(explanations)
    folder = None if out is None else Path(out)
    if folder:
        inputs = list(chain.from_iterable(map(input_files, [data, *sources])))
        check_out(folder, [settings], report=report, explains=bool(requests), inputs=inputs)
    processes = join_processes()

    found = read_data(data, split, reading)
    shares = shares_of(found.instances, _models(named, labels, prompt), task, limit)
    joined, makers, files_of = beside(shares.instances, sources, shares.skipped, found.reading)
    files = tuple(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))
    selection = Selection(files, split, limit, files_of, task)
    of_spans = Sources(found, shares, own_cases(joined), makers, requests, selection)
    study = Study(of_spans, shares.models, settings, processes, with_views=True, progress=progress, folder=folder)
    result = Result(study.run())
    if folder and study.job.processes.is_main:
        result._save(folder, report=report)  # A clash that arose meanwhile must not cost the scores.
    study.job.finish()
    return result


def _models(
    named: Mapping[str, object], labels: Mapping[str, Labels] | Labels | None, prompt: PathLike | None
) -> list[Model]:
    named = dict(zip(named, with_prompt(list(named.values()), prompt), strict=True))
    if isinstance(labels, Iterator):  # Each model reads them.
        labels = list(labels)
    by_name = labels if isinstance(labels, Mapping) else dict.fromkeys(named, labels)
    for name in by_name:
        if name not in named:
            raise ValueError(f"Labels are given for {shown(name)}, but the models are: {', '.join(named)}.")
    return [model_of(given, labels=by_name.get(name)).renamed(name) for name, given in named.items()]


def _explanation_sources(explanations: object) -> list[object]:
    """Several files or lists of rows; or one file, one list of rows or one table."""
    if is_dataset(explanations):  # A dataset's rows alone would lose its class names.
        return [explanations]
    sources = list(explanations) if isinstance(explanations, Mapping) else one_or_several(explanations)
    return [sources] if any(isinstance(source, Mapping) for source in sources) else sources
