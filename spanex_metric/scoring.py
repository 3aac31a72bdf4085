"""The two ways to score: `score` for one model, and `evaluate` for a whole study that is saved and reported."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from spanex_common.arguments import PathLike, one_or_several
from spanex_common.messages import shown
from spanex_dataset.reading import input_files, read_data
from spanex_metric.choices import Baselines, Operator
from spanex_metric.core.cases import Case, explicit_cases, own_cases
from spanex_metric.core.game import Game
from spanex_metric.core.plan import Plan
from spanex_metric.core.settings import K, Precision, Protocol, Settings, check_positive, curve_points
from spanex_metric.given_explanations import beside, with_explanations
from spanex_metric.models.forward.hardware import best_device
from spanex_metric.models.kinds import model_of, named_models
from spanex_metric.models.labels import Labels, check_gold_labels
from spanex_metric.models.model import Model, with_operator
from spanex_metric.result import Result
from spanex_metric.results.pairs import PAIR_SCHEMA, pair_rows, with_positions
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import SCHEMA, score_rows
from spanex_metric.results.run import PrecisionCheck, Run, ScoredModel, Selection
from spanex_metric.results.saving import check_out
from spanex_metric.running.job import Job, library_versions
from spanex_metric.running.processes import Processes, join_processes
from spanex_metric.running.work import Work

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

# An instance's rows of both tables are saved and shared as one.
_SCORED = pa.schema(
    [("instance", pa.string()), ("scores", pa.list_(pa.struct(SCHEMA))), ("pairs", pa.list_(pa.struct(PAIR_SCHEMA)))]
)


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
) -> Result:
    """Score one model on given explanations, or on the instances' own.

    Args:
        model: A Hub id, a folder, a loaded model, a text-classification pipeline, or a function from a list of text
            pairs to class probabilities.
        instances: Rows, a dataset, a DataFrame, or anything that `--data` takes.
        explanations: One list of interactions for each instance, in place of its own.
        tokenizer: The tokenizer of a loaded model.
        operator: How words are perturbed: "mask" or "delete". Default: "mask", if the model has a mask token.
        k: The points of a ranked curve, or "eraser" for ERASER's bins. Default: every k from 1.
        protocol: "authors" follows the evaluator that the paper released, where it departs from the paper's "text".
        precision: "fp32", or "bf16" or "fp16" where the hardware has them.
        labels: The model's class names in order, where it does not name them itself. For accuracy and synergy.
        baselines: Random explanations to score as well: "none", the "paper"'s, or "all" with size-matched chance.
        seed: Seeds the baselines, the controls of synergy and the intervals.
        batch_tokens: The most tokens in a batch. Default: by device.
        progress: Whether to show a progress bar.
        synergy: Whether to test each pair of spans for being used together. See `Result.pairs`.
    """
    settings = Settings(operator, protocol, precision, curve_points(k), baselines, seed, batch_tokens, synergy)
    data = read_data(instances)
    if explanations is None:
        cases = own_cases(data.instances)
    else:
        cases = explicit_cases(with_explanations(data.instances, explanations))
    study = _Study.of(data.name, cases, Counter())
    models = [study.checked(model_of(model, tokenizer, labels))]
    work = study.work(with_operator(settings, models), with_views=baselines != "none")
    return study.result(Job(work, models, study.cases, Processes(best_device())), progress=progress)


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
        k: The points of a ranked curve, or "eraser" for ERASER's bins. Default: every k from 1.
        protocol: "authors" follows the evaluator that the paper released, where it departs from the paper's "text".
        precision: "fp32", or "bf16" or "fp16" where the hardware has them.
        labels: Class names in order for all models, or a dict from a model's name to its own.
        baselines: Random explanations to score as well: "none", the "paper"'s, or "all" with size-matched chance.
        seed: Seeds the baselines, the controls of synergy and the intervals.
        batch_tokens: The most tokens in a batch. Default: by device.
        report: Whether `out` also gets `report.html`, with its figures and tables.
        progress: Whether to show a progress bar.
        synergy: Whether to test each pair of spans for being used together. See `Result.pairs`.
    """
    settings = Settings(operator, protocol, precision, curve_points(k), baselines, seed, batch_tokens, synergy)
    check_positive("limit", limit)
    sources = _explanation_sources(explanations)
    folder = None if out is None else Path(out)
    if folder:
        inputs = list(chain.from_iterable(map(input_files, [data, *sources])))
        check_out(folder, report=report, synergy=synergy, inputs=inputs)
    processes = join_processes()

    found = read_data(data, split)
    instances = found.instances[:limit]
    skipped = Counter(instances_past_the_limit=len(found.instances) - len(instances))
    cases = own_cases(beside(instances, sources, skipped))
    files = tuple(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))
    study = _Study.of(found.name, cases, skipped, Selection(files, split, limit))

    checked = _models(study, models, labels)
    work = study.work(with_operator(settings, checked), with_views=True)
    job = Job(work, checked, study.cases, processes, out=folder, chunks_in=folder)
    result = study.result(job, progress=progress)
    if folder and job.processes.is_main:
        result._save(folder, report=report)  # A clash that arose meanwhile must not cost the scores.
    job.finish()
    return result


