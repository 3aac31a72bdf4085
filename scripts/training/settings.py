"""What decides a run's weights, and whether a folder holds that same run."""

from dataclasses import asdict
from pathlib import Path

from spanex_common.arguments import Json
from spanex_metric.training.for_scripts import folder_digest
from training.data import TaskData
from training.recipes import TrainingRun


def settings_of(run: TrainingRun, data: TaskData, version: int) -> Json:
    return _options(run) | _inputs(run, data, version)


def changes(saved: Json, run: TrainingRun, data: TaskData, version: int) -> list[str]:
    """How the run differs from the saved settings. The data is read only if the options are the same."""
    options = _options(run)
    del options["gradient_accumulation"]  # One batch gives one update, however it is split.
    return _changed(saved, options) or _changed(saved, _inputs(run, data, version))


def check_unchanged(out: Path, changed: list[str]) -> None:
    if changed:
        raise ValueError(f"{out} holds a run with other settings ({'; '.join(changed)}). Choose another --out.")


def _options(run: TrainingRun) -> Json:
    """The record is published, so a file or folder appears in it as `./NAME`."""
    options = asdict(run)
    for name in ("model", "data"):
        if options[name] and Path(options[name]).exists():
            options[name] = f"./{Path(options[name]).resolve().name}"
    return options


def _inputs(run: TrainingRun, data: TaskData, version: int) -> Json:
    digests = {f"{name} data": split.summary["digest"] for name, split in data.splits(run, version).items()}
    return {**digests, "backbone files": folder_digest(Path(run.model)) if Path(run.model).is_dir() else None}


def _changed(saved: Json, wanted: Json) -> list[str]:
    return [f"{name} was {saved.get(name)}, now {value}" for name, value in wanted.items() if saved.get(name) != value]
