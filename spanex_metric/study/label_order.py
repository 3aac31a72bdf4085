"""Catch gold labels that are the model's class ids, and were read in another order."""

import math
from collections import Counter
from collections.abc import Sequence

from spanex_dataset.names import label_meaning
from spanex_dataset.reading import Reading, option
from spanex_metric.core.cases import Case
from spanex_metric.core.game import Games
from spanex_metric.core.settings import Settings
from spanex_metric.running.job import Turn

_MOST_ASKED = 100
_LUCK = 0.02  # Six instances that all fit are enough.


class LabelOrderError(ValueError):
    pass


def check_label_order(turn: Turn, cases: Sequence[Case], reading: Reading, settings: Settings) -> None:
    """Only the classes that the two orders number differently can tell them apart."""
    model = turn.model
    as_read, models_own = (list(map(label_meaning, names or ())) for names in (reading.class_names, model.labels))
    if as_read == models_own or sorted(as_read) != sorted(models_own):
        return
    moved = {name for name in as_read if as_read.index(name) != models_own.index(name)}
    telling = [case for case in cases if label_meaning(case.instance.label or "") in moved]
    telling = sorted(telling, key=lambda case: case.key)[:_MOST_ASKED]
    if not telling:
        return
    games = Games(turn.classifier, settings.rules, model.labels)
    predictions = games.play(telling, lambda game: int(game.intact().argmax()))

    sizes, by_number, by_name = Counter[str](), Counter[str](), 0
    for case, predicted in zip(telling, predictions, strict=True):
        label = label_meaning(str(case.instance.label))
        sizes[label] += 1
        by_number[label] += predicted == as_read.index(label)
        by_name += predicted == models_own.index(label)
    # One class alone may fit because the model always predicts it.
    fits_most_of_two = sum(2 * by_number[label] > size for label, size in sizes.items()) >= 2
    if fits_most_of_two and _is_clear_lead(by_number.total(), by_name):
        read, own = ",".join(reading.class_names), ",".join(model.labels or ())
        raise LabelOrderError(
            f"The labels are numbers, and were read as {read}. They seem to be {model.name}'s class ids: of "
            f"{len(telling)} instances, it gets {by_number.total()} right in its own order, and {by_name} as they were "
            f"read. If they are, give {option('data_labels', own)}. If they were read rightly, say so with "
            f"--data-labels {read}, and check the model's class names (--labels)."
        )


def _is_clear_lead(wins: int, losses: int) -> bool:
    """Two to one, and by a sign test."""
    luck = sum(math.comb(wins + losses, count) for count in range(losses + 1)) / 2 ** (wins + losses)
    return bool(wins >= 2 * losses and luck < _LUCK)
