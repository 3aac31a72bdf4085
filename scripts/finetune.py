"""Fine-tune one backbone on SNLI or FEVER. Start it with `accelerate launch`; the same command resumes."""

import argparse
from dataclasses import asdict
from pathlib import Path

from spanex_common.exits import clear_errors
from spanex_common.hub import check_repo_name, prepare_repo
from spanex_dataset.schema import TASKS
from training.model_folder import model_upload
from training.options import add_training_options, positive, run_from


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="one of the paper's backbones, any Hub id, or a folder")
    parser.add_argument("--task", required=True, choices=TASKS)
    parser.add_argument("--out", required=True, type=Path, help="the folder for model, tokenizer and card")
    parser.add_argument("--data", help="a folder of train, validation and test files, in place of the Hub's")
    parser.add_argument("--epochs", type=positive(int), default=3, help="default: %(default)s")
    parser.add_argument("--annotated", help="annotated data, as for `spanex evaluate --data`, to score for the card")
    parser.add_argument("--push-to-hub", metavar="ORG/NAME", help="upload the finished model")
    add_training_options(parser)
    options = parser.parse_args(arguments)
    run, repo = run_from(options), options.push_to_hub
    if repo:
        check_repo_name(repo)
    if options.dry_run:
        print(f"Would train {asdict(run)} into {options.out}" + (f", and upload it to {repo}." if repo else "."))
        return

    from spanex_metric.for_training import join_processes
    from training.finetuning import finetune

    processes = join_processes()
    if repo and processes.is_main:
        prepare_repo(repo, "model", private=options.private)
    finetune(run, options.out, processes, save_steps=options.save_steps)
    if repo and processes.is_main:
        print(model_upload(options.out, repo).send(private=options.private))


if __name__ == "__main__":
    with clear_errors():
        main()
