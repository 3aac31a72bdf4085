"""Faithfulness of span explanations: AOPC comprehensiveness, AOPC sufficiency and post-hoc accuracy."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spanex_metric._analysis.analysis import Analysis
    from spanex_metric._explainers.display import highlight
    from spanex_metric._explainers.explain import explain
    from spanex_metric._explainers.word_scores import rank_words
    from spanex_metric._results.result import Result, load_results
    from spanex_metric._study import evaluate, score

__all__ = [
    "MODULE_PATH",
    "Analysis",
    "Result",
    "evaluate",
    "explain",
    "highlight",
    "load_results",
    "rank_words",
    "score",
]

MODULE_PATH = str(Path(__file__).with_name("spanex_metric.py"))

_HOMES = {
    "Analysis": "_analysis.analysis",
    "Result": "_results.result",
    "evaluate": "_study",
    "explain": "_explainers.explain",
    "highlight": "_explainers.display",
    "load_results": "_results.result",
    "rank_words": "_explainers.word_scores",
    "score": "_study",
}


def __getattr__(name: str) -> Any:
    """Import on first use: torch and pandas take seconds, and `spanex --help` needs neither."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
