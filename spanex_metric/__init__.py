"""Faithfulness of span explanations: AOPC comprehensiveness, AOPC sufficiency and post-hoc accuracy.

Only the names in `__all__` are public.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spanex_metric.analysis.analysis import Analysis
    from spanex_metric.attributions.word_scores import rank_words
    from spanex_metric.explainers.public_game import Game
    from spanex_metric.explaining import explain, highlight
    from spanex_metric.models.prompt import Prompted
    from spanex_metric.result import Result, load_results
    from spanex_metric.scoring import evaluate, score
    from spanex_metric.training.callback import FaithfulnessCallback
    from spanex_metric.training.masks import token_masks

__all__ = [
    "MODULE_PATH",
    "Analysis",
    "FaithfulnessCallback",
    "Game",
    "Prompted",
    "Result",
    "evaluate",
    "explain",
    "highlight",
    "load_results",
    "rank_words",
    "score",
    "token_masks",
]

MODULE_PATH = str(Path(__file__).with_name("spanex_metric.py"))

_HOMES = {
    "Analysis": "analysis.analysis",
    "FaithfulnessCallback": "training.callback",
    "Game": "explainers.public_game",
    "Prompted": "models.prompt",
    "Result": "result",
    "evaluate": "scoring",
    "explain": "explaining",
    "highlight": "explaining",
    "load_results": "result",
    "rank_words": "attributions.word_scores",
    "score": "scoring",
    "token_masks": "training.masks",
}


def __getattr__(name: str) -> object:
    """Import on first use: torch and pandas take seconds, and `spanex --help` needs neither."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
