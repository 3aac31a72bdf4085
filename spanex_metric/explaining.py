"""Run an explainer over instances, and show explanations."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from spanex_common.arguments import Json, PathLike
from spanex_common.messages import counted, log
from spanex_common.writing import json_lines, replace_file
from spanex_dataset.documents import with_fixed_part
from spanex_dataset.reading import (
    BadSpans,
    Columns,
    DataLabels,
    Reading,
    check_rows_replaceable,
    input_files,
    parse_row,
    read_data,
)
from spanex_dataset.schema import Instance, Interaction, to_row
from spanex_metric.choices import Method, Operator
from spanex_metric.core.cases import Case, own_cases
from spanex_metric.core.settings import Precision, Settings, checked_positive
from spanex_metric.core.target import GOLD, PREDICTED
from spanex_metric.explainers.function import Function
from spanex_metric.explainers.methods import DEFAULT_BUDGET, EXPLAINERS, Options
from spanex_metric.models.kinds.recognising import model_of, with_prompt
from spanex_metric.models.kinds.source_file import resolved
from spanex_metric.models.labels import Labels
from spanex_metric.models.model import with_operator
from spanex_metric.models.prompt import prompt_fields
from spanex_metric.report.content.caveats import sentences_on
from spanex_metric.report.notebook import Explained, ExplainedRows
from spanex_metric.results.explained import explained_counts
from spanex_metric.running.job import Job
from spanex_metric.running.processes import join_if_all_come
from spanex_metric.study.explanation_work import Request
from spanex_metric.study.given_explanations import with_explanations
from spanex_metric.study.label_order import check_label_order

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def explain(
    model: object,
    instances: object,
    *,
    method: Method | Function = "occlusion",
    tokenizer: PreTrainedTokenizerBase | None = None,
    out: PathLike | None = None,
    name: str | None = None,
    top_k: int | None = None,
    budget: int = DEFAULT_BUDGET,
    operator: Operator | None = None,
    layer: int = -1,
    head: int | None = None,
    precision: Precision = "fp32",
    split: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    progress: bool = True,
    labels: Labels | None = None,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
    encoding: str | None = None,
    prompt: PathLike | None = None,
    mask_with: str | None = None,
    target: str = PREDICTED,
    long: str = "windows",
    fixed: str | None = None,
    unit: str = "word",
) -> list[Json]:
    """Find the span pairs, or the words, that a model uses: one row for each instance, with scored interactions.

    The rows go straight into `score` and `evaluate`, and show as highlighted text in a notebook. Under
    `accelerate launch` or `torchrun`, the processes share the instances and each returns all the rows; one
    whose call the others do not make works alone.

    Args:
        model: Any model that `score` takes.
        instances: Rows, a dataset, a DataFrame, or anything that `--data` takes.
        method: "occlusion", "synergy" and "attention" rank pairs of spans across two texts. "search", "shapley",
            "lime", "leave_one_out", "integrated_gradients", "input_x_gradient" and "self" rank words. Or a function of
            a `Game` that returns one score for each word, or scored interactions.
        tokenizer: The tokenizer of a loaded model.
        out: A JSON Lines file to write the rows to. It may replace only an earlier output of `explain`. With it, an
            interrupted run resumes.
        name: The explainer's name in the rows. Default: the method's.
        top_k: How many interactions to keep for each instance. Default: 10 pairs, or all that other methods give.
        budget: The most forward passes that a method spends on an instance. leave_one_out takes one for each word.
        operator: How words are perturbed: "mask" or "delete". Default: "delete" for synergy; else "mask", if the
            model has a mask token.
        layer: The layer that attention reads, from 0; -1 is the last.
        head: The head that attention reads, from 0. Default: the mean over all.
        precision: "fp32", or "bf16" or "fp16" where the hardware has them.
        split: "train", "test" or "all". Default: "test", where stored data has splits.
        limit: Take only so many instances, from the first.
        seed: Seeds every random draw.
        progress: Whether to show a progress bar.
        labels: The model's class names in order, where it does not name them itself. Synergy's types need them.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
        prompt: For a language model: "nli", "fever", or a file with a template and answers. See `Prompted`.
        mask_with: What masks a word: one token for a classifier with a tokenizer, and any string for other models.
        target: The class to explain: the "predicted" one, the "gold" one, or one by its name.
        long: A first text that does not fit is read in "windows", or is cut off with "truncate".
        fixed: The part that is never perturbed: "premise", "hypothesis" or "none". Default: each row decides.
        unit: What is perturbed, counted and ranked: each "word", or each "sentence".
    """
    model = resolved(model)
    settings, reading = Settings.of(locals()), Reading.of({**locals(), "prompt_fields": prompt_fields([model], prompt)})
    checked_positive("limit", limit)
    request = Request.of(method, Options(budget, layer, head, settings.explained), name, top_k)
    file = None if out is None else Path(out)
    if file:
        _check_out(file, instances)
    processes = join_if_all_come()

    data = read_data(instances, split, reading)
    taken = [with_fixed_part(instance, settings.fixed) for instance in data.instances[:limit]]
    cases = own_cases([replace(instance, interactions=(), explainers=()) for instance in taken])
    request.check_data(cases, data.name, settings.unit)
    (given,) = with_prompt([model], prompt)
    checked = model_of(given, tokenizer, labels).given([case.instance for case in cases])
    _check_gold_labels(cases, settings.explained, data.name)
    checked.check_target(settings.explained, [case.instance for case in cases])
    request.check_model(checked)

    work = request.work(with_operator(request.settings(settings), [checked]))
    job = Job([work], [checked], cases, processes, progress=progress, out=file, chunks_in=file and file.parent)
    with job.turn_of(checked) as turn:
        check_label_order(turn, cases, data.reading, work.settings)
        (found,) = turn.run(work, cases).tables
    request.note_gaps(found)
    _note_counts(found)
    rows = _in_input_order(found, cases)
    if file and job.processes.is_main:
        replace_file(file, json_lines(rows), lambda: _check_out(file, instances))  # If it is refused, the chunks stay.
    job.finish()
    return rows


def _check_out(file: Path, instances: object) -> None:
    check_rows_replaceable(file, "explain", _is_explainers_row, input_files(instances))


def _is_explainers_row(instance: Instance, made_by: object) -> bool:
    """It holds one explainer's scored pairs, and nothing that a person added."""
    if not (isinstance(made_by, dict) and "model" in made_by and len(instance.explainers) == 1):
        return False
    (name,) = instance.explainers
    method = EXPLAINERS.get(str(made_by.get("method")))
    gives_types = made_by.get("gives_types") or (method and method.gives_types)
    for each in instance.interactions:
        kind = each.type if gives_types else None
        if each != Interaction(
            each.premise, each.hypothesis, kind, explainer=name, score=each.score, second=each.second
        ):
            return False
    return True


