"""The paper's protocol: train each backbone on each task three times, and keep the best by validation macro F1."""

import argparse
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spanex_cli._errors import clear_errors
from spanex_dataset._atomic import is_vacant, json_document, write_files
from spanex_dataset._hub import check_repo_name, prepare_repo
from spanex_dataset._schema import TASKS
from training.folder import CARD, RECORD, model_files, model_upload, read_json
from training.options import add_training_options, positive, run_from
from training.recipes import EPOCHS, RECIPES, Run, short_name

Plan = dict[str, dict[Path, Run]]


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    plan = _plan(options)
    repos = {name: f"{options.push_to_hub}/{name}" for name in plan} if options.push_to_hub else {}
    for repo in repos.values():
        check_repo_name(repo)
    if options.dry_run:
        for name, runs in plan.items():
            for folder, run in runs.items():
                state = "finished" if (folder / RECORD).is_file() else "to train"
                print(f"{state}: {run.model} on {run.task} for {run.epochs} epochs, in {folder}")
            print(f"keep the best in {options.out / name}" + (f" and upload it to {repos[name]}" if repos else ""))
        return

    from spanex_metric._running.processes import join_processes
    from training.finetuning import finetune

    processes = join_processes()
    for repo in repos.values() if processes.is_main else ():
        prepare_repo(repo, "model", private=options.private)
    for name, runs in plan.items():
        records = {
            folder: finetune(run, folder, processes, save_steps=options.save_steps) for folder, run in runs.items()
        }
        if processes.is_main:
            keep_best(records, options.out / name)
            if repos:
                print(model_upload(options.out / name, repos[name]).send(private=options.private))
        processes.wait()


def keep_best(records: Mapping[Path, Mapping[str, Any]], out: Path) -> None:
    """Copy the best run to `out`. A tie goes to the earlier one."""
    from training.cards import checkpoint_card

    f1 = {folder: record["results"]["validation"]["macro_f1"] for folder, record in records.items()}
    best = max(f1, key=f1.__getitem__)
    record = {**records[best], "candidates": {str(records[each]["settings"]["epochs"]): f1[each] for each in f1}}
    if (kept := read_json(out / RECORD)) != record:
        if not is_vacant(out) and "candidates" not in (kept or {}):
            raise FileExistsError(f"{out} holds something that this script did not put there. Move it, and run again.")
        staging = out.with_name(f".{out.name}.partial")
        write_files(staging, {CARD: checkpoint_card(record, out.name).encode(), RECORD: json_document(record)})
        for name, file in model_files(best).items():
            if name not in (CARD, RECORD):
                shutil.copyfile(file, staging / name)
        shutil.rmtree(out, ignore_errors=True)  # Only ever a copy of a run that stays in runs/.
        staging.replace(out)
    print(f"{out}: kept {best.name}, validation macro F1 {f1[best]:.4f}")


def _plan(options: argparse.Namespace) -> Plan:
    plan: Plan = {}
    for model in dict.fromkeys(options.model or RECIPES):
        for task in dict.fromkeys(options.task or TASKS):
            if (name := f"{short_name(model)}-{task}") in plan:
                raise ValueError(
                    f"Two backbones would both be kept as {name}. Train them into different --out folders."
                )
            own = {option: getattr(options, f"{task}_{option}") for option in ("data", "annotated")}
            plan[name] = {
                options.out / "runs" / f"{name}-{epochs}": run_from(
                    options, model=model, task=task, epochs=epochs, **own
                )
                for epochs in sorted(options.epochs)
            }
    return plan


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
