"""One run of scoring: the checks before it, its work, and the rows put together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from spanex_common.messages import log
from spanex_dataset.reading import Note
from spanex_metric.core.cases import Case
from spanex_metric.core.donors import with_crossings
from spanex_metric.core.explanation import grouped
from spanex_metric.core.game import Game
from spanex_metric.core.plan import Plan
from spanex_metric.core.settings import Settings
from spanex_metric.models.labels import check_gold_labels
from spanex_metric.models.model import Model, for_cross_check, with_operator
from spanex_metric.results.answer_notes import notes_on_answers
from spanex_metric.results.explained import EXPLAINED_SCHEMA, with_own_explanations
from spanex_metric.results.pairs import PAIR_SCHEMA, Row, pair_rows
from spanex_metric.results.result_data import ResultData, Scored
from spanex_metric.results.rows import Played, in_working_order, score_table, with_positions
from spanex_metric.results.run import HowRead, Origin, PrecisionCheck, Run, ScoredModel
from spanex_metric.running.job import Job, Turn, library_versions
from spanex_metric.running.processes import Processes
from spanex_metric.running.work import Done, Work
from spanex_metric.study.explanation_work import unexplained
from spanex_metric.study.label_order import check_label_order
from spanex_metric.study.sources import Sources


class _Part(NamedTuple):
    """What one model gave."""

    record: ScoredModel
    origins: list[Origin]
    explained: pa.Table
    scored: list[Done]  # Under the run's operator, and then under any other.


class Study:
    """Making one checks all that can be checked without running a model."""

    def __init__(
        self,
        sources: Sources,
        models: Sequence[Model],
        settings: Settings,
        processes: Processes,
        *,
        with_views: bool,
        progress: bool = False,
        folder: Path | None = None,
    ) -> None:
        self._sources = sources = sources.checked(settings)
        models = [self._checked(model, settings) for model in models]
        for model in models[1:]:  # Or a fault in one would show only after the others had run.
            model.check_weights()
        self._settings = with_operator(settings, models)
        names = [request.name for request in sources.requests]
        plan = Plan.of(sources.cases, self._settings, with_views=with_views, methods=names)
        self._scoring = [_work(plan)]
        if settings.cross_check:
            self._scoring.append(_work(replace(plan, settings=for_cross_check(self._settings, models)), "cross-check"))
        operator = self._settings.operator
        self._explaining = [each.work(each.settings(settings, operator), each.name) for each in sources.requests]
        works = [*self._scoring, *self._explaining]
        self.job = Job(works, models, sources.cases, processes, progress=progress, out=folder, chunks_in=folder)

    def run(self) -> ResultData:
        parts = []
        for model in self.job.models:
            with self.job.turn_of(model) as turn:
                parts.append(self._part(turn))
        records, origins, explained, scored = zip(*parts, strict=True)
        own, *cross_check = map(self._joined, zip(*scored, strict=True))

        sources, reading = self._sources, self._sources.data.reading
        run = Run(
            sources.data.name,
            self._settings,
            records,
            sources.shares.skipped,
            library_versions(),
            sources.selection,
            HowRead(reading.options.given(), tuple(starmap(Note, reading.notes.items())), tuple(reading.bad_spans)),
            origins=tuple(dict.fromkeys(chain(*origins))),
        )
        instances = {case.key: case.instance for case in sources.cases}
        explanations = in_working_order(self._with_positions(explained))
        data = ResultData(own, instances, (run,), cross_check[0] if cross_check else None, explanations)
        for record in records:
            for note in notes_on_answers(record, data.explanation_rows):
                log.warning("%s", note)
        return data

    def _checked(self, model: Model, settings: Settings) -> Model:
        instances = [case.instance for case in self._sources.cases_of(model)]
        if not instances:
            raise ValueError(f"{self._sources.data.name} has nothing to score for {model.name}'s task. Give a --task.")
        if model.labels_given:
            check_gold_labels(model.name, model.labels or (), {each.label for each in instances if each.label})
        model.check_target(settings.explained, instances)
        for request in self._sources.requests:
            request.check_model(model)
        return model.given(instances)

    def _part(self, turn: Turn) -> _Part:
        model, sources = turn.model, self._sources
        cases = sources.cases_of(model)
        origins = [maker.origin_on(model, self._settings.explained) for maker in sources.makers]
        for origin in origins:
            if origin.made_for:
                log.warning("%s", origin.note)
        check_label_order(turn, cases, sources.data.reading, self._settings)

        explained = EXPLAINED_SCHEMA.empty_table()
        for request, work in zip(sources.requests, self._explaining, strict=True):
            (rows,) = turn.run(work, list(map(unexplained, cases))).tables
            request.note_gaps(rows)
            origins.append(request.origin(model, work.settings, rows))
            explained = pa.concat_tables([explained, rows])
        cases = _with_explanations(cases, explained) if sources.requests else cases
        if self._settings.synergy:
            cases = with_crossings(cases, self._settings.rules)
        scored = [turn.run(work, cases) for work in self._scoring]
        return _Part(self._record(model, scored[0]), origins, explained, scored)

    def _record(self, model: Model, done: Done) -> ScoredModel:
        return ScoredModel(
            name=model.name,
            revision=model.revision,
            labels=model.labels,
            labels_given=model.labels_given,
            device=model.device_name(self.job.processes.device),
            engine=done.engine,
            precision=model.precision(self._settings),
            precision_error=PrecisionCheck.of(done.precision_changes),
            prompt=model.prompt,
            notes=model.notes,
        )

    def _joined(self, by_model: Sequence[Done]) -> Scored:
        return Scored.of(*map(self._with_positions, zip(*(done.tables for done in by_model), strict=True)))

    def _with_positions(self, tables: Sequence[pa.Table]) -> pa.Table:
        return with_positions(pa.concat_tables(tables), {case.key: case.instance.row for case in self._sources.cases})


def _with_explanations(cases: Sequence[Case], explained: pa.Table) -> list[Case]:
    instances = with_own_explanations({case.key: case.instance for case in cases}, explained)
    return [replace(case, instance=instances[case.key], explanations=grouped(instances[case.key])) for case in cases]


def _work(plan: Plan, title: str | None = None) -> Work:
    return Work(
        "scored", plan.settings, plan, partial(_play, plan), _tables, plan.rows_for, checks_precision=True, title=title
    )


def _play(plan: Plan, model: Model, game: Game) -> tuple[Played, list[Row]]:
    return Played.of(plan, game), pair_rows(model, game, plan.settings.target) if plan.settings.synergy else []


def _tables(model: Model, found: list[tuple[Played, list[Row]]], seconds: float) -> list[pa.Table]:
    played, pairs = zip(*found, strict=True)
    return [score_table(model, played), pa.Table.from_pylist(list(chain(*pairs)), PAIR_SCHEMA)]
