"""IOU F1 as the ERASER benchmark's code has it. It is no mean over instances, so it has an estimate of its own."""

import numpy as np
import pandas as pd

from spanex_metric.analysis.stats.bootstrap import Estimate, estimate_from_sums

ERASER_IOU_F1 = "eraser_iou_f1"


def eraser_iou_f1(texts: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The F1 of the mean precision and the mean recall over texts. Both count the `predicted` spans that `matched`.

    A text with no predicted span has no precision, and one with no `gold` span no recall.
    """
    shares = texts[["explainer", "instance"]].assign(
        precision=texts.matched / texts.predicted.where(texts.predicted > 0),
        recall=texts.matched / texts.gold.where(texts.gold > 0),
    )
    lines = []
    for explainer, own in shares.groupby("explainer"):
        sums = own.groupby("instance")[["precision", "recall"]].agg(["sum", "count"])
        lines.append((explainer, *estimate_from_sums(sums, ERASER_IOU_F1, _f1, seed)))
    return pd.DataFrame(lines, columns=["explainer", *Estimate._fields])


def _f1(precisions: np.ndarray, predicted: np.ndarray, recalls: np.ndarray, annotated: np.ndarray) -> np.ndarray:
    precision, recall = precisions / np.maximum(predicted, 1), recalls / np.maximum(annotated, 1)
    return 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
