"""How scores and estimates are written."""

from typing import Any

import pandas as pd

from spanex_metric.core.scores import PER_WORD_COLUMNS, SCORE_OF_COLUMN


def score_title(column: str, *, short: bool = False) -> str:
    score = SCORE_OF_COLUMN[column]
    if short:
        return f"{score.title} {score.arrow}"
    scale = " per word" if column in PER_WORD_COLUMNS else ""
    return f"{score.title}{scale} ({'higher' if score.higher_is_better else 'lower'} is better)"


def estimate_text(line: Any, *, signed: bool = False) -> str:
    """`0.512 [0.430, 0.598]`, with a dagger on a group that is too small to judge."""
    digits = 4 if line.score in PER_WORD_COLUMNS else 3
    mean, low, high = (round(value, digits) + 0.0 for value in (line.mean, line.low, line.high))
    interval = "" if pd.isna(low) else f" [{low:.{digits}f}, {high:.{digits}f}]"
    return f"{mean:{'+' * signed}.{digits}f}{interval}{' †' * line.small}".replace("-", "−")
