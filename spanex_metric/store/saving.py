"""Write results into a folder without losing anything that is there."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from spanex_common.arguments import Json
from spanex_common.messages import log
from spanex_common.writing import check_replaceable, check_writable, replace_output, updating
from spanex_metric.core.settings import Settings
from spanex_metric.models.addresses import SERVER
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.run import FUNCTION, Run
from spanex_metric.store.file_names import (
    CHECK_FILES,
    COSTS,
    DRAWS,
    EXPLANATIONS,
    INSTANCES,
    PAIR_FILES,
    REPORT_FILES,
    SCORE_FILES,
    SUMMARY,
    explanation_files_in,
    further_files,
    is_report_file,
)
from spanex_metric.store.folder import (
    all_files,
    digest,
    has_digest,
    score_files,
    stored_runs,
    stored_summary,
)
from spanex_metric.store.upgrade import FORMAT

Files = Mapping[str, bytes]


def check_out(
    folder: Path,
    runs: Sequence[Settings],
    *,
    report: bool,
    explains: bool,
    inputs: Sequence[Path] = (),
) -> None:
    """Fail now, rather than after the work, if saving would replace anything but earlier results."""
    names = [*SCORE_FILES, *further_files(runs), *(REPORT_FILES if report else ())]
    _check(folder, [*names, COSTS, *explanation_files_in(folder)] if explains else names, inputs)
    if explains:
        check_writable(folder / EXPLANATIONS)


def save(folder: Path, data: ResultData, summary: Json, make_report: Callable[[], Files] | None) -> None:
    """The scores are on disk before the report is begun."""
    scores = score_files(data, summary)
    _write(folder, data, summary, scores, None)
    try:
        if make_report:
            _write(folder, data, summary, scores, make_report())
    except BaseException:
        log.warning("The scores are saved in %s, but the report was not written. `spanex report` makes it.", folder)
        raise


def _write(folder: Path, data: ResultData, summary: Json, scores: Files, report: Files | None) -> None:
    """Without a new report, one that the same scores have stays."""
    with updating(folder):
        earlier, is_the_same = _earlier_files(folder), _holds_the_same(folder, data, scores)
        digests = {name: digest(content) for name, content in (report or {}).items()}
        if report is None and is_the_same:
            stored = (stored_summary(folder) or {})["digests"]
            digests = {name: stored.get(name, "") for name in earlier if is_report_file(name)}
            earlier = [name for name in earlier if name not in digests]
        files = {**all_files(summary, scores, digests), **(report or {})}
        _check(folder, list(files), ())
        is_expendable = is_the_same and _can_be_made_again(folder, earlier, json.loads(files[SUMMARY]))
        replace_output(folder, files, earlier, is_expendable=is_expendable)


def _check(folder: Path, names: Sequence[str], inputs: Sequence[Path]) -> None:
    check_writable(folder)
    earlier = {folder / name for name in _earlier_files(folder)}
    paths = sorted(earlier.union(folder / name for name in names))
    for path in paths:
        check_replaceable(
            path,
            f"named in a {SUMMARY} of ours, so it seems that spanex did not write it",
            earlier.__contains__,
            inputs,
        )
    for parent in {path.parent for path in paths}:
        check_writable(parent)


def _earlier_files(folder: Path) -> list[str]:
    summary = stored_summary(folder)
    if summary is None:
        return []
    further = [*PAIR_FILES, DRAWS, *CHECK_FILES, COSTS, *explanation_files_in(folder)]
    names = [*SCORE_FILES, *filter(is_report_file, summary["report_files"])]
    return [name for name in (*names, *filter(summary["digests"].get, further)) if (folder / name).is_file()]


def _holds_the_same(folder: Path, data: ResultData, scores: Files) -> bool:
    """A function or a loaded model has no revision, so only the very same files show that it is the same."""
    summary = stored_summary(folder)
    if summary is None or summary["spanex_results_format"] != FORMAT:
        return False
    try:
        if list(map(_what_ran, stored_runs(folder, summary))) != list(map(_what_ran, data.runs)):
            return False
        names = [INSTANCES] if all(map(_has_revisions, data.runs)) else scores.keys() - {COSTS}  # Seconds vary.
        return all(summary["digests"].get(name) == digest(scores[name]) for name in names)
    except ValueError:  # Damaged results are still someone's.
        return False


def _what_ran(run: Run) -> tuple[object, ...]:
    models = [(model.name, model.revision, model.labels, model.prompt) for model in run.models]
    return run.data, run.settings, run.where, run.selection and run.selection.chosen(), models, run.methods


def _has_revisions(run: Run) -> bool:
    """A server may give another model the same name."""
    are_known = all(model.revision and model.device != SERVER for model in run.models)
    return are_known and all(each.method != FUNCTION for each in run.methods)


def _can_be_made_again(folder: Path, names: Sequence[str], new_summary: Json) -> bool:
    """No file was edited, or is one that the report does not have."""
    if any(is_report_file(name) and name not in REPORT_FILES for name in names):
        return False
    stored = stored_summary(folder) or {}
    are_unedited = all(has_digest(folder / name, stored["digests"].get(name)) for name in names if name != SUMMARY)
    return are_unedited and stored.keys() <= new_summary.keys()
