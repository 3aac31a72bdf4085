"""The files that a result folder may get. They are known before any work, so that a clash is refused at once."""

from pathlib import Path

from spanex_metric.core.scores import SCALES, SCORE_COLUMNS

SCORES, VIEWS, INSTANCES = "scores.parquet", "views.parquet", "instances.jsonl"
GROUPS, SUMMARY = "summary.csv", "summary.json"
PAIRS, SKIPPED_PAIRS = PAIR_FILES = "pairs.parquet", "skipped_pairs.parquet"
SCORE_FILES = (VIEWS, SCORES, INSTANCES, GROUPS, SUMMARY)

PAGE, RANKING = "report.html", "tables/ranking.tex"
TABLES = (
    *("overall", "synergy", "types", "differences", "models", "agreement"),
    *("comparison", "contrasts", "plausibility", "recall"),
)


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
