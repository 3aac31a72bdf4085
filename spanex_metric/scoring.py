"""The two ways in: `score` for one model, and `evaluate` for a whole study that is saved and reported."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from spanex_common.messages import shown
from spanex_dataset.reading import read_data
from spanex_metric.choices import Baselines, Operator
from spanex_metric.core.cases import Case, explicit_cases, own_cases
from spanex_metric.core.plan import Plan
from spanex_metric.core.settings import K, Precision, Protocol, Settings, check_positive, curve_points
from spanex_metric.given_explanations import beside, with_explanations
from spanex_metric.models.forward.hardware import best_device
from spanex_metric.models.kinds import model_of, named_models
from spanex_metric.models.labels import Labels, check_gold_labels
from spanex_metric.models.model import Model, with_operator
from spanex_metric.result import Result
from spanex_metric.results.result_folder import check_replaceable
from spanex_metric.results.summary import library_versions
from spanex_metric.running.chunks import score_model
from spanex_metric.running.processes import Processes, join_processes
from spanex_metric.running.saved_chunks import SavedChunks


def score(
    model: Any,
    instances: Any,
    explanations: Any = None,
    *,
    tokenizer: Any = None,
    operator: Operator | None = None,
    k: K = None,
    protocol: Protocol = "text",
    precision: Precision = "fp32",
    labels: Labels | None = None,
    baselines: Baselines = "none",
    seed: int = 0,
    batch_tokens: int | None = None,
    progress: bool = True,
) -> Result:
    """Score one model on `explanations[i]`, a list of interactions for `instances[i]`, or on the instances' own.

    `model` is a Hub id, a folder, a loaded model with `tokenizer`, a text-classification pipeline, or a function from
    a list of text pairs to class probabilities. `instances` is rows, a dataset, or anything that `--data` takes.
    `labels` names the model's classes in order, where it does not name them itself.
    """
    settings = Settings(operator, protocol, precision, curve_points(k), baselines, seed, batch_tokens)
    data = read_data(instances)
    if explanations is None:
        cases = own_cases(data.instances)
    else:
        cases = explicit_cases(with_explanations(data.instances, explanations))
    study = _Study(data.name, cases, Counter())
    source = study.source(model, tokenizer, labels)
    return study.run([source], settings, Processes(best_device()), with_views=baselines != "none", progress=progress)


def evaluate(
    models: Any,
    data: Any,
    *,
    out: str | os.PathLike[str] | None = None,
    explanations: Sequence[Any] = (),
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
) -> Result:
    """What `spanex evaluate` does: score each model in turn, beside the baselines, with all that the analyses need.

    `models` is one model, a list, or a dict from names to models; a loaded model goes in as `(model, tokenizer)`.
    `explanations` are explainers' files or rows, to compare with the annotations in `data`. `labels` gives class names
    for all models, or maps a model's name to its own. With `out`, results and report are written there, and an
    interrupted run resumes. Under `accelerate launch` or `torchrun`, the processes share the instances and each returns
    the whole result.
    """
    settings = Settings(operator, protocol, precision, curve_points(k), baselines, seed, batch_tokens)
    check_positive("limit", limit)
    if out is not None:
        check_replaceable(Path(out))
    processes = join_processes()
    found = read_data(data, split)
    instances = found.instances[:limit]
    skipped = Counter(instances_past_the_limit=len(found.instances) - len(instances))
    if isinstance(explanations, str | os.PathLike) or any(isinstance(each, Mapping) for each in explanations):
        explanations = [explanations]
    study = _Study(found.name, own_cases(beside(instances, explanations, skipped)), skipped)
    sources = study.sources(models, labels)
    saved = None if out is None else SavedChunks(Path(out))
    result = study.run(sources, settings, processes, with_views=True, progress=progress, saved=saved)

    files = [os.fspath(each) for each in explanations if isinstance(each, str | os.PathLike)]
    result = replace(result, _runs=[{**result._runs[0], "explanations": files, "split": split, "limit": limit}])
    if saved and processes.is_main:
        result.save(saved.out, report=report)
    processes.wait()
    if saved:
        saved.clear()
    return result


class _Study:
    """The cases of one run, checked before any model is touched."""

    def __init__(self, data_name: str, cases: Sequence[Case], skipped: Counter[str]) -> None:
        self.data_name = data_name
        self.cases = [case for case in cases if case.explanations]
        self.skipped = {"instances_without_interactions": len(cases) - len(self.cases), **+skipped}
        if not self.cases:
            raise ValueError(
                f"No instance in {data_name} has an interaction. List them under 'interactions' or 'relations' (in a "
                "table: premise_start, premise_end, ...), or let `spanex explain` find some."
            )

    def source(self, model: Any, tokenizer: Any, labels: Labels | None) -> Model:
        source = model_of(model, tokenizer, labels)
        if labels is not None:
            check_gold_labels(
                source.name, source.labels or (), {case.instance.label for case in self.cases if case.instance.label}
            )
        return source

    def sources(self, models: Any, labels: Mapping[str, Labels] | Labels | None) -> list[Model]:
        named = named_models(models)
        by_model = labels if isinstance(labels, Mapping) else dict.fromkeys(named, labels)
        if unknown := by_model.keys() - named.keys():
            raise ValueError(f"Labels are given for {shown(unknown.pop())}, but the models are: {', '.join(named)}.")
        sources = [replace(self.source(model, None, by_model.get(name)), name=name) for name, model in named.items()]
        for source in sources[1:]:  # Or a fault in one would show only after the others had run.
            source.check_weights()
        return sources

    def run(
        self,
        sources: Sequence[Model],
        settings: Settings,
        processes: Processes,
        *,
        with_views: bool,
        progress: bool,
        saved: SavedChunks | None = None,
    ) -> Result:
        settings = with_operator(settings, sources)
        plan = Plan.of(self.cases, settings, with_views=with_views)
        scored = [score_model(source, self.cases, plan, processes, saved, progress=progress) for source in sources]
        run = {
            "data": self.data_name,
            **asdict(settings),
            "k": list(settings.k) if isinstance(settings.k, tuple) else settings.k,
            "models": [details for _, details in scored],
            "skipped": self.skipped,
            "versions": library_versions(),
        }
        instances = {case.key: case.instance for case in self.cases}
        return Result(pa.concat_tables(rows for rows, _ in scored), instances, [run])
