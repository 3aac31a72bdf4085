"""One run of scoring: the checks before it, its jobs, and their rows put together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from spanex_common.messages import log, shown
from spanex_dataset.reading import Data
from spanex_dataset.schema import Instance
from spanex_metric.core.bounds import check_lengths
from spanex_metric.core.cases import Case
from spanex_metric.core.explanation import grouped
from spanex_metric.core.game import Game
from spanex_metric.core.layout import Layout
from spanex_metric.core.plan import Plan
from spanex_metric.core.settings import Settings
from spanex_metric.core.target import GOLD, PREDICTED
from spanex_metric.explanation_work import Request, unexplained
from spanex_metric.given_explanations import Maker
from spanex_metric.label_order import check_label_order
from spanex_metric.models.labels import check_gold_labels
from spanex_metric.models.model import Model, for_cross_check, with_operator
from spanex_metric.results.answer_notes import notes_on_answers
from spanex_metric.results.explained import EXPLAINED_SCHEMA, of_model, with_own_explanations
from spanex_metric.results.pairs import PAIR_SCHEMA, pair_rows
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.rows import SCHEMA, in_working_order, score_rows, with_positions
from spanex_metric.results.run import HowRead, Origin, PrecisionCheck, Run, ScoredModel, Selection
from spanex_metric.results.scored import Scored
from spanex_metric.running.job import Job, library_versions
from spanex_metric.running.processes import Processes
from spanex_metric.running.work import CHUNK_INSTANCES, Done, Work

# An instance's rows of both tables are saved and shared as one.
_SCORED = pa.schema(
    [("instance", pa.string()), ("scores", pa.list_(pa.struct(SCHEMA))), ("pairs", pa.list_(pa.struct(PAIR_SCHEMA)))]
)

_LONG_RANKING = 100  # Words.


class Jobs(NamedTuple):
    explaining: list[Job]  # One for each of the study's requests.
    scoring: Job
    cross_check: Job | None

    def finish(self) -> None:
        for job in (*self.explaining, self.scoring, self.cross_check):
            if job:
                job.finish()


@dataclass(frozen=True)
class Study:
    """The cases of one run that have something to score, where they came from, and the methods to run on them."""

    data: Data
    cases: Sequence[Case]
    settings: Settings
    skipped: Mapping[str, int]
    makers: Sequence[Maker]
    selection: Selection | None
    requests: Sequence[Request]
    positions: Mapping[str, set[int]]  # Of each model's cases. One that is not named gets all.

    @classmethod
    def of(
        cls,
        data: Data,
        cases: Sequence[Case],
        settings: Settings,
        skipped: Counter[str],
        makers: Sequence[Maker],
        selection: Selection | None = None,
        requests: Sequence[Request] = (),
        positions: Mapping[str, set[int]] | None = None,
    ) -> Study:
        explained = [case for case in cases if case.explanations or requests]
        if not explained:
            raise ValueError(
                f"No instance in {data.name} has an interaction. List them under 'interactions' or 'relations' (in a "
                "table: premise_start, premise_end, ...), or let a method find some, as with --explain search."
            )
        scored = [case for case in explained if case.instance.label or settings.target != GOLD]
        if not scored:
            raise ValueError(f"The target is the gold class, but no instance in {data.name} has a label. Give another.")
        check_lengths(scored, settings.bounds)
        _check_requests(requests, scored, settings, data.name)
        skipped = skipped + Counter(instances_without_a_gold_target=len(explained) - len(scored))
        counts = {"instances_without_interactions": len(cases) - len(explained), **skipped, **+data.reading.skipped}
        return cls(data, scored, settings, counts, makers, selection, requests, positions or {})

    def checked(self, model: Model) -> Model:
        instances = [case.instance for case in self._share_of(model, self.cases)]
        if not instances:
            raise ValueError(f"{self.data.name} has nothing to score among {model.name}'s instances. Give a --task.")
        if model.labels_given:
            check_gold_labels(model.name, model.labels or (), {each.label for each in instances if each.label})
        model.check_target(self.settings.target, instances)
        for request in self.requests:
            request.check_model(model)
        return model.given(instances)

    def jobs(
        self, models: Sequence[Model], processes: Processes, *, with_views: bool, folder: Path | None = None
    ) -> Jobs:
        def job(work: Work, cases: Sequence[Case] = self.cases) -> Job:
            return Job(work, models, cases, processes, out=folder, chunks_in=folder)

        settings = with_operator(self.settings, models)
        other = for_cross_check(settings, models) if settings.cross_check else None
        plan = Plan.of(self.cases, settings, with_views=with_views, methods=[each.name for each in self.requests])
        explaining = []
        for request in self.requests:
            cases = list(map(unexplained, self.cases))
            work = request.work(self._explaining_settings(request, settings), cases)
            explaining.append(job(replace(work, title=request.name), cases))
        cross_check = job(replace(_work(replace(plan, settings=other)), title="cross-check")) if other else None
        return Jobs(explaining, job(_work(plan)), cross_check)

    def run(self, jobs: Jobs, *, progress: bool) -> ResultData:
        models = jobs.scoring.models
        for model in models:
            own = self._share_of(model, self.cases)
            check_label_order(model, own, self.data.reading, jobs.scoring.work.settings, jobs.scoring.processes.device)
        origins = [maker.origin_on(model, self.settings.target) for model in models for maker in self.makers]
        for origin in origins:
            if origin.made_for:
                log.warning("%s", origin.note)
        explained, own_origins = self._explained(jobs, progress=progress)
        instances = {case.key: case.instance for case in self.cases}

        def scored(job: Job) -> list[Done]:
            done = []
            for model in models:
                cases = self._cases_with(with_own_explanations(instances, of_model(explained, model.name)))
                done.append(job.run(model, progress=progress, cases=self._share_of(model, cases)))
            return done

        done = scored(jobs.scoring)
        cross_check = self._joined(scored(jobs.cross_check)) if jobs.cross_check else None
        records = tuple(map(partial(_record, jobs.scoring), models, done))
        reading = self.data.reading
        read = HowRead(reading.options.given(), tuple(reading.notes), tuple(reading.bad_spans))
        run = Run(
            self.data.name,
            jobs.scoring.work.settings,
            records,
            self.skipped,
            library_versions(),
            self.selection,
            read,
            origins=tuple(dict.fromkeys(origins + own_origins)),
        )
        data = ResultData(self._joined(done), instances, (run,), cross_check, explained)
        for record in records:
            for note in notes_on_answers(record, data.main_frame):
                log.warning("%s", note)
        return data

    def _share_of(self, model: Model, cases: Sequence[Case]) -> Sequence[Case]:
        if model.name not in self.positions:
            return cases
        return [case for case in cases if case.position in self.positions[model.name]]

    def _explaining_settings(self, request: Request, run: Settings) -> Settings:
        """Only what `explain` takes, so that both find the same, and saved work outlasts other changes."""
        own_operator = request.explainer.operator if self.settings.operator is None and not run.mask_with else None
        return Settings(
            own_operator or run.operator,
            precision=run.precision,
            seed=run.seed,
            batch_tokens=run.batch_tokens,
            target=run.target,
            mask_with=run.mask_with,
        )

    def _explained(self, jobs: Jobs, *, progress: bool) -> tuple[pa.Table, list[Origin]]:
        tables, origins = [EXPLAINED_SCHEMA.empty_table()], []
        for model in jobs.scoring.models:
            for request, job in zip(self.requests, jobs.explaining, strict=True):
                cases = self._share_of(model, job.cases)
                rows = job.run(model, progress=progress, cases=cases).rows
                request.note_gaps(rows)
                tables.append(self._with_positions(rows))
                origins.append(request.origin(model, job.work.settings, rows))
        return in_working_order(pa.concat_tables(tables)), origins

    def _cases_with(self, instances: Mapping[str, Instance]) -> Sequence[Case]:
        if not self.requests:
            return self.cases
        return [
            replace(case, instance=instances[case.key], explanations=grouped(instances[case.key]))
            for case in self.cases
        ]

    def _joined(self, by_model: Sequence[Done]) -> Scored:
        table = pa.concat_tables(done.rows for done in by_model)
        return Scored.of(*(self._with_positions(_unnested(table[name])) for name in ("scores", "pairs")))

    def _with_positions(self, table: pa.Table) -> pa.Table:
        return with_positions(table, {case.key: case.instance.row for case in self.cases})


def _check_requests(requests: Sequence[Request], cases: Sequence[Case], settings: Settings, data_name: str) -> None:
    taken = {explanation.explainer for case in cases for explanation in case.explanations}
    for request in requests:
        request.check_data(cases, data_name)
        if request.name in taken:
            raise ValueError(
                f"The data or an explanation file has an explainer {shown(request.name)} already. "
                "Leave one of them out, or rename it (`spanex explain --name`)."
            )
    if settings.k is None and not all(request.explainer.finds_pairs for request in requests):
        longest = max(len(Layout.of(case.instance)) for case in cases)
        if longest > _LONG_RANKING:
            log.warning("Rankings of up to %d words are scored at every length. --k eraser is far quicker.", longest)


def _work(plan: Plan) -> Work:
    # The search for bounds fills batches by itself, and a chunk holds all its rows in memory.
    size = 1 if plan.settings.bounds else CHUNK_INSTANCES
    rows_of, passes = partial(_scored, plan), partial(_passes, plan)
    return Work("scored", rows_of, _SCORED, plan.settings, plan, passes, checks_precision=True, chunk_instances=size)


def _passes(plan: Plan, model: Model, game: Game) -> int:
    # The game may lack the target's class, and the target changes no count.
    _scored(replace(plan, settings=replace(plan.settings, target=PREDICTED)), model, game)
    return game.passes


def _scored(plan: Plan, model: Model, game: Game) -> list[dict[str, object]]:
    scores = score_rows(plan, model, game)
    pairs = pair_rows(model, game, plan.settings.target) if plan.settings.synergy else []
    return [{"instance": game.case.key, "scores": scores, "pairs": pairs}]


def _record(job: Job, model: Model, done: Done) -> ScoredModel:
    return ScoredModel(
        name=model.name,
        revision=model.revision,
        labels=model.labels,
        labels_given=model.labels_given,
        device=model.device_name(job.processes.device),
        engine=done.engine,
        precision=model.precision(job.work.settings),
        precision_error=PrecisionCheck.of(done.precision_changes),
        prompt=model.prompt,
        notes=model.notes,
    )


def _unnested(lists: pa.ChunkedArray) -> pa.Table:
    rows = pc.list_flatten(lists)
    return pa.Table.from_batches(map(pa.RecordBatch.from_struct_array, rows.chunks), pa.schema(rows.type))
