"""What the verdict on reliance measures of an explanation, and of each draw of its chance."""

from collections.abc import Sequence

import numpy as np

from spanex_dataset.names import label_meaning
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.curves import Curve
from spanex_metric.core.game import Game
from spanex_metric.core.measuring import Asked
from spanex_metric.core.target import GOLD, verdict_class

LARGEST_DROP = "largest_drop"  # With both parts' spans out, or either's alone: two halves of a match may cancel.
DROP_ALONE = "drop_alone"  # With nothing but the spans.
# How far one part's spans move the class at most, with or without the other's.
SIDE_EFFECTS = PREMISE_EFFECT, HYPOTHESIS_EFFECT = "premise_effect", "hypothesis_effect"
DROP_COLUMNS = (LARGEST_DROP, DROP_ALONE, *SIDE_EFFECTS)


def drops_of(game: Game, asked: Asked, target: str | None) -> np.ndarray:
    """A line of `DROP_COLUMNS` for each curve. A ranking's are its AOPCs. What no verdict takes is NaN."""
    drops = np.full((len(asked.curves), len(DROP_COLUMNS)), np.nan)
    ends = np.cumsum([0, *(len(curve.points) for curve in asked.curves)])
    whole = []
    for number, curve in enumerate(asked.curves):
        if curve.view is not None or curve.control not in (None, MATCHED):
            continue
        if not curve.explanation.is_whole:
            for column, answers in enumerate((asked.without, asked.only)):
                after = answers[ends[number] : ends[number + 1], asked.target]
                drops[number, column] = (asked.intact[asked.target] - after).mean()
        elif not _cannot_justify_its_label(game, curve, target):
            whole.append(number)
    if whole:
        curves, points = [asked.curves[number] for number in whole], ends[whole]
        drops[whole] = _of_whole(game, curves, asked.without[points], asked.only[points], target)
    return drops


def _of_whole(
    game: Game, curves: Sequence[Curve], without: np.ndarray, only: np.ndarray, target: str | None
) -> np.ndarray:
    marked = game.marked(curve.ranking.words for curve in curves)
    is_premise = np.arange(marked.shape[1]) < len(game.layout.parts[0])
    sides = np.stack([marked & is_premise, marked & ~is_premise])
    has_words = sides.any(axis=2)
    is_pair = has_words.all(axis=0)
    each_side = np.stack([without, without])
    each_side[:, is_pair] = game.ask(~np.concatenate(sides[:, is_pair])).reshape(2, -1, without.shape[1])

    classes = {each: verdict_class(game, target, is_peoples=each) for each in (True, False)}
    followed = [classes[curve.explanation.is_peoples] for curve in curves]
    columns = np.array([index or 0 for index in followed])
    changes = game.intact()[columns] - np.stack([without, *each_side, only])[:, range(len(curves)), columns]
    both, premise, hypothesis, _ = changes
    effects = np.maximum(abs(changes[1:3]), abs(both - np.stack([hypothesis, premise])))
    changes = np.where([index is None for index in followed], abs(changes), changes)
    return np.column_stack([changes[:3].max(axis=0), changes[3], *np.where(has_words, effects, np.nan)])


def _cannot_justify_its_label(game: Game, curve: Curve, target: str | None) -> bool:
    """Taking evidence away can only raise "not enough information". A sentiment's "neutral" is another matter."""
    instance, explanation = game.case.instance, curve.explanation
    is_inference = game.labels is None or "entailment" in map(label_meaning, game.labels)
    is_undecided = instance.hypothesis is not None and label_meaning(instance.label or "") == "neutral" and is_inference
    is_in_the_first_text = not any(each.hypothesis for each in explanation.interactions)
    return explanation.is_peoples and target in (None, GOLD) and is_undecided and is_in_the_first_text
