"""Run an explainer over instances."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from spanex_common.messages import check_choice, counted, log, shown
from spanex_common.writing import check_rows_replaceable, json_lines, write_file
from spanex_dataset.reading import credited, read_data
from spanex_dataset.schema import to_row
from spanex_metric.choices import DEFAULT_BUDGET, Method, Operator
from spanex_metric.core.cases import Case
from spanex_metric.core.controls import CONTROL_NAMES
from spanex_metric.core.explanation import ANNOTATION
from spanex_metric.core.game import Games
from spanex_metric.core.settings import Precision, Settings, check_positive
from spanex_metric.explainers.methods import EXPLAINERS, Options
from spanex_metric.models.forward.hardware import best_device
from spanex_metric.models.kinds import model_of
from spanex_metric.models.model import NO_ATTENTION, with_operator
from spanex_metric.notebook import Explained, ExplainedRows
from spanex_metric.running.chunks import chunks_of, progress_bar


def explain(
    model: Any,
    instances: Any,
    *,
    method: Method = "occlusion",
    tokenizer: Any = None,
    out: str | os.PathLike[str] | None = None,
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
) -> list[dict[str, Any]]:
    """One row for each instance, with its `top_k` span pairs as scored interactions under `name` (the method's).

    The rows go straight into `score` and `evaluate`, show as highlighted text in a notebook, and are written to `out`
    as JSON Lines. `occlusion` spends at most `budget` forward passes on an instance. `attention` reads one `layer`,
    and one `head` or the mean over all.
    """
    check_choice("method", method, get_args(Method))
    for option, value in (("top_k", top_k), ("budget", budget), ("limit", limit)):
        check_positive(option, value)
    name = (name or method).strip()
    if name in ("", ANNOTATION, *CONTROL_NAMES):
        raise ValueError(f"The name {shown(name)} is reserved. Give the explainer another.")
    given = Options(budget, layer, head, seed)
    if method == "occlusion" and (layer, head) != (-1, None):
        raise ValueError("A layer or head means nothing to occlusion. Leave them out, or use the attention method.")
    if out is not None:
        check_rows_replaceable(Path(out), instances)
    data = read_data(instances, split)
    pairs = data.instances[:limit]
    if single := next((number for number, each in enumerate(pairs, 1) if each.hypothesis is None), None):
        raise ValueError(
            f"{data.name}, instance {single}, is a single text, and {method} finds pairs of spans across two. "
            "Score single texts with word scores (spanex_metric.rank_words)."
        )
    source = model_of(model, tokenizer)
    if method == "attention" and not source.can_attend:
        raise ValueError(f"The function {source.name} {NO_ATTENTION}")
    settings = with_operator(Settings(operator, precision=precision), [source])
    options = (
        {"budget": budget, "operator": settings.operator}
        if method == "occlusion"
        else {"layer": layer, "head": head, "seed": seed}
    )
    origin = {"method": method, "model": source.name, "revision": source.revision, "precision": precision, **options}

    rows, truncated = ExplainedRows(), 0
    with source.open(settings, best_device()) as classifier, progress_bar(name, len(pairs), shown=progress) as bar:
        found = []
        for chunk in chunks_of([Case("", instance) for instance in pairs]):
            found += Games(classifier).play(
                chunk, lambda game: (EXPLAINERS[method].find_pairs(game, given), bool(game.cut))
            )
        for instance, (interactions, is_cut) in zip(pairs, found, strict=True):
            best = sorted(interactions, key=lambda each: -(each.score or 0))[:top_k]
            explained = replace(instance, interactions=credited(best, name), explainers=(name,))
            rows.append(Explained(to_row(explained), made_by=dict(origin)))
            truncated += is_cut
            bar.update()
    if empty := sum(not row["interactions"] for row in rows):
        log.warning(
            "%s found no pair on %s; they are kept, with an empty explanation.", name, counted(empty, "instance")
        )
    if truncated:
        log.warning("Truncation hid some words of %s from the model.", counted(truncated, "instance"))
    if out is not None:
        write_file(Path(out), json_lines(rows))
    return rows
