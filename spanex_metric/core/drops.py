"""What the verdict on reliance measures of an explanation, and of each draw of its chance."""

from collections.abc import Sequence

import numpy as np

from spanex_dataset.names import label_meaning
from spanex_dataset.schema import PARTS
from spanex_metric.core.chance import MATCHED
from spanex_metric.core.curves import Curve
from spanex_metric.core.game import Game
from spanex_metric.core.measuring import Asked
from spanex_metric.core.pair_tests import cut_sources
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
    # Under a half, a ranking may be for a classifier's class 0, or for a scorer's score.
    may_be_a_low_score = game.has_one_output and target is None and asked.target == 0
    cut = cut_sources(game)
    whole = []
    for number, curve in enumerate(asked.curves):
        if curve.view is not None or curve.control not in (None, MATCHED):
            continue
        if not curve.explanation.is_whole:
            points = slice(ends[number], ends[number + 1])
            changes = (
                asked.intact[asked.target] - np.stack([asked.without[points], asked.only[points]])[..., asked.target]
            )
            drops[number, :2] = (abs(changes) if may_be_a_low_score else changes).mean(axis=1)
        elif curve.control is None and curve.explanation.explainer in cut:
            continue
        elif not _cannot_justify_its_label(game, curve, target):
            whole.append(number)
    if whole:
        curves, firsts = [asked.curves[number] for number in whole], ends[whole]
        only = np.add.reduceat(asked.only, ends[:-1])[whole] / np.diff(ends)[whole, None]
        drops[whole] = _of_whole(game, curves, asked.without[firsts], only, target)
    return drops


def _of_whole(
    game: Game, curves: Sequence[Curve], without: np.ndarray, only: np.ndarray, target: str | None
) -> np.ndarray:
    """In the arrays, the first of two is the premise's, and the second the hypothesis's."""
    is_premise = np.arange(len(game.layout)) < len(game.layout.parts[0])
    parts = np.stack([is_premise, ~is_premise])[:, None] & game.marked([game.visible])
    sides = parts & game.marked(curve.ranking.words for curve in curves)
    has_words = sides.any(axis=2)
    is_pair = has_words.all(axis=0)
    without_a_side = np.stack([without, without])
    without_a_side[:, is_pair] = game.ask(~np.concatenate(sides[:, is_pair])).reshape(2, -1, without.shape[1])

    classes = {each: verdict_class(game, target, is_peoples=each) for each in (True, False)}
    followed = [classes[curve.explanation.is_peoples] for curve in curves]
    lines, columns = np.arange(len(curves)), np.array([index or 0 for index in followed])
    both, each, alone = (
        game.intact()[columns] - after[..., lines, columns] for after in (without, without_a_side, only)
    )
    effects = np.where(has_words, np.maximum(abs(each), abs(both - each[::-1])), np.nan)

    is_a_size = np.array([index is None for index in followed])
    both, each, alone = (np.where(is_a_size, abs(change), change) for change in (both, each, alone))
    largest = np.maximum(both, each.max(axis=0))
    # Chance takes a whole text out just the same, and that drop would hide all that the other text's spans do.
    is_all = is_pair & (sides == parts).all(axis=2)
    for part in (0, 1):
        largest = np.where(is_all[part] & ~is_all[1 - part], each[1 - part], largest)
    return np.column_stack([largest, alone, *effects])


def _cannot_justify_its_label(game: Game, curve: Curve, target: str | None) -> bool:
    """Taking evidence away can only raise "not enough information". A sentiment's "neutral" is another matter."""
    instance, explanation = game.case.instance, curve.explanation
    if instance.fixed in PARTS and explanation.interactions and not curve.ranking.words:
        return True  # It all lies in the fixed text.
    if (
        not explanation.is_peoples
        or target not in (None, GOLD)
        or any(each.hypothesis for each in explanation.interactions)
    ):
        return False
    followed = verdict_class(game, target, is_peoples=True)
    if len(game.reader.windows) > 1 and instance.label and followed is not None and not game.rule.hears(followed):
        return True
    is_inference = game.labels is None or "entailment" in map(label_meaning, game.labels)
    return instance.hypothesis is not None and label_meaning(instance.label or "") == "neutral" and is_inference
