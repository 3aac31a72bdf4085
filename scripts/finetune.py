"""Fine-tune one backbone on SNLI or FEVER. Start it with `accelerate launch`; the same command resumes."""

import argparse
from dataclasses import asdict
from pathlib import Path

from spanex_common.exits import clear_errors
from spanex_common.hub import check_repo_name, prepare_repo
from spanex_dataset.reading import Reading
from spanex_dataset.schema import TASKS
from training.data import TaskData
from training.model_folder import model_upload
from training.options import add_training_options, positive, run_from


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="one of the paper's backbones, any Hub id, or a folder")
    parser.add_argument("--task", required=True, choices=TASKS)
    parser.add_argument("--out", required=True, type=Path, help="the folder for model, tokenizer and card")
    parser.add_argument("--data", help="a built or saved dataset, or a folder of train and other files")
    parser.add_argument("--epochs", type=positive(int), default=3, help="default: %(default)s")
    parser.add_argument("--annotated", help="annotated data, as for `spanex evaluate --data`, to score for the card")
    parser.add_argument("--push-to-hub", metavar="ORG/NAME", help="upload the finished model")
    add_training_options(parser)
    options = parser.parse_args(arguments)
    run, repo = run_from(options), options.push_to_hub
    if repo:
        check_repo_name(repo)

    from spanex_metric.training.for_scripts import join_processes
    from training.faithfulness import complete_card
    from training.finetuning import check_backbone, finetune, needs_training

    processes, out = join_processes(), options.out
    if repo and processes.is_main and not options.dry_run:
        prepare_repo(repo, "model", private=options.private)
    data = TaskData(run.task, run.data, options.annotated, Reading.of(vars(options)))
    data.read(download=not options.dry_run)
    if options.dry_run:
        is_due = needs_training(run, data, out, processes)
        check_backbone(run)
        print(f"Would train {asdict(run)} into {out}." if is_due else f"{out} is already finished.")
        if options.annotated:
            print(f"Its card would have its scores on {options.annotated}.")
        if repo:
            print(f"Would upload it to {repo}.")
        return

    finetune(run, data, out, processes, save_steps=options.save_steps)
    complete_card(out, run, data, processes)
    if repo and processes.is_main:
        print(model_upload(out, repo).send(private=options.private))


if __name__ == "__main__":
    with clear_errors():
        main()
