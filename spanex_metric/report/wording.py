"""How scores and estimates are written."""

import pandas as pd

from spanex_metric.analysis.bootstrap import Estimate
from spanex_metric.core.scores import PER_WORD_COLUMNS, SCORE_OF_COLUMN


def score_title(column: str, *, short: bool = False) -> str:
    score = SCORE_OF_COLUMN[column]
    if short:
        return f"{score.title} {score.arrow}"
    scale = " per word" if column in PER_WORD_COLUMNS else ""
    return f"{score.title}{scale} ({'higher' if score.higher_is_better else 'lower'} is better)"


def estimate_text(estimate: Estimate, *, signed: bool = False) -> str:
    """`0.512 [0.430, 0.598]`, with a dagger on a group that is too small to judge."""
    digits = 4 if estimate.score in PER_WORD_COLUMNS else 3
    return interval_cell(estimate.mean, estimate.low, estimate.high, signed=signed, digits=digits) + dagger(
        estimate.small
    )


def interval_cell(mean: float, low: float, high: float, *, signed: bool, digits: int = 3) -> str:
    # Adding zero turns -0.0 into 0.0.
    mean, low, high = (round(value, digits) + 0.0 for value in (mean, low, high))
    text = f"{mean:+.{digits}f}" if signed else f"{mean:.{digits}f}"
    if not pd.isna(low):
        text += f" [{low:.{digits}f}, {high:.{digits}f}]"
    return text.replace("-", "−")


def number_cell(value: float, digits: int = 3) -> str:
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def dagger(is_small: bool) -> str:
    return " †" if is_small else ""
