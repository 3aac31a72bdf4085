"""Signs that a model's answers are not what the scores take them for."""

import pandas as pd

from spanex_common.messages import counted, shown
from spanex_dataset.reading import option
from spanex_metric.core.windows import MEAN, RULES
from spanex_metric.models.kinds.function import ENGINE as FUNCTION
from spanex_metric.models.labels import common_classes
from spanex_metric.results.run import ScoredModel

_LOW_MASS = 0.5
_NEARLY_ALL = 0.9
_FEWEST_TO_TELL = 3


def answer_mass(rows: pd.DataFrame) -> float | None:
    """The mean probability that a prompted model puts on its answers at all."""
    mass = rows.drop_duplicates("instance").answer_mass
    return float(mass.mean()) if mass.notna().any() else None


def notes_on_answers(model: ScoredModel, rows: pd.DataFrame) -> list[str]:
    own = rows[rows.model == model.name].drop_duplicates("instance")
    mass = answer_mass(own)
    notes = []
    for rule, long in own.groupby("window_rule"):
        notes.append(f"{model.name} reads {counted(len(long), 'long text')} in windows, and {RULES[rule]}.")
        if rule == MEAN:
            notes.append(
                "That mean thins out what one sentence does, so a no covers only the text as a whole. For a checker of "
                f"claims, name the class for support: {option('labels', 'unsupported,supported')}."
            )
    gold = set(own.label) - {""}
    if model.labels and common_classes(model.labels, gold) is None:
        cure = option("data_labels", ",".join(model.labels))
        notes.append(
            f"{model.name} has no accuracy, and its verdicts cannot follow every gold label: its classes are "
            f"{shown(list(model.labels))}, and the data has {shown(sorted(gold))}. "
            + (f"Name the data's ids from 0, as in {cure}." if all(map(str.isdecimal, gold)) else "Give --labels.")
        )
    if model.engine == FUNCTION and len(own) and (own.probability == 1).all():
        notes.append(
            f"{model.name} gives every instance a probability of exactly 1. If it returns class ids, those are not "
            "probabilities, and the scores only count changed predictions."
        )
    if mass is not None and mass < _LOW_MASS:
        notes.append(
            f"{model.name} puts only {mass:.1%} of its probability on the answers, so its scores mean little. "
            "Change the template, or spell the answers as the model does."
        )
    if mass is not None and len(own) >= _FEWEST_TO_TELL:
        favourite = own.predicted.mode()[0]
        share = (own.predicted == favourite).mean()
        if share >= _NEARLY_ALL > (own.label == favourite).mean():
            notes.append(
                f"{model.name} predicts {favourite} for {share:.0%} of the instances, so its scores mean little."
            )
    return notes
