"""Write results into a folder without losing anything that is there."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from spanex_common.arguments import Json
from spanex_common.messages import log
from spanex_common.writing import (
    check_replaceable,
    check_writable,
    free_name,
    locked,
    staged,
    write_new_folder,
    writing_to,
)
from spanex_dataset.reading import is_written_by_us
from spanex_metric.core.settings import Settings
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import VIEW_COLUMNS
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
    VIEWS,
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
    are_there = all(_is_at(folder / name, content) for name, content in scores.items())
    if make_report is None or not (are_there and _holds_the_same(folder, data, scores)):
        _write(folder, data, scores, all_files(summary, scores, {}))
    try:
        if make_report:
            _write(folder, data, scores, all_files(summary, scores, make_report()))
    except BaseException:
        log.warning("The scores are saved in %s, but the report was not written. `spanex report` makes it.", folder)
        raise


def _is_at(path: Path, content: bytes) -> bool:
    return path.is_file() and has_digest(path, digest(content))


def _write(folder: Path, data: ResultData, scores: Files, files: Files) -> None:
    with locked(folder):
        _check(folder, list(files), ())
        earlier = _earlier_files(folder)
        is_worth_keeping = not _holds_the_same(folder, data, scores) or _cannot_be_made_again(folder, earlier)
        with staged(folder, files):
            if earlier and is_worth_keeping:
                _set_aside(folder, earlier)
            with writing_to(folder):
                for name in set(earlier).difference(files):  # They would pass for this run's.
                    (folder / name).unlink()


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
    if summary is not None:
        names = [*SCORE_FILES, *filter(is_report_file, summary["report_files"])]
    elif _was_cut_short(folder):
        names = list(SCORE_FILES)
    else:
        return []
    # A save that was killed may have written these before the summary that names them.
    listed = summary["digests"] if summary else {}
    for name in (*PAIR_FILES, DRAWS, *CHECK_FILES):
        if name in listed or _has_columns(folder / name, ["model", "instance", "explainer", "annotator", "level"]):
            names.append(name)
    names += [name for name in explanation_files_in(folder) if name in listed]
    has_costs = _has_columns(folder / COSTS, ["model", "instance", "explainer", "passes", "seconds"])
    names += [COSTS] if has_costs or COSTS in listed else []
    if has_costs and not has_digest(folder / COSTS, listed.get(COSTS)):
        names += [
            name for name in explanation_files_in(folder) if name not in listed and is_written_by_us(folder / name)
        ]
    return [name for name in names if (folder / name).is_file()]


def _was_cut_short(folder: Path) -> bool:
    """A first save that was killed leaves the views, which come first, and no summary."""
    return _has_columns(folder / VIEWS, ["baseline_of", *VIEW_COLUMNS]) and not (folder / SUMMARY).exists()


def _has_columns(path: Path, columns: Sequence[str]) -> bool:
    try:
        return set(columns) <= set(pq.read_schema(path).names)
    except (OSError, pa.ArrowException):
        return False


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
    return all(model.revision for model in run.models) and all(each.method != FUNCTION for each in run.methods)


def _cannot_be_made_again(folder: Path, names: Sequence[str]) -> bool:
    """A file was edited, or is one that the report does not have."""
    if any(is_report_file(name) and name not in REPORT_FILES for name in names):
        return True
    digests = (stored_summary(folder) or {}).get("digests", {})
    return not all(has_digest(folder / name, digests.get(name)) for name in names if name != SUMMARY)


def _set_aside(folder: Path, names: Sequence[str]) -> None:
    """They are copied before any is replaced, so that at every moment one place has them all."""
    place = free_name(folder / "earlier")
    write_new_folder(place, {name: (folder / name).read_bytes() for name in names})
    log.warning("%s held other results, or edited ones. They were moved to %s.", folder, place)
