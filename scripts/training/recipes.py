"""How each backbone is trained, and the settings of one run."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

EPOCHS = (2, 3, 4)
WEIGHT_DECAY = 0.01
WARMUP_SHARE = 0.06
# In the order of the dataset's class ids.
LABEL_NAMES = {
    "snli": ("entailment", "neutral", "contradiction"),
    "fever": ("SUPPORTS", "NOT ENOUGH INFO", "REFUTES"),
}


def labels_of(task: str, version: int) -> tuple[str, ...]:
    """The classes of a run with this version of the record. A run keeps the version that it began with."""
    return ("SUPPORTS", "REFUTES", "NOT ENOUGH INFO") if (task, version) == ("fever", 1) else LABEL_NAMES[task]


class Recipe(NamedTuple):
    learning_rate: float = 2e-5
    batch_size: int = 32
    licence: str = "unknown"


# The authors give 2e-5 and 16 pairs on each of two cards.
RECIPES = {
    "google-bert/bert-base-cased": Recipe(2e-5, 32, "apache-2.0"),
    "google-bert/bert-base-uncased": Recipe(2e-5, 32, "apache-2.0"),
    "google-bert/bert-large-cased": Recipe(2e-5, 32, "apache-2.0"),
    "google-bert/bert-large-uncased": Recipe(2e-5, 32, "apache-2.0"),
    "FacebookAI/roberta-base": Recipe(2e-5, 32, "mit"),
    "FacebookAI/roberta-large": Recipe(2e-5, 32, "mit"),
}


def short_name(backbone: str) -> str:
    return backbone.rstrip("/").rsplit("/", 1)[-1]


def full_name(backbone: str) -> str:
    if Path(backbone).is_dir():
        return backbone
    return next((known for known in RECIPES if short_name(known) == backbone), backbone)


@dataclass(frozen=True)
class TrainingRun:
    """What a run is told. `batch_size` counts the pairs of one step over all processes."""

    model: str
    task: str
    data: str | None
    epochs: int
    learning_rate: float
    batch_size: int
    gradient_accumulation: int
    max_length: int
    precision: str
    seed: int
    max_train_samples: int | None
    max_eval_samples: int | None
    max_steps: int | None
