"""Take a run's models through its instances chunk by chunk, sharing them among processes and reusing saved work."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from spanex_common.messages import counted, log
from spanex_common.tables import printable
from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier
from spanex_metric.core.game import Game, Games
from spanex_metric.models.model import Model
from spanex_metric.running.processes import Processes
from spanex_metric.running.work import Chunk, Done, Work, chunks_of, do_chunk, merged


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("spanex", "torch", "transformers", "tokenizers", "spacy")}


class Job:
    """All the work of one run. Processes share it if they were given the same, with the same `out`.

    Each finished chunk is kept in the folder `chunks_in`, if there is one, until `finish` is called. Its file is named
    for the job, and for all that decides its rows. A job may read another's chunks, which is how a run with one more
    model resumes, but removes only its own.
    """

    def __init__(
        self,
        works: Sequence[Work],
        models: Sequence[Model],
        cases: Sequence[Case],
        processes: Processes,
        *,
        progress: bool,
        out: Path | None = None,
        chunks_in: Path | None = None,
    ) -> None:
        self._works, self.models, self._cases, self._out = works, models, cases, out
        self.settings = works[0].settings  # The works differ in nothing that a model is opened with.
        is_shared = processes.count == 1 or self._is_the_same_on(processes)
        self.processes = processes if is_shared else processes.alone()
        self.shows_progress = progress and self.processes.is_main
        self.chunk_folder = chunks_in and chunks_in / ".chunks"

    @contextmanager
    def turn_of(self, model: Model) -> Iterator["Turn"]:
        if model.latest_revision:
            model = replace(model, revision=model.latest_revision())
        with ExitStack() as stack:
            yield Turn(self, model, stack)

    def finish(self) -> None:
        """Call it once the outputs are written."""
        self.processes.wait()
        if self.chunk_folder:
            for path in self.chunk_folder.glob(f"*{self.digest}-*"):  # Also one that a kill left half written.
                path.unlink(missing_ok=True)
            with suppress(OSError):  # It holds another job's chunks, or is gone already.
                self.chunk_folder.rmdir()

    @cached_property
    def digest(self) -> str:
        cases = list(map(_digest_of, self._cases))
        return _digest_of(self._works, list(map(_identity, self.models)), cases, self._out and self._out.resolve().name)

    def _is_the_same_on(self, processes: Processes) -> bool:
        """Or else their rows must not be mixed. A model without a revision is known by an answer of its own."""
        if len(set(processes.gather([(self.digest, self._out)]))) > 1:
            return False
        for model in self.models:
            if model.revision is None:
                with model.open(self.settings, processes.device) as classifier:
                    answer = Game(self._cases[0], Games(classifier, self.settings.rules, model.labels)).intact()
                first, *others = processes.gather([answer])
                if not all(each.shape == first.shape and np.allclose(each, first, atol=1e-5) for each in others):
                    return False
        return True


class Turn:
    """One model's part in a job. It is opened once, when it is first needed."""

    def __init__(self, job: Job, model: Model, stack: ExitStack) -> None:
        self.model, self._job, self._stack = model, job, stack
        saved = job.chunk_folder.glob("*-*.parquet") if job.chunk_folder else ()
        self._saved = {path.stem.partition("-")[2]: path for path in saved}
        self._check_revisions(job.processes.gather([model.revision]))
        if model.memory and job.chunk_folder:
            ending = f"{_digest_of(_identity(model))}.{job.processes.rank}.answers"
            own = job.chunk_folder / f"{job.digest}-{ending}"
            model.memory.keep_in(own, job.chunk_folder.glob(f"*-{ending}"), model.name)

    @cached_property
    def classifier(self) -> Classifier:
        classifier = self._stack.enter_context(self.model.open(self._job.settings, self._job.processes.device))
        if self.model.latest_revision:
            self._check_revisions([self.model.latest_revision()])
        return classifier

    def run(self, work: Work, cases: Sequence[Case]) -> Done:
        """The rows from all processes, in the order of their instances' keys."""
        processes, title = self._job.processes, ", ".join(filter(None, (self.model.name, work.title)))
        chunks = list(chunks_of(cases[processes.rank :: processes.count], work))
        digests = [self._digest(work, chunk) for chunk in chunks]
        finished = [Done.load(self._saved[each]) if each in self._saved else None for each in digests]
        reused = sum(len(chunk.cases) for chunk, done in zip(chunks, finished, strict=True) if done)
        if reused:
            log.warning("Resumed %s: %s had been %s already.", title, counted(reused, "instance"), work.participle)

        to_do = [number for number, done in enumerate(finished) if done is None]
        with self._bar(title, sum(chunks[number].effort for number in to_do)) as bar:
            for number in to_do:
                finished[number] = done = self._do(work, chunks[number], bar)
                if self._job.chunk_folder and digests[number]:
                    done.save(self._job.chunk_folder / f"{self._job.digest}-{digests[number]}.parquet")
        return merged(processes.gather(list(filter(None, finished))))

    def _do(self, work: Work, chunk: Chunk, bar: tqdm) -> Done:
        """It moves the bar by the chunk's effort, however many rows it turns out to take."""
        end = bar.n + chunk.effort

        def advance(rows: float) -> None:
            bar.update(min(rows / chunk.rows * chunk.effort, end - bar.n))

        done = do_chunk(chunk.cases, work, self.model, self.classifier, advance)
        bar.update(end - bar.n)
        return done

    def _bar(self, title: str, effort: int) -> tqdm:
        names = [model.name for model in self._job.models]
        if len(names) > 1:
            title += f" (model {names.index(self.model.name) + 1} of {len(names)})"
        return tqdm(
            desc=printable(title),
            total=effort + 1e-3,  # Fractions are added up, so this leaves room for rounding.
            bar_format="{desc}: {percentage:3.0f}%|{bar}| [{elapsed}<{remaining}]",
            smoothing=0,  # The mean rate of the whole run, as a batch's own says little.
            leave=False,
            mininterval=0.5,
            disable=not (self._job.shows_progress and effort),
        )

    def _digest(self, work: Work, chunk: Chunk) -> str:
        """Of all that decides a chunk's rows. Without one, it is not saved."""
        if self.model.memory or not (self._job.chunk_folder and self.model.revision and work.can_resume):
            return ""
        device = self.model.device_name(self._job.processes.device)
        return _digest_of(work, _identity(self.model), device, library_versions(), chunk.cases)

    def _check_revisions(self, revisions: Sequence[str | None]) -> None:
        if set(revisions) != {self.model.revision}:
            raise ValueError(f"{self.model.name} changed while it was being loaded. Run this again once it is saved.")


def _identity(model: Model) -> tuple[object, ...]:
    return model.name, model.revision, model.labels, model.prompt


def _digest_of(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:32]
