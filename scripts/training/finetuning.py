"""One run from start to finish: data, training, scores, card."""

import json
import shutil
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.writing import (
    check_replaceable,
    check_writable,
    is_vacant,
    json_document,
    write_file,
    write_files,
    writing_to,
)
from spanex_dataset.reading import Data, Reading, read_data
from spanex_metric import FaithfulnessCallback, Result
from spanex_metric.choices import SCORE_COLUMNS
from spanex_metric.for_training import Processes, folder_digest, is_native
from training.cards import checkpoint_card, is_checkpoint_card
from training.data import digest, load_splits
from training.model_folder import CARD, RECORD, WORK, check_same, read_json
from training.recipes import Run
from training.trainer import train


def finetune(run: Run, out: Path, processes: Processes, *, save_steps: int) -> Json:
    """Leave model, tokenizer, card and record in `out`, and return the record. A finished run is not repeated."""
    reading = run.reading()
    splits = load_splits(run, reading)
    data = {name: split.summary() for name, split in splits.items()}
    settings = {**_without_local_paths(run), **{f"{name} data": summary["digest"] for name, summary in data.items()}}
    annotated = _annotated(run, reading)
    reading.finish()
    settings["annotated data"] = annotated and digest(annotated.instances)
    settings["backbone files"] = folder_digest(Path(run.model)) if Path(run.model).is_dir() else None
    record = read_json(out / RECORD)
    if record:
        check_same(out, record["settings"], settings)
        if processes.is_main:
            print(f"{out} is already finished.")
        return record

    passes = processes.count * run.gradient_accumulation
    if run.batch_size % passes:
        raise ValueError(f"--batch-size {run.batch_size} must be a multiple of {passes}: processes × accumulation.")
    precision = _precision(run.precision, processes)
    _claim(out, {**settings, "processes": processes.count, "resolved precision": precision}, processes)
    faithfulness = FaithfulnessCallback(annotated) if annotated else None
    outcome = train(replace(run, precision=precision), splits, out / WORK, processes, save_steps, faithfulness)

    record = {"format": 1, "settings": settings, "data": data, "precision": precision, "processes": processes.count}
    record |= {**outcome, "versions": {name: version(name) for name in ("spanex", "torch", "transformers")}}
    if processes.is_main:
        _check_card(out)
        final = out / WORK / "final"
        record["faithfulness"] = _figures(faithfulness.result) if faithfulness and faithfulness.result else None
        with writing_to(out):
            for file in final.iterdir():
                file.replace(out / file.name)
        write_files(out, {CARD: checkpoint_card(record, out.resolve().name).encode(), RECORD: json_document(record)})
        shutil.rmtree(out / WORK)
        print(f"{out}: {json.dumps(record['results'])}")
    processes.wait()
    return record


def _without_local_paths(run: Run) -> Json:
    """The record is published, so a file or folder appears in it as `./NAME`."""
    settings = asdict(run)
    for name in ("columns", "data_labels", "bad_spans", "encoding"):
        del settings[name]  # The data's digests say what they led to.
    for name in ("model", "data", "annotated"):
        if settings[name] and Path(settings[name]).exists():
            settings[name] = f"./{Path(settings[name]).resolve().name}"
    return settings


def _claim(out: Path, settings: Json, processes: Processes) -> None:
    """Make sure that `out` is new, or holds this same run unfinished."""
    check_writable(out)
    saved = read_json(out / WORK / "settings.json")
    if saved is None and not is_vacant(out):
        raise FileExistsError(f"{out} is not empty, and holds no run of this script. Choose another --out.")
    if saved and any((out / WORK).glob("checkpoint-*")):
        check_same(out, saved, settings)
    _check_card(out)
    processes.wait()
    if processes.is_main:
        write_file(out / WORK / "settings.json", json_document(settings))


def _check_card(out: Path) -> None:
    """Someone may have written a README into the folder of an unfinished run."""
    check_replaceable(out / CARD, "a card that this script wrote", is_checkpoint_card)


def _precision(asked: str, processes: Processes) -> str:
    device = processes.device
    if asked == "fp16" and device.type != "cuda":
        raise ValueError(f"Training in fp16 needs a CUDA device, and this is {device.type}. Use --precision auto.")
    if asked != "auto":
        return asked
    return "bf16" if is_native("bf16", device) else "fp16" if device.type == "cuda" else "fp32"


def _annotated(run: Run, reading: Reading) -> Data | None:
    """The annotated instances of this run's task, read now so that a bad file fails before the training."""
    if run.annotated is None:
        return None
    data = read_data(run.annotated, None, reading)
    instances = [each for each in data.instances if each.task in (None, run.task) and each.annotations]
    if not instances:
        raise ValueError(f"{data.name} has no annotated {run.task} instance. Give another --annotated.")
    name = Path(data.name).name if data.name == run.annotated else data.name
    return Data(name, [replace(each, interactions=tuple(each.annotations), explainers=()) for each in instances])


def _figures(result: Result) -> Json:
    figures = {
        name: result.summary[name] for name in ("data", "n", "instances", "operator", "protocol", *SCORE_COLUMNS)
    }
    verdicts = result.analysis.verdicts[["question", "verdict", "effect", "low", "high", "n", "reason"]]
    return {**figures, "verdicts": verdicts.astype(object).where(verdicts.notna(), None).to_dict("records")}
