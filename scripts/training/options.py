"""Command-line options that the training scripts share."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from typing import TypeVar

from spanex_dataset.reading import READ_OPTIONS
from training.recipes import RECIPES, Recipe, TrainingRun, full_name

Number = TypeVar("Number", int, float)


def positive(kind: Callable[[str], Number]) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        value = kind(text)
        if not 0 < value < float("inf"):
            raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
        return value

    return number


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**32:
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to {2**32 - 1}")
    return int(text)


def add_training_options(parser: argparse.ArgumentParser) -> None:
    add, count = parser.add_argument, positive(int)
    add("--learning-rate", type=positive(float), help="default: the backbone's recipe")
    add("--batch-size", type=count, help="pairs in one optimiser step, over all processes (default: the recipe)")
    add("--gradient-accumulation", type=count, default=1, help="split each step into this many passes, to save memory")
    add("--max-length", type=count, default=512, help="tokens in a pair (default: %(default)s)")
    add("--precision", choices=("auto", "fp32", "bf16", "fp16"), default="auto", help="auto: mixed where it is native")
    add("--seed", type=seed, default=0)
    add("--max-train-samples", type=count, help="train on a seeded random subset")
    add("--max-eval-samples", type=count, help="validate and test on seeded random subsets")
    add("--max-steps", type=count, help="train for this many steps, whatever the epochs")
    add("--save-steps", type=count, default=500, help="steps between checkpoints (default: %(default)s)")
    for name, meaning in READ_OPTIONS.items():
        add(f"--{name.replace('_', '-')}", action="append" if name == "columns" else "store", help=meaning)
    add_upload_options(parser)


def add_upload_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--private", action="store_true", help="create Hub repositories as private")
    parser.add_argument("--dry-run", action="store_true", help="print the plan and change nothing")


def run_from(options: argparse.Namespace, **overrides: object) -> TrainingRun:
    values = vars(options).copy()
    values.update(overrides)
    values["model"] = full_name(values["model"])
    recipe = RECIPES.get(values["model"], Recipe())
    values["learning_rate"] = values["learning_rate"] or recipe.learning_rate
    values["batch_size"] = values["batch_size"] or recipe.batch_size
    return TrainingRun(**{field.name: values[field.name] for field in fields(TrainingRun)})
