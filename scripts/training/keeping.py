"""Keep the best of the runs that differ only in their epochs. No model is replaced unless another folder has it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.messages import log
from spanex_common.writing import check_replaceable, free_name, is_vacant, locked
from training.data import TaskData
from training.model_folder import (
    RECORD,
    RUNS,
    check_whole,
    missing_files,
    model_files,
    read_record,
    write_record,
)
from training.recipes import TrainingRun, labels_of
from training.settings import changes, check_unchanged


def compared_epochs(kept: Path, run: TrainingRun, data: TaskData, backbones: Iterable[Path] = ()) -> dict[int, float]:
    """The validation F1 of each run that the kept model was chosen from. One with other settings is refused."""
    check_replaceable(kept, "a model that this script kept", _is_kept_model, backbones)
    record = read_record(kept / RECORD)
    if record is None:
        return {}
    check_unchanged(kept, _changes_besides_epochs(record, run, data))
    check_whole(kept, record)
    return {int(epochs): f1 for epochs, f1 in record["candidates"].items()}


def is_removed(folder: Path) -> bool:
    """People delete the runs, or their weights, once the best is kept."""
    record = read_record(folder / RECORD)
    return record is None or bool(missing_files(folder, record))


def keep_best(kept: Path, run: TrainingRun, data: TaskData) -> None:
    """By validation macro F1. Ties go to the shorter run."""
    with locked(kept.parent):
        f1_by_epochs, earlier = compared_epochs(kept, run, data), read_record(kept / RECORD)
        finished = _finished_runs(kept.parent / RUNS, run, data)
        is_only_copy = earlier is not None and not any(_is_same_model(earlier, each) for each in finished.values())
        if earlier and is_only_copy:
            finished[kept] = earlier
        for record in sorted(finished.values(), key=_f1):
            f1_by_epochs[_epochs(record)] = _f1(record)
        best = max(finished, key=lambda folder: (_f1(finished[folder]), -_epochs(finished[folder])))
        candidates = {str(epochs): f1_by_epochs[epochs] for epochs in sorted(f1_by_epochs)}

        if earlier and _is_same_model(earlier, finished[best]):
            if candidates != earlier["candidates"]:
                write_record(kept, {**earlier, "candidates": candidates})
        else:
            if earlier and is_only_copy:
                aside = free_name(kept.parent / RUNS / f"{kept.name}-earlier")
                write_record(aside, earlier, model_files(kept))
                log.warning("%s held the only copy of its model, which is now in %s.", kept, aside)
            if earlier and labels_of(run.task, earlier["format"]) != labels_of(run.task, finished[best]["format"]):
                log.warning("The model that replaces %s has its classes in another order. See its card.", kept)
            write_record(kept, {**finished[best], "candidates": candidates}, model_files(best))
    print(f"{kept}: kept the run of {_epochs(finished[best])} epochs, validation macro F1 {_f1(finished[best]):.4f}")


def _finished_runs(root: Path, run: TrainingRun, data: TaskData) -> dict[Path, Json]:
    finished = {}
    for path in sorted(root.glob(f"*/{RECORD}")):
        record = read_record(path)
        if record and not missing_files(path.parent, record) and not _changes_besides_epochs(record, run, data):
            finished[path.parent] = record
    return finished


def _changes_besides_epochs(record: Json, run: TrainingRun, data: TaskData) -> list[str]:
    return changes(record["settings"], replace(run, epochs=_epochs(record)), data, record["format"])


def _is_kept_model(folder: Path) -> bool:
    return is_vacant(folder) or "candidates" in (read_record(folder / RECORD) or {})


def _is_same_model(one: Json, other: Json) -> bool:
    return all(one[name] == other[name] for name in ("settings", "losses", "results"))


def _epochs(record: Json) -> int:
    return int(record["settings"]["epochs"])


def _f1(record: Json) -> float:
    return float(record["results"]["validation"]["macro_f1"])
