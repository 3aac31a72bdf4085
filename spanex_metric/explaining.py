"""Run an explainer over instances."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from spanex_common.arguments import Json, PathLike
from spanex_common.messages import check_choice, counted, log, shown
from spanex_common.writing import json_lines, write_file
from spanex_dataset.reading import (
    BadSpans,
    Columns,
    DataLabels,
    Reading,
    check_rows_replaceable,
    credited,
    input_files,
    read_data,
)
from spanex_dataset.schema import LABELS, Instance, Interaction, to_row
from spanex_metric.choices import Method, Operator
from spanex_metric.core.cases import Case, own_cases
from spanex_metric.core.classifier import NO_ATTENTION
from spanex_metric.core.controls import CONTROL_NAMES
from spanex_metric.core.explanation import ANNOTATION, best_first
from spanex_metric.core.game import Game
from spanex_metric.core.settings import Precision, Settings, check_positive
from spanex_metric.explainers.methods import DEFAULT_BUDGET, EXPLAINERS, Explainer, Options
from spanex_metric.models.kinds import model_of, with_prompt
from spanex_metric.models.labels import Labels, check_class_count
from spanex_metric.models.model import Model, with_operator
from spanex_metric.notebook import Explained, ExplainedRows
from spanex_metric.running.job import Job
from spanex_metric.running.processes import join_if_all_come
from spanex_metric.running.work import Work

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_SCHEMA = pa.schema([("instance", pa.string()), ("json", pa.string()), ("truncated", pa.bool_())])


def explain(
    model: object,
    instances: object,
    *,
    method: Method = "occlusion",
    tokenizer: PreTrainedTokenizerBase | None = None,
    out: PathLike | None = None,
    name: str | None = None,
    top_k: int = 10,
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
) -> list[Json]:
    """Find the span pairs that a model uses: one row for each instance, with its pairs as scored interactions.

    The rows go straight into `score` and `evaluate`, and show as highlighted text in a notebook. Under
    `accelerate launch` or `torchrun`, the processes share the instances and each returns all the rows; one
    whose call the others do not make works alone.

    Args:
        model: Any model that `score` takes.
        instances: Pairs of texts: rows, a dataset, a DataFrame, or anything that `--data` takes.
        method: "occlusion" ranks pairs by their joint effect, "synergy" by their interaction, and "attention" by the
            model's attention between them.
        tokenizer: The tokenizer of a loaded model.
        out: A JSON Lines file to write the rows to. It may replace only an earlier output of `explain`. With it, an
            interrupted run resumes.
        name: The explainer's name in the rows. Default: the method's.
        top_k: How many pairs to keep for each instance.
        budget: The most forward passes that occlusion or synergy spends on an instance.
        operator: How words are perturbed: "mask" or "delete". Default: "delete" for synergy; for occlusion, "mask" if
            the model has a mask token.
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
    """
    check_choice("method", method, list(EXPLAINERS))
    check_positive("limit", limit)
    request = _Request(EXPLAINERS[method], Options(budget, layer, head), (name or method).strip(), top_k)
    operator = operator or (request.explainer.operator if mask_with is None else None)
    settings = Settings(
        operator, precision=precision, seed=int(seed) if isinstance(seed, Integral) else seed or 0, mask_with=mask_with
    )
    file = None if out is None else Path(out)
    if file:
        _check_out(file, instances)
    processes = join_if_all_come()

    data = read_data(instances, split, Reading.of(columns, data_labels, bad_spans, encoding))
    cases = _cases(data.instances[:limit], data.name, method)
    (given,) = with_prompt([model], prompt)
    checked = model_of(given, tokenizer, labels).given([case.instance for case in cases])
    if request.explainer.needs_attention and not checked.can_attend:
        raise ValueError(f"The model {checked.name} {NO_ATTENTION}")
    settings = with_operator(settings, [checked])

    passes = budget if "budget" in request.explainer.uses else None
    work = Work("explained", request.rows_of, _SCHEMA, settings, recipe=request, passes=passes)
    job = Job(work, [checked], cases, processes, out=file, chunks_in=file.parent if file else None)
    found = job.run(checked, progress=progress).rows
    rows = _in_input_order(found, cases, request.origin(checked, settings))
    _note_gaps(request.name, rows, truncated=sum(found["truncated"].to_pylist()))
    if request.explainer.gives_types and set(checked.labels or ()) != set(LABELS):
        log.warning("The pairs have no types, as the model's classes are not %s. See --labels.", ", ".join(LABELS))
    if file and job.processes.is_main:
        _check_out(file, instances)  # Hours may have passed. If it is refused now, the chunks stay.
        write_file(file, json_lines(rows))
    job.finish()
    return rows


@dataclass(frozen=True)
class _Request:
    explainer: Explainer
    options: Options
    name: str
    top_k: int

    def __post_init__(self) -> None:
        check_positive("top_k", self.top_k)
        if self.name in ("", ANNOTATION, *CONTROL_NAMES):
            raise ValueError(f"The name {shown(self.name)} is reserved. Give the explainer another.")
        if "layer" not in self.explainer.uses and (self.options.layer, self.options.head) != (-1, None):
            raise ValueError(
                f"A layer or head means nothing to {self.explainer.name}. Leave them out, or use the attention method."
            )

    def rows_of(self, model: Model, game: Game) -> list[dict[str, object]]:
        if self.explainer.gives_types and model.labels:
            check_class_count(model.name, model.labels, len(game.intact()))
        best = best_first(self.explainer.find_pairs(game, self.options))[: self.top_k]
        explained = replace(game.case.instance, interactions=credited(best, self.name), explainers=(self.name,))
        return [{"instance": game.case.key, "json": json.dumps(to_row(explained)), "truncated": bool(game.cut)}]

    def origin(self, model: Model, settings: Settings) -> Json:
        origin: Json = {
            "method": self.explainer.name,
            "model": model.name,
            "revision": model.revision,
            "precision": model.precision(settings),
        }
        origin |= {
            name: value for name, value in (("prompt", model.prompt), ("mask_with", settings.mask_with)) if value
        }
        values = asdict(settings) | asdict(self.options)
        return origin | {name: values[name] for name in self.explainer.uses}


def _check_out(file: Path, instances: object) -> None:
    check_rows_replaceable(file, "explain", _is_explainers_row, input_files(instances))


def _is_explainers_row(instance: Instance, made_by: object) -> bool:
    """It holds one explainer's scored pairs, and nothing that a person added."""
    if not (isinstance(made_by, dict) and "model" in made_by and len(instance.explainers) == 1):
        return False
    (name,) = instance.explainers
    method = EXPLAINERS.get(str(made_by.get("method")))
    for each in instance.interactions:
        kind = each.type if method and method.gives_types else None
        if each != Interaction(each.premise, each.hypothesis, kind, explainer=name, score=each.score):
            return False
    return True


def _cases(instances: Sequence[Instance], data_name: str, method: str) -> list[Case]:
    for number, instance in enumerate(instances, 1):
        if instance.hypothesis is None:
            raise ValueError(
                f"{data_name}, instance {number}, is a single text, and {method} finds pairs of spans across two. "
                "Score single texts with word scores (spanex_metric.rank_words)."
            )
    return own_cases([replace(instance, interactions=(), explainers=()) for instance in instances])


def _in_input_order(found: pa.Table, cases: Sequence[Case], origin: Json) -> list[Json]:
    by_key = dict(zip(found["instance"].to_pylist(), found["json"].to_pylist(), strict=True))
    rows = ExplainedRows()
    for case in sorted(cases, key=lambda case: case.position):
        rows.append(Explained(json.loads(by_key[case.key]), made_by=dict(origin)))
    return rows


def _note_gaps(name: str, rows: Sequence[Json], *, truncated: int) -> None:
    empty = sum(not row["interactions"] for row in rows)
    if empty:
        log.warning(
            "%s found no pair on %s; they are kept, with an empty explanation.", name, counted(empty, "instance")
        )
    if truncated:
        log.warning("Truncation hid some words of %s from the model.", counted(truncated, "instance"))