def _check_gold_labels(cases: Sequence[Case], target: str, data_name: str) -> None:
    unlabelled = [case.position for case in cases if case.instance.label is None]
    if unlabelled and target == GOLD:
        raise ValueError(
            f"The target is the gold class, but {data_name}, instance {min(unlabelled) + 1}, has no label. "
            "Leave it out, or give another target."
        )


def _in_input_order(found: pa.Table, cases: Sequence[Case]) -> list[Json]:
    by_key = dict(zip(found["instance"].to_pylist(), found["json"].to_pylist(), strict=True))
    rows = ExplainedRows()
    for case in sorted(cases, key=lambda case: case.position):
        rows.append(Explained(json.loads(by_key[case.key])))
    return rows


def _note_counts(found: pa.Table) -> None:
    truncated = sum(found["truncated"].to_pylist())
    if truncated:
        log.warning("Truncation hid some words of %s from the model.", counted(truncated, "instance"))
    for sentence in sentences_on(explained_counts(found)):
        log.warning("%s", sentence)


def highlight(
    instance: object,
    interactions: Iterable[object] | None = None,
    *,
    columns: Columns = None,
    data_labels: DataLabels = None,
    bad_spans: BadSpans = "error",
) -> Json:
    """The instance as a row that a notebook shows as highlighted text.

    Args:
        instance: One row.
        interactions: Interactions to show in place of its own.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
    """
    reading = Reading.of(locals())
    parsed = parse_row(instance, reading)
    reading.finish()
    if interactions is not None:
        (parsed,) = with_explanations([parsed], [interactions], reading)
    return Explained(to_row(parsed))
