"""The checkpoints that the paper evaluates, with the F1 that its authors report for them."""

from typing import NamedTuple


class Checkpoint(NamedTuple):
    repo: str
    test_f1: float
    spanex_f1: float


# Their configs are not known to name any labels.
LABEL_ORDERS = {"snli": ("entailment", "neutral", "contradiction"), "fever": ("supports", "refutes", "nei")}

CHECKPOINTS = {
    "google-bert/bert-base-cased": {
        "snli": Checkpoint("boychaboy/SNLI_bert-base-cased", 90.19, 90.91),
        "fever": Checkpoint("sagnikrayc/bert-base-cased-fever", 86.21, 68.88),
    },
    "google-bert/bert-base-uncased": {
        "snli": Checkpoint("boychaboy/SNLI_bert-base-uncased", 90.11, 91.16),
        "fever": Checkpoint("sagnikrayc/bert-base-uncased-fever", 86.00, 83.13),
    },
    "google-bert/bert-large-cased": {
        "snli": Checkpoint("boychaboy/SNLI_bert-large-cased", 91.16, 91.86),
        "fever": Checkpoint("sagnikrayc/bert-large-cased-fever", 87.19, 46.79),
    },
    "google-bert/bert-large-uncased": {
        "snli": Checkpoint("boychaboy/SNLI_bert-large-uncased", 91.26, 92.48),
        "fever": Checkpoint("sagnikrayc/bert-large-uncased-fever", 87.56, 83.00),
    },
    "FacebookAI/roberta-base": {
        "snli": Checkpoint("pepa/roberta-base-snli", 89.86, 90.65),
        "fever": Checkpoint("sagnikrayc/roberta-base-fever", 88.23, 81.13),
    },
    "FacebookAI/roberta-large": {
        "snli": Checkpoint("pepa/roberta-large-snli", 89.83, 90.55),
        "fever": Checkpoint("sagnikrayc/roberta-large-fever", 88.55, 85.99),
    },
}


def _repos(task: str) -> list[str]:
    return [by_task[task].repo for by_task in CHECKPOINTS.values()]


MODEL_SETS = {"paper:snli": _repos("snli"), "paper:fever": _repos("fever")}
KNOWN_TASKS = dict.fromkeys(_repos("snli"), "snli") | dict.fromkeys(_repos("fever"), "fever")
