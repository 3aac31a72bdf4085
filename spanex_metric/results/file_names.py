"""The files that a result folder may get. They are known before any work, so that a clash is refused at once."""

from collections.abc import Iterable
from pathlib import Path

from spanex_metric.core.scores import SCALES, SCORE_COLUMNS
from spanex_metric.core.settings import Settings

SCORES, VIEWS, INSTANCES = "scores.parquet", "views.parquet", "instances.jsonl"
GROUPS, SUMMARY = "summary.csv", "summary.json"
PAIRS, SKIPPED_PAIRS = PAIR_FILES = "pairs.parquet", "skipped_pairs.parquet"
DRAWS = "draws.parquet"
CHECK_SCORES, CHECK_PAIRS = CHECK_FILES = "cross_check_scores.parquet", "cross_check_pairs.parquet"
SCORE_FILES = (VIEWS, SCORES, INSTANCES, GROUPS, SUMMARY)

PAGE, RANKING = "report.html", "tables/ranking.tex"
TABLES = (
    *("verdicts", "overall", "synergy", "types", "differences", "models", "model_contrasts", "agreement"),
    *("comparison", "contrasts", "plausibility", "recall"),
)


def further_files(runs: Iterable[Settings]) -> list[str]:
    """The tables that only some settings give."""
    names: list[str] = []
    for settings in runs:
        names += PAIR_FILES if settings.synergy else ()
        names += [DRAWS] if settings.draws > 1 else ()
        names += CHECK_FILES if settings.cross_check else ()
    return list(dict.fromkeys(names))


def report_files(folder: Path) -> list[str]:
    """Each model has a numbered figure of curves, so of those only the ones in `folder` are named."""
    figures = ["differences", *(f"types-{column}" for column in SCORE_COLUMNS)]
    for scale in SCALES:
        figures += [f"models-{scale}", f"agreement-{scale}"]
    curves = {path.stem for path in folder.glob("figures/curves-*")}
    figures += sorted(name for name in curves if name.removeprefix("curves-").isdecimal())

    names = [PAGE, RANKING, *(f"tables/{table}.csv" for table in TABLES)]
    for figure in figures:
        names += [f"figures/{figure}.svg", f"figures/{figure}.pdf"]
    return names
