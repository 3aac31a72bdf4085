"""A run as `summary.json` keeps it under `runs`."""

from dataclasses import asdict, fields
from typing import TypeVar

from spanex_common.arguments import Json
from spanex_dataset.reading import Note, notes_on_bad_spans
from spanex_metric.core.settings import Settings
from spanex_metric.results.run import HowRead, Origin, PrecisionCheck, Run, ScoredModel, Selection, Where

Record = TypeVar("Record", ScoredModel, Selection, Where)

_IN_EVERY_RUN = ("operator", "protocol", "k", "baselines", "seed")  # Another setting that a run lacks has its default.


def run_json(run: Run) -> Json:
    stored = {
        "data": run.data,
        **_json(run.settings),
        "controls": run.controls,
        "models": list(map(model_json, run.models)),
        "skipped": dict(run.skipped),
        "versions": dict(run.versions),
        "where": {name: value for name, value in _json(run.where).items() if value is not None},
        **_json(run.how_read),
        "notes": [note.text for note in run.how_read.notes],
    }
    if run.predates_draws:
        stored["predates_draws"] = True
    if run.origins:
        stored["origins"] = list(map(asdict, run.origins))
    return stored | (_json(run.selection) if run.selection else {})


def model_json(model: ScoredModel) -> Json:
    return {name: value for name, value in _json(model).items() if value or name not in ("prompt", "notes")}


def run_from(stored: Json) -> Run:
    models = []
    for model in stored["models"]:
        error = model["precision_error"] and PrecisionCheck(**model["precision_error"])
        models.append(_made(ScoredModel, {**model, "precision_error": error}))
    on_bad_spans = {note.text: note for note in notes_on_bad_spans(stored["bad_spans"])}
    notes = tuple(on_bad_spans.get(text, Note(text)) for text in stored["notes"])
    return Run(
        stored["data"],
        Settings.of(stored | {name: stored[name] for name in _IN_EVERY_RUN}),
        tuple(models),
        stored["skipped"],
        stored["versions"],
        _made(Selection, stored) if "explanations" in stored else None,
        HowRead(stored["read_options"], notes, tuple(stored["bad_spans"])),
        _made(Where, stored["where"]),
        stored.get("predates_draws", False),
        tuple(Origin(**origin) for origin in stored.get("origins", ())),
        stored["controls"],
    )


def _json(record: Settings | HowRead | ScoredModel | Selection | Where) -> Json:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(record).items()}


def _made(kind: type[Record], stored: Json) -> Record:
    values: Json = {}
    for name in {each.name for each in fields(kind)} & stored.keys():
        values[name] = tuple(stored[name]) if isinstance(stored[name], list) else stored[name]
    return kind(**values)
