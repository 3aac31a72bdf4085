"""How scores and estimates are written."""

from typing import Any

import pandas as pd

_TITLES = {
    "aopc_comp": ("Comprehensiveness", "higher", "↑"),
    "aopc_suff": ("Sufficiency", "lower", "↓"),
    "pha": ("Post-hoc accuracy", "higher", "↑"),
}


def score_title(score: str, *, short: bool = False) -> str:
    name, better, arrow = _TITLES[score.removesuffix("_per_word")]
    return f"{name} {arrow}" if short else f"{name}{' per word' * score.endswith('per_word')} ({better} is better)"


def estimate_text(line: Any, *, signed: bool = False) -> str:
    """`0.512 [0.430, 0.598]`, with a dagger on a group that is too small to judge."""
    digits = 4 if line.score.endswith("per_word") else 3
    mean, low, high = (round(value, digits) + 0.0 for value in (line.mean, line.low, line.high))
    interval = "" if pd.isna(low) else f" [{low:.{digits}f}, {high:.{digits}f}]"
    return f"{mean:{'+' * signed}.{digits}f}{interval}{' †' * line.small}".replace("-", "−")
