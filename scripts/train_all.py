"""The paper's protocol: train each backbone on each task three times, and keep the best by validation macro F1."""

import argparse
from itertools import product
from pathlib import Path
from typing import NamedTuple

from spanex_common.exits import clear_errors
from spanex_common.hub import check_repo_name, prepare_repo
from spanex_dataset.reading import Reading
from spanex_dataset.schema import TASKS
from training.data import TaskData
from training.model_folder import RUNS, model_upload
from training.options import add_training_options, positive, run_from
from training.recipes import EPOCHS, RECIPES, TrainingRun, short_name


class Choice(NamedTuple):
    """One model to keep, and the runs that it is chosen from."""

    kept: Path
    runs: dict[Path, TrainingRun]
    data: TaskData
    repo: str | None

    @property
    def any_run(self) -> TrainingRun:
        return next(iter(self.runs.values()))


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    schedule = _schedule(options)

    from spanex_metric.training.for_scripts import join_processes
    from training.faithfulness import complete_card
    from training.finetuning import check_backbone, finetune, needs_training
    from training.keeping import compared_epochs, is_removed, keep_best

    processes = join_processes()
    for choice in schedule:
        if choice.repo and processes.is_main and not options.dry_run:
            prepare_repo(choice.repo, "model", private=options.private)
    states = {}
    for choice in schedule:  # Everything is checked before anything is trained.
        choice.data.read(download=not options.dry_run)
        compared = compared_epochs(choice.kept, choice.any_run, choice.data, map(Path, options.model or ()))
        for folder, run in choice.runs.items():
            if run.epochs in compared and is_removed(folder):
                states[folder] = "compared already"
            else:
                states[folder] = "to train" if needs_training(run, choice.data, folder, processes) else "finished"
    if options.dry_run:
        for choice in schedule:
            check_backbone(choice.any_run)
        _print_plan(schedule, states)
        return

    for choice in schedule:
        for folder, run in choice.runs.items():
            if states[folder] != "compared already":
                finetune(run, choice.data, folder, processes, save_steps=options.save_steps)
        processes.wait()
        if processes.is_main:
            keep_best(choice.kept, choice.any_run, choice.data)
        processes.wait()
        complete_card(choice.kept, choice.any_run, choice.data, processes)
        if choice.repo and processes.is_main:
            print(model_upload(choice.kept, choice.repo).send(private=options.private))


def _print_plan(schedule: list[Choice], states: dict[Path, str]) -> None:
    for choice in schedule:
        for folder, run in choice.runs.items():
            print(f"{states[folder]}: {run.model} on {run.task} for {run.epochs} epochs, in {folder}")
        print(f"keep the best in {choice.kept}" + (f" and upload it to {choice.repo}" if choice.repo else ""))


def _schedule(options: argparse.Namespace) -> list[Choice]:
    data_of = {}
    for task in options.task or TASKS:
        folder, annotated = getattr(options, f"{task}_data"), getattr(options, f"{task}_annotated")
        data_of[task] = TaskData(task, folder, annotated, Reading.of(vars(options)))

    schedule: dict[str, Choice] = {}
    for model, task in product(dict.fromkeys(options.model or RECIPES), data_of):
        name = f"{short_name(model)}-{task}"
        if name in schedule:
            raise ValueError(f"Two backbones would both be kept as {name}. Train them into different --out folders.")
        repo = options.push_to_hub and f"{options.push_to_hub}/{name}"
        if repo:
            check_repo_name(repo)
        runs = {}
        for epochs in sorted(options.epochs):
            run = run_from(options, model=model, task=task, epochs=epochs, data=data_of[task].folder)
            runs[options.out / RUNS / f"{name}-{epochs}"] = run
        schedule[name] = Choice(options.out / name, runs, data_of[task], repo)
    return list(schedule.values())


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
