"""Write results into a folder without losing anything that is there."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from spanex_common.messages import log
from spanex_common.writing import check_replaceable, check_writable, locked, staged, write_new_folder, writing_to
from spanex_dataset.reading import is_written_by_us
from spanex_metric.core.bounds import NORMALISED_COLUMNS
from spanex_metric.core.scores import FURTHER_COLUMNS
from spanex_metric.core.settings import Settings
from spanex_metric.results.explained import scores_in
from spanex_metric.results.file_names import (
    CHECK_FILES,
    COSTS,
    DRAWS,
    EXPLANATIONS,
    INSTANCES,
    PAIR_FILES,
    SCORE_FILES,
    SUMMARY,
    VIEWS,
    explanation_files_in,
    further_files,
    is_report_file,
    report_files,
)
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.result_folder import (
    all_files,
    digest,
    has_digest,
    read_results,
    score_files,
    score_tables,
    stored_runs,
    stored_summary,
)
from spanex_metric.results.rows import VIEW_COLUMNS
from spanex_metric.results.run import Run

_ROUNDING = 1e-5  # Batching alone can move a score by less than this.
_MAGNIFIED_ROUNDING = 1e-3  # The same in these, which add up logits or divide by a small range.
_MAGNIFIED = ("synergy", *FURTHER_COLUMNS, *NORMALISED_COLUMNS)

Files = Mapping[str, bytes]


def check_out(
    folder: Path,
    runs: Sequence[Settings],
    models: Iterable[str],
    *,
    report: bool,
    explains: bool,
    inputs: Sequence[Path] = (),
) -> None:
    """Fail now, rather than after the work, if saving would replace anything but earlier results."""
    names = [*SCORE_FILES, *further_files(runs), *(report_files(models) if report else ())]
    _check(folder, [*names, COSTS, *explanation_files_in(folder)] if explains else names, inputs)
    if explains:
        check_writable(folder / EXPLANATIONS)


def save(folder: Path, data: ResultData, make_report: Callable[[], Files] | None) -> None:
    """The scores are on disk before the report is begun."""
    scores = score_files(data)
    if make_report is None:
        _write(folder, data, scores, {})
        return
    if not _has_these_scores(folder, data, scores):
        _write(folder, data, scores, {})
    try:
        _write(folder, data, scores, make_report())
    except BaseException:
        log.warning("The scores are saved in %s, but the report was not written. `spanex report` makes it.", folder)
        raise


def _write(folder: Path, data: ResultData, scores: Files, report: Files) -> None:
    files = all_files(data, scores, report)
    with locked(folder):
        _check(folder, list(files), ())
        earlier = _earlier_files(folder)
        is_worth_keeping = not _has_these_scores(folder, data, scores) or _is_edited(folder, earlier, files)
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


def _has_these_scores(folder: Path, data: ResultData, scores: Files) -> bool:
    summary = stored_summary(folder)
    if summary is None or summary["digests"].get(INSTANCES) != digest(scores[INSTANCES]):
        return False
    try:
        if list(map(_what_ran, stored_runs(folder, summary))) != list(map(_what_ran, data.runs)):
            return False
        if _has_these_files(folder, summary["digests"], scores):  # Reading them back would double the memory.
            return True
        stored = read_results(folder)
    except (OSError, ValueError):  # Damaged results are still someone's.
        return False
    # A function or a loaded model has no revision, so only the scores can tell one from another.
    before, now = (list(chain.from_iterable(scores_in(each.explained))) for each in (stored, data))
    if len(before) != len(now) or not np.allclose(before, now, rtol=_MAGNIFIED_ROUNDING, atol=_ROUNDING):
        return False
    both = zip(score_tables(stored).values(), score_tables(data).values(), strict=True)
    return all(_are_close(earlier(), later()) for earlier, later in both)


def _has_these_files(folder: Path, digests: Mapping[str, str], files: Files) -> bool:
    for name, content in files.items():
        path, expected = folder / name, digest(content)
        if not (digests.get(name) == expected and path.is_file() and has_digest(path, expected)):
            return False
    return True


def _is_edited(folder: Path, names: Sequence[str], new: Files) -> bool:
    """The first summaries have no digests of the report. Such a file is known to be ours only if it equals the new."""
    expected = {name: digest(content) for name, content in new.items()}
    expected |= (stored_summary(folder) or {}).get("digests", {})
    return not all(has_digest(folder / name, expected.get(name)) for name in names if name != SUMMARY)


def _what_ran(run: Run) -> tuple[object, ...]:
    models = [(model.name, model.revision, model.prompt) for model in run.models]
    return run.data, run.settings, run.where, models, run.methods


def _are_close(one: pa.Table, other: pa.Table) -> bool:
    if one.schema != other.schema or len(one) != len(other):
        return False
    for name in set(one.column_names) - {"curve", "row"}:  # The scores stand for the curve, and order may change.
        if pa.types.is_floating(one[name].type):
            tolerance = _MAGNIFIED_ROUNDING if name in _MAGNIFIED else _ROUNDING
            is_same = np.allclose(one[name].to_numpy(), other[name].to_numpy(), rtol=0, atol=tolerance, equal_nan=True)
        else:
            is_same = one[name].equals(other[name])
        if not is_same:
            return False
    return True


def _set_aside(folder: Path, names: Sequence[str]) -> None:
    """They are copied before any is replaced, so that at every moment one place has them all."""
    places = (folder / f"earlier-{number}" for number in count(1))
    place = next(place for place in places if not place.exists())
    write_new_folder(place, {name: (folder / name).read_bytes() for name in names})
    log.warning("%s held other results, or edited ones. They were moved to %s.", folder, place)
