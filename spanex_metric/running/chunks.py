"""Score one model chunk by chunk, sharing the instances among processes and reusing saved work."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
from tqdm.auto import tqdm

from spanex_common.messages import counted, log
from spanex_common.tables import printable
from spanex_metric.core.cases import Case
from spanex_metric.core.plan import Plan
from spanex_metric.models.model import Model
from spanex_metric.results.summary import library_versions
from spanex_metric.running.processes import Processes
from spanex_metric.running.saved_chunks import SavedChunks, load_chunk, save_chunk
from spanex_metric.running.scoring import Scored, score_chunk

CHUNK_INSTANCES = 32


def chunks_of(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + CHUNK_INSTANCES] for start in range(0, len(items), CHUNK_INSTANCES))


def progress_bar(name: str, total: int, *, shown: bool) -> Any:
    layout = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} instances [{elapsed}<{remaining}]"
    # Fractions of instances are added up, so the total leaves room for rounding.
    return tqdm(
        desc=printable(name), total=total + 1e-6, bar_format=layout, leave=False, mininterval=0.5, disable=not shown
    )


def score_model(
    source: Model,
    cases: Sequence[Case],
    plan: Plan,
    processes: Processes,
    saved: SavedChunks | None,
    *,
    progress: bool,
) -> tuple[pa.Table, dict[str, Any]]:
    """The model's rows from all processes, and what the results say of the model."""
    own = cases[processes.rank :: processes.count]
    device = source.device_name(processes.device)
    identity = (source.name, source.revision, source.labels, device, plan, library_versions())
    chunks: list[Scored] = []
    reused = 0
    with ExitStack() as stack:
        classifier, bar = None, None
        for chunk in chunks_of(own):
            path = saved.path(identity, chunk) if saved and source.revision else None
            if path and (scored := load_chunk(path)):
                reused += len(chunk)
            else:
                if classifier is None or bar is None:
                    classifier = stack.enter_context(source.open(plan.settings, processes.device))
                    bar = stack.enter_context(
                        progress_bar(source.name, len(own) - reused, shown=progress and processes.is_main)
                    )
                scored = score_chunk(chunk, source, classifier, plan, _advancing(bar, len(chunk)))
                if path:
                    save_chunk(path, scored)
            chunks.append(scored)
    if reused:
        log.warning("Resumed %s: %s had been scored already.", source.name, counted(reused, "instance"))

    chunks = processes.gather(chunks)
    details = {
        "name": source.name,
        "revision": source.revision,
        "labels": source.labels and list(source.labels),
        "labels_given": source.labels_given,
        "device": device,
        "engine": "; ".join(sorted({chunk.engine for chunk in chunks})),
        "precision": plan.settings.precision,
        "precision_error": _precision_error([error for chunk in chunks for error in chunk.precision_errors]),
    }
    return pa.concat_tables(chunk.rows for chunk in chunks).sort_by("instance"), details


def _advancing(bar: Any, instances: int) -> Any:
    return lambda share: bar.update(share * instances)


def _precision_error(errors: Sequence[tuple[float, bool]]) -> dict[str, float] | None:
    if not errors:
        return None
    changes, flips = zip(*errors, strict=True)
    return {"inputs": len(errors), "mean": sum(changes) / len(changes), "max": max(changes), "flipped": sum(flips)}
