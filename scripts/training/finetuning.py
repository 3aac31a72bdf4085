"""One run from start to finish: checks, training, record and card."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.messages import counted, log
from spanex_common.writing import (
    check_replaceable,
    check_writable,
    files_in,
    is_vacant,
    json_document,
    locked,
    write_scratch,
    writing_to,
)
from spanex_metric.training.for_scripts import Processes, is_native
from training.backbone import load_backbone
from training.cards import is_checkpoint_card
from training.data import Split, TaskData, left_out
from training.model_folder import CARD, FORMAT, RECORD, WORK, check_whole, read_record, write_record
from training.recipes import TrainingRun, labels_of
from training.settings import changes, check_unchanged, settings_of
from training.trainer import FINAL, has_checkpoint, train

_BEGUN = f"{WORK}/settings.json"


def needs_training(run: TrainingRun, data: TaskData, out: Path, processes: Processes) -> bool:
    """False if `out` holds this run, finished. It refuses whatever the training would, and changes nothing."""
    record = read_record(out / RECORD)
    if record:
        check_unchanged(out, changes(record["settings"], run, data, record["format"]))
        check_whole(out, record)
        return False

    passes = processes.count * run.gradient_accumulation
    if run.batch_size % passes:
        raise ValueError(f"--batch-size {run.batch_size} must be a multiple of {passes}: processes × accumulation.")
    precision, begun = _precision(run.precision, processes), _begun(out)
    check_writable(out)
    if not (is_vacant(out) or (out / _BEGUN).is_file()):
        raise FileExistsError(f"{out} is not empty, and holds no run of this script. Choose another --out.")
    # Someone may have written a README into the folder of an unfinished run.
    check_replaceable(out / CARD, "a card that this script wrote", is_checkpoint_card)
    if begun:
        check_unchanged(out, changes(begun, run, data, begun["format"]))
        if begun["resolved precision"] != precision:
            check_unchanged(out, [f"it began in {begun['resolved precision']}, and would go on in {precision}"])
    elif run.data:
        data.splits(run, FORMAT)
    return True


def check_backbone(run: TrainingRun) -> None:
    """For a dry run, which downloads none."""
    if Path(run.model).is_dir():
        load_backbone(run.model, run.task, labels_of(run.task, FORMAT), run.seed)


def finetune(run: TrainingRun, data: TaskData, out: Path, processes: Processes, *, save_steps: int) -> None:
    """Leave model, tokenizer, card and record in `out`. A finished run is not repeated."""
    if needs_training(run, data, out, processes):
        with claimed(out, processes):
            if needs_training(run, data, out, processes):  # Another may have had the folder meanwhile.
                _train_into(out, run, data, processes, save_steps)
    elif processes.is_main:
        if (out / _BEGUN).is_file():  # It was killed while it cleared up.
            shutil.rmtree(out / WORK, ignore_errors=True)
        print(f"{out} is already finished.")


@contextmanager
def claimed(out: Path, processes: Processes) -> Iterator[None]:
    """For these processes alone. A killed run lets go."""
    processes.wait()
    with locked(out, wait=False) if processes.is_main else nullcontext():
        processes.wait()
        yield
    processes.wait()


def _begun(out: Path) -> Json | None:
    """The settings of an unfinished run, if it has anything to resume from."""
    return read_record(out / _BEGUN) if has_checkpoint(out / WORK) else None


def _train_into(out: Path, run: TrainingRun, data: TaskData, processes: Processes, save_steps: int) -> None:
    begun, precision = _begun(out), _precision(run.precision, processes)
    form = begun["format"] if begun else FORMAT
    splits, settings = data.splits(run, form), settings_of(run, data, form)
    _note_rows(splits)
    backbone = load_backbone(run.model, run.task, labels_of(run.task, form), run.seed)
    if backbone.has_new_head and not begun:
        log.warning("%s has no trained head that names the classes of %s, so it gets a new one.", run.model, run.task)
    processes.wait()
    if processes.is_main and not begun:
        write_scratch(out / _BEGUN, json_document({"format": form, **settings, "resolved precision": precision}))

    # A run of the first format ordered its pairs by the size of a pass, and must go on in that order.
    early_passes = begun["processes"] * begun["gradient_accumulation"] if begun and form == 1 else 1
    resolved, grouped_by = replace(run, precision=precision), run.batch_size // early_passes
    outcome = train(resolved, backbone, splits, out / WORK, processes, save_steps=save_steps, grouped_by=grouped_by)
    if processes.is_main:
        record = {"format": form, "settings": settings, "data": {name: each.summary for name, each in splits.items()}}
        record |= {"precision": precision, "processes": processes.count, **outcome}
        record |= {"early_passes": early_passes} if form == 1 else {"new_head": backbone.has_new_head}
        record["versions"] = {name: version(name) for name in ("spanex", "torch", "transformers")}
        _finish(out, record)


def _finish(out: Path, record: Json) -> None:
    final = out / WORK / FINAL
    files = files_in(final)
    with writing_to(out):
        for name in files:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (final / name).replace(out / name)
    write_record(out, {**record, "files": files, "faithfulness": None})
    shutil.rmtree(out / WORK)
    print(f"{out}: {json.dumps(record['results'])}")


def _note_rows(splits: dict[str, Split]) -> None:
    for name, (_, summary) in splits.items():
        if left_out(summary):
            log.warning("Rows left out of %s: %s.", name, left_out(summary))
        if summary.get("set_aside"):
            size = counted(summary["labelled"], "training pair")
            log.warning("The data has no validation split, so %s are set aside, by the seed.", size)
        if summary.get("leaked"):
            size = counted(summary["leaked"], "row")
            log.warning("This run was begun with %s of validation or test in train, and keeps them.", size)


def _precision(asked: str, processes: Processes) -> str:
    device, launchers = processes.device, os.environ.get("ACCELERATE_MIXED_PRECISION")
    if asked == "auto" and launchers in ("bf16", "fp16"):
        asked = str(launchers)
    if asked == "fp16" and device.type != "cuda":
        raise ValueError(f"Training in fp16 needs a CUDA device, and this is {device.type}. Use --precision fp32.")
    if asked != "auto":
        return asked
    return "bf16" if is_native("bf16", device) else "fp16" if device.type == "cuda" else "fp32"
