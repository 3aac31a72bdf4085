"""The one result type."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from spanex_common.arguments import Json, PathLike
from spanex_common.messages import check_choice, log
from spanex_common.tables import Table, printable
from spanex_metric.choices import Scale
from spanex_metric.core.scores import RAW_COLUMNS, SCALES
from spanex_metric.results.filtering import Names, filtered
from spanex_metric.results.pairs import measured_pairs
from spanex_metric.results.pooling import pooled
from spanex_metric.results.result_data import ResultData
from spanex_metric.store.folder import read_results
from spanex_metric.store.saving import check_out, save
from spanex_metric.store.summary import summarise

if TYPE_CHECKING:
    from spanex_metric.analysis.analysis import Analysis
    from spanex_metric.report.content.subject import Subject


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """What `score`, `evaluate` and `load_results` return."""

    _data: ResultData

    @cached_property
    def summary(self) -> Json:
        """The mean scores, `n`, the settings, counts of what was skipped or cut, and means by `groups`."""
        return summarise(self._data)

    @cached_property
    def metrics(self) -> dict[str, float]:
        """Flat numbers for a logger: the mean scores and accuracy, and the verdicts' `lead_over_chance` and `synergy`.

        Among several models or explainers, each one's are named as in "MODEL/EXPLAINER/aopc_comp".
        """
        from spanex_metric.analysis.flat_numbers import flat_numbers

        return flat_numbers(self._data, self.analysis.verdicts)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row for each model, instance and explanation, as in `scores.parquet`: in input order, with its `row`."""
        return self._data.scores().to_pandas()

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The synergy test: one row for each model, pair or control, and class, as in `pairs.parquet`."""
        if not self._data.has_synergy:
            log.warning("These results have no synergy. Score them with synergy=True, as `evaluate` does.")
        return measured_pairs(self._data.scored.pairs).to_pandas()

    @cached_property
    def analysis(self) -> "Analysis":
        """The verdicts, the paper's analyses, synergy and the comparison of explainers, with intervals."""
        return self._subject.analysis

    @cached_property
    def _subject(self) -> "Subject":
        from spanex_metric.report.content.subject import Subject  # Imports SciPy, which is slow.

        return Subject.of(self._data)

    def where(self, *, correct: bool | None = None, label: Names = None, task: Names = None) -> "Result":
        """The part of this result that passes every filter given, with its own analysis and report. No model is run.

        Args:
            correct: True for the instances that each model classifies correctly, and False for those that it gets
                wrong. Instances without a gold label pass neither.
            label: A gold label, or several.
            task: A task, such as "snli", or several.
        """
        return Result(filtered(self._data, correct, label, task))

    def save(self, out: PathLike, *, report: bool = True, scale: Scale = "per-word") -> None:
        """Write the result folder. The scores are on disk before the report is begun.

        Args:
            out: The folder. Other results in it are moved aside to `earlier-N`; a file of your own is never replaced.
            report: Whether to write `report.html`, with its figures and tables.
            scale: The scores that the report shows first: "per-word" or "raw".
        """
        check_choice("scale", scale, list(SCALES))
        data = self._data
        check_out(Path(out), [run.settings for run in data.runs], report=report, explains=len(data.explained) > 0)
        self._save(Path(out), report=report, scale=scale)

    def _save(self, folder: Path, *, report: bool, scale: Scale = "per-word") -> None:
        def make_report() -> dict[str, bytes]:
            from spanex_metric.report.page.files import report_files  # Imports matplotlib, which is slow.

            return report_files(self._subject, scale)

        save(folder, self._data, summarise(self._data), make_report if report else None)

    def __repr__(self) -> str:
        explainers = self.summary["explainers"]
        if len(explainers) == 1:
            return f"Result({_described(self.summary)})"
        each = [f"{printable(name)}: {_described(means)}" for name, means in explainers.items()]
        return f"Result({'; '.join(each)})"

    def _repr_html_(self) -> str:
        from spanex_metric.report.page.templates import notebook_html

        return notebook_html(self._subject, repr(self))


def load_results(*folders: PathLike) -> Result:
    """Read saved results. No model is needed.

    Args:
        *folders: One result folder, or several to pool. Runs whose scores mean different things are refused.
    """
    if not folders:
        raise ValueError("No result folder is given. Name at least one.")
    stored = {os.fspath(folder): read_results(Path(folder)) for folder in folders}
    return Result(pooled(stored) if len(stored) > 1 else stored[os.fspath(folders[0])])


def result_lines(result: Result, out: Path, *, report: bool, verbose: bool = False) -> list[str | Table]:
    """What the command prints."""
    from spanex_metric.report.terminal import terminal_lines

    return terminal_lines(result._subject, out, report=report, verbose=verbose)


def _described(means: Json) -> str:
    scores = [f"{name}={means[name]:.3f}" for name in RAW_COLUMNS if means[name] is not None]
    return f"{', '.join(scores)}, n={means['n']}"
