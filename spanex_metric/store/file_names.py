"""The files that a result folder may get. They are known before any work, so that a clash is refused at once."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spanex_metric.core.scores import SCALES, SCORE_COLUMNS
from spanex_metric.core.settings import Settings

SCORES, VIEWS, INSTANCES = "scores.parquet", "views.parquet", "instances.jsonl"
GROUPS, SUMMARY = "summary.csv", "summary.json"
PAIRS, SKIPPED_PAIRS = PAIR_FILES = "pairs.parquet", "skipped_pairs.parquet"
DRAWS = "draws.parquet"
CHECK_SCORES, CHECK_PAIRS = CHECK_FILES = "cross_check_scores.parquet", "cross_check_pairs.parquet"
COSTS, EXPLANATIONS = "costs.parquet", "explanations"
SCORE_FILES = (VIEWS, SCORES, INSTANCES, GROUPS, SUMMARY)

PAGE = "report.html"
LATEX = ("verdicts", "types", "synergy", "leaderboard", "ranking", "methods")
TABLES = (
    *(
        "verdicts",
        "type_verdicts",
        "overall",
        "synergy",
        "types",
        "differences",
        "models",
        "model_contrasts",
        "agreement",
    ),
    *("leaderboard", "comparison", "contrasts", "plausibility", "recall", "ranking"),
)


def further_files(runs: Iterable[Settings]) -> list[str]:
    """The tables that only some settings give."""
    names: list[str] = []
    for settings in runs:
        names += PAIR_FILES if settings.synergy else ()
        names += [DRAWS] if settings.draws > 1 else ()
        names += CHECK_FILES if settings.cross_check else ()
    return list(dict.fromkeys(names))


def model_stems(models: Iterable[str]) -> dict[str, str]:
    """How files name each model. The number tells apart models whose names end alike."""
    stems = {}
    for number, model in enumerate(models, 1):
        ending = re.sub(r"[^A-Za-z0-9.-]+", "_", Path(model).name)[:60]
        stems[model] = f"{number}-{ending}"
    return stems


def explanation_files(models: Iterable[str]) -> dict[str, str]:
    """A file for each model that was explained by itself."""
    return {model: f"{EXPLANATIONS}/{stem}.jsonl" for model, stem in model_stems(models).items()}


def explanation_files_in(folder: Path) -> list[str]:
    """Those that are named as ours are."""
    names = sorted(path.name for path in folder.glob(f"{EXPLANATIONS}/*.jsonl"))
    return [f"{EXPLANATIONS}/{name}" for name in names if re.match("[0-9]+-", name)]


def _report_files() -> Iterator[str]:
    yield from (PAGE, *(f"tables/{name}.tex" for name in LATEX), *(f"tables/{name}.csv" for name in TABLES))
    figures = ["differences", *(f"types-{column}" for column in SCORE_COLUMNS)]
    for scale in SCALES:
        figures += [f"models-{scale}", f"agreement-{scale}"]
    for figure in figures:
        yield from (f"figures/{figure}.svg", f"figures/{figure}.pdf")


REPORT_FILES = tuple(_report_files())


def is_report_file(name: object) -> bool:
    """Whether a summary that lists it may be believed. It never leads out of the folder."""
    return name == PAGE or bool(re.fullmatch(r"(figures|tables)/\w[\w.-]*", str(name)))
