"""One run of scoring: the checks before it, its jobs, and their rows put together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from spanex_common.messages import log, shown
from spanex_dataset.reading import Data
from spanex_metric.core.bounds import check_lengths
from spanex_metric.core.cases import Case
from spanex_metric.core.game import Game
from spanex_metric.core.plan import Plan
from spanex_metric.core.settings import Settings
from spanex_metric.core.target import GOLD, PREDICTED, class_index
from spanex_metric.models.labels import check_gold_labels
from spanex_metric.models.model import Model, for_cross_check, with_operator
from spanex_metric.results.answer_notes import notes_on_answers
from spanex_metric.results.pairs import PAIR_SCHEMA, pair_rows
from spanex_metric.results.result_data import ResultData, Scored
from spanex_metric.results.rows import SCHEMA, score_rows, with_positions
from spanex_metric.results.run import HowRead, PrecisionCheck, Run, ScoredModel, Selection
from spanex_metric.running.job import Job, library_versions
from spanex_metric.running.processes import Processes
from spanex_metric.running.work import CHUNK_INSTANCES, Done, Work

# An instance's rows of both tables are saved and shared as one.
_SCORED = pa.schema(
    [("instance", pa.string()), ("scores", pa.list_(pa.struct(SCHEMA))), ("pairs", pa.list_(pa.struct(PAIR_SCHEMA)))]
)


@dataclass(frozen=True)
class Study:
    """The cases of one run that have something to score, and where they came from."""

    data: Data
    cases: Sequence[Case]
    settings: Settings
    skipped: Mapping[str, int]
    selection: Selection | None

    @classmethod
    def of(
        cls,
        data: Data,
        cases: Sequence[Case],
        settings: Settings,
        skipped: Counter[str],
        selection: Selection | None = None,
    ) -> Study:
        explained = [case for case in cases if case.explanations]
        if not explained:
            raise ValueError(
                f"No instance in {data.name} has an interaction. List them under 'interactions' or 'relations' (in a "
                "table: premise_start, premise_end, ...), or let `spanex explain` find some."
            )
        scored = [case for case in explained if case.instance.label or settings.target != GOLD]
        if not scored:
            raise ValueError(f"The target is the gold class, but no instance in {data.name} has a label. Give another.")
        check_lengths(scored, settings.bounds)
        skipped = skipped + Counter(instances_without_a_gold_target=len(explained) - len(scored))
        counts = {"instances_without_interactions": len(cases) - len(explained), **skipped, **+data.reading.skipped}
        return cls(data, scored, settings, counts, selection)

    def checked(self, model: Model) -> Model:
        gold = {case.instance.label for case in self.cases if case.instance.label}
        if model.labels_given:
            check_gold_labels(model.name, model.labels or (), gold)
        targets = gold if self.settings.target == GOLD else {self.settings.target} - {PREDICTED}
        for name in sorted(targets):
            if class_index(model.labels, name) is None:
                known = f"has the classes {', '.join(model.labels)}" if model.labels else "does not name its classes"
                raise ValueError(
                    f"The target is {shown(name)}, but {model.name} {known}. "
                    "Name them with --labels, or give another --target."
                )
        return model.given([case.instance for case in self.cases])

    def jobs(
        self, models: Sequence[Model], processes: Processes, *, with_views: bool, folder: Path | None = None
    ) -> list[Job]:
        """The run's job, and after it that of its cross-check."""
        each = [with_operator(self.settings, models)]
        if self.settings.cross_check:
            each.append(for_cross_check(each[0], models))
        plan = Plan.of(self.cases, each[0], with_views=with_views)
        works = [_work(replace(plan, settings=settings)) for settings in each]
        return [Job(work, models, self.cases, processes, out=folder, chunks_in=folder) for work in works]

    def run(self, jobs: Sequence[Job], *, progress: bool) -> ResultData:
        job, *checks = jobs
        done = [job.run(model, progress=progress) for model in job.models]
        cross_check = None
        for check in checks:
            cross_check = self._joined([check.run(model, progress=progress) for model in check.models])
        records = tuple(map(partial(_record, job), job.models, done))
        reading = self.data.reading
        read = HowRead(reading.options.given(), tuple(reading.notes), tuple(reading.bad_spans))
        run = Run(self.data.name, job.work.settings, records, self.skipped, library_versions(), self.selection, read)
        data = ResultData(self._joined(done), {case.key: case.instance for case in self.cases}, (run,), cross_check)
        for record in records:
            for note in notes_on_answers(record, data.main_frame):
                log.warning("%s", note)
        return data

    def _joined(self, by_model: Sequence[Done]) -> Scored:
        table = pa.concat_tables(done.rows for done in by_model)
        positions = {case.key: case.instance.row for case in self.cases}
        return Scored(*(with_positions(_unnested(table[name]), positions) for name in ("scores", "pairs")))


def _work(plan: Plan) -> Work:
    # The search for bounds fills batches by itself, and a chunk holds all its rows in memory.
    size = 1 if plan.settings.bounds else CHUNK_INSTANCES
    return Work(
        "scored", partial(_scored, plan), _SCORED, plan.settings, plan, checks_precision=True, chunk_instances=size
    )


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
    return pa.Table.from_struct_array(pc.list_flatten(lists))
