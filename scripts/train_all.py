"""The paper's protocol: train each backbone on each task three times, and keep the best by validation macro F1."""

import argparse
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.exits import clear_errors
from spanex_common.hub import check_repo_name, prepare_repo
from spanex_common.writing import check_replaceable, is_vacant, json_document, write_files, write_new_folder
from spanex_dataset.schema import TASKS
from training.model_folder import CARD, RECORD, model_files, model_upload, read_json
from training.options import add_training_options, positive, run_from
from training.recipes import EPOCHS, RECIPES, Run, short_name

# For each model to keep, the folder and settings of each of its runs.
Schedule = dict[str, dict[Path, Run]]


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    schedule = _schedule(options)
    repos = {name: f"{options.push_to_hub}/{name}" for name in schedule} if options.push_to_hub else {}
    for repo in repos.values():
        check_repo_name(repo)
    backbones = [Path(model) for model in options.model or ()]
    for name in schedule:
        check_replaceable(options.out / name, "a model that this script kept", _is_kept_model, backbones)
    if options.dry_run:
        for name, runs in schedule.items():
            for folder, run in runs.items():
                state = "finished" if (folder / RECORD).is_file() else "to train"
                print(f"{state}: {run.model} on {run.task} for {run.epochs} epochs, in {folder}")
            print(f"keep the best in {options.out / name}" + (f" and upload it to {repos[name]}" if repos else ""))
        return

    from spanex_metric.for_training import join_processes
    from training.finetuning import finetune

    processes = join_processes()
    for repo in repos.values() if processes.is_main else ():
        prepare_repo(repo, "model", private=options.private)
    for name, runs in schedule.items():
        records = [finetune(run, folder, processes, save_steps=options.save_steps) for folder, run in runs.items()]
        if processes.is_main:
            keep_best(name, records[0]["settings"], options.out)
            if repos:
                print(model_upload(options.out / name, repos[name]).send(private=options.private))
        processes.wait()


def _is_kept_model(folder: Path) -> bool:
    return is_vacant(folder) or "candidates" in (read_json(folder / RECORD) or {})


def keep_best(name: str, settings: Json, root: Path) -> None:
    """Copy the best finished run among those that differ from `settings` only in epochs. Ties go to the shorter."""
    from training.cards import checkpoint_card

    found, by_epochs = {}, {}
    for folder in sorted((root / "runs").iterdir()):
        finished = read_json(folder / RECORD)
        if finished and {**finished["settings"], "epochs": 0} == {**settings, "epochs": 0}:
            found[folder] = finished
            by_epochs[finished["settings"]["epochs"]] = folder
    by_epochs = dict(sorted(by_epochs.items()))
    f1 = {epochs: found[folder]["results"]["validation"]["macro_f1"] for epochs, folder in by_epochs.items()}
    best, out = by_epochs[max(f1, key=f1.__getitem__)], root / name
    record = {**found[best], "candidates": {str(epochs): value for epochs, value in f1.items()}}
    if read_json(out / RECORD) != record:
        files = {file: path.read_bytes() for file, path in model_files(best).items() if file != RECORD}
        files |= {CARD: checkpoint_card(record, name).encode(), RECORD: json_document(record)}
        (write_new_folder if is_vacant(out) else write_files)(out, files)
    print(f"{out}: kept {best.name}, validation macro F1 {max(f1.values()):.4f}")


def _schedule(options: argparse.Namespace) -> Schedule:
    schedule: Schedule = {}
    for model in dict.fromkeys(options.model or RECIPES):
        for task in dict.fromkeys(options.task or TASKS):
            name = f"{short_name(model)}-{task}"
            if name in schedule:
                raise ValueError(
                    f"Two backbones would both be kept as {name}. Train them into different --out folders."
                )
            own = {option: getattr(options, f"{task}_{option}") for option in ("data", "annotated")}
            schedule[name] = {
                options.out / "runs" / f"{name}-{epochs}": run_from(
                    options, model=model, task=task, epochs=epochs, **own
                )
                for epochs in sorted(options.epochs)
            }
    return schedule


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", required=True, type=Path, help="gets a folder for each kept model, and runs/")
    parser.add_argument("--model", action="append", help="a backbone; may be repeated (default: the paper's six)")
    parser.add_argument("--task", action="append", choices=TASKS, help="default: both")
    parser.add_argument("--epochs", nargs="+", type=positive(int), default=EPOCHS, help="default: %(default)s")
    for task in TASKS:
        parser.add_argument(f"--{task}-data", metavar="FOLDER", help="local files in place of the Hub's")
        parser.add_argument(f"--{task}-annotated", metavar="DATA", help="annotated data to score for the cards")
    parser.add_argument("--push-to-hub", metavar="ORG", help="upload each kept model to ORG/BACKBONE-TASK")
    add_training_options(parser)
    return parser


if __name__ == "__main__":
    with clear_errors():
        main()