@dataclass(frozen=True)
class _Study:
    """The cases of one run that have something to score, and where they came from."""

    data_name: str
    cases: Sequence[Case]
    skipped: Mapping[str, int]
    selection: Selection | None

    @classmethod
    def of(
        cls, data_name: str, cases: Sequence[Case], skipped: Counter[str], selection: Selection | None = None
    ) -> _Study:
        explained = [case for case in cases if case.explanations]
        if not explained:
            raise ValueError(
                f"No instance in {data_name} has an interaction. List them under 'interactions' or 'relations' (in a "
                "table: premise_start, premise_end, ...), or let `spanex explain` find some."
            )
        return cls(
            data_name, explained, {"instances_without_interactions": len(cases) - len(explained), **+skipped}, selection
        )

    def checked(self, model: Model) -> Model:
        if model.labels_given:
            gold = {case.instance.label for case in self.cases if case.instance.label}
            check_gold_labels(model.name, model.labels or (), gold)
        return model

    def work(self, settings: Settings, *, with_views: bool) -> Work:
        plan = Plan.of(self.cases, settings, with_views=with_views)
        return Work("scored", partial(_scored, plan), _SCORED, settings, recipe=plan, checks_precision=True)

    def result(self, job: Job, *, progress: bool) -> Result:
        tables, records = [], []
        for model in job.models:
            done = job.run(model, progress=progress)
            tables.append(done.rows)
            records.append(
                ScoredModel(
                    name=model.name,
                    revision=model.revision,
                    labels=model.labels,
                    labels_given=model.labels_given,
                    device=model.device_name(job.processes.device),
                    engine=done.engine,
                    precision=job.work.settings.precision,
                    precision_error=PrecisionCheck.of(done.precision_changes),
                )
            )
        run = Run(self.data_name, job.work.settings, tuple(records), self.skipped, library_versions(), self.selection)
        instances = {case.key: case.instance for case in self.cases}
        scored = pa.concat_tables(tables)
        pairs = with_positions(_unnested(scored["pairs"]), {case.key: case.position for case in self.cases})
        return Result(ResultData(_unnested(scored["scores"]), pairs, instances, (run,)))


def _scored(plan: Plan, model: Model, game: Game) -> list[dict[str, object]]:
    scores = score_rows(plan, model, game)
    pairs = pair_rows(model, game) if plan.settings.synergy else []
    return [{"instance": game.case.key, "scores": scores, "pairs": pairs}]


def _unnested(lists: pa.ChunkedArray) -> pa.Table:
    return pa.Table.from_struct_array(pc.list_flatten(lists))


def _models(study: _Study, models: object, labels: Mapping[str, Labels] | Labels | None) -> list[Model]:
    named = named_models(models)
    if isinstance(labels, Iterator):  # Each model reads them.
        labels = list(labels)
    by_name = labels if isinstance(labels, Mapping) else dict.fromkeys(named, labels)
    for name in by_name:
        if name not in named:
            raise ValueError(f"Labels are given for {shown(name)}, but the models are: {', '.join(named)}.")
    checked = []
    for name, given in named.items():
        checked.append(study.checked(replace(model_of(given, labels=by_name.get(name)), name=name)))
    for model in checked[1:]:  # Or a fault in one would show only after the others had run.
        model.check_weights()
    return checked


def _explanation_sources(explanations: object) -> list[object]:
    """Several files or lists of rows; or one file, one list of rows or one table."""
    if hasattr(explanations, "features"):  # A dataset's rows alone would lose its class names.
        return [explanations]
    sources = list(explanations) if isinstance(explanations, Mapping) else one_or_several(explanations)
    return [sources] if any(isinstance(source, Mapping) for source in sources) else sources
