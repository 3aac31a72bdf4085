"""Take a run's models through its instances chunk by chunk, sharing them among processes and reusing saved work."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spanex_common.messages import counted, log
from spanex_metric.core.cases import Case
from spanex_metric.core.classifier import Classifier
from spanex_metric.core.game import Game, Games
from spanex_metric.models.model import Model
from spanex_metric.running.forecast import Forecast, forecasts
from spanex_metric.running.processes import Processes
from spanex_metric.running.progress import advancing, announce, progress_bar
from spanex_metric.running.saved_chunks import SavedChunks
from spanex_metric.running.work import Done, Work, do_chunk, merged


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("spanex", "torch", "transformers", "tokenizers", "spacy")}


class _Chunk(NamedTuple):
    cases: Sequence[Case]
    digest: str | None  # Of all that decides its rows. Without one, it is not saved.


class Job:
    """Processes share a job if they were given the same one, with the same `out`.

    Each finished chunk is kept in the folder `chunks_in`, if there is one, until `finish` is called.
    """

    def __init__(
        self,
        work: Work,
        models: Sequence[Model],
        cases: Sequence[Case],
        processes: Processes,
        *,
        out: Path | None = None,
        chunks_in: Path | None = None,
    ) -> None:
        self.work, self.models, self.cases, self._out = work, models, cases, out
        is_shared = processes.count == 1 or self._is_the_same_on(processes)
        self.processes = processes if is_shared else processes.alone()
        self._saved = None if chunks_in is None else SavedChunks(chunks_in, self._digest)

    def run(self, model: Model, *, progress: bool, cases: Sequence[Case] | None = None) -> Done:
        """The model's rows from all processes, in the order of their instances' keys.

        `cases` stand in for the job's where the model has explanations of its own.
        """
        own = (self.cases if cases is None else cases)[self.processes.rank :: self.processes.count]
        size = self.work.chunk_instances
        chunks = [self._chunk(model, own[start : start + size]) for start in range(0, len(own), size)]
        earlier = list(map(self._load, chunks))
        to_do = [chunk for chunk, done in zip(chunks, earlier, strict=True) if done is None]
        reused = len(own) - sum(len(chunk.cases) for chunk in to_do)
        if reused:
            log.warning(
                "Resumed %s: %s had been %s already.",
                self._title(model),
                counted(reused, "instance"),
                self.work.participle,
            )

        fresh = iter(self._do(model, to_do, progress=progress) if to_do else ())
        return merged(self.processes.gather([next(fresh) if done is None else done for done in earlier]))

    def finish(self) -> None:
        """Call it once the outputs are written."""
        self.processes.wait()
        if self._saved:
            self._saved.clear()

    def _is_the_same_on(self, processes: Processes) -> bool:
        """Or else their rows must not be mixed. A model without a revision is known by an answer of its own."""
        if len(set(processes.gather([(self._digest, self._out)]))) > 1:
            return False
        for model in self.models:
            if model.revision is None:
                with model.open(self.work.settings, processes.device) as classifier:
                    answer = Game(self.cases[0], Games(classifier)).intact()
                answers = processes.gather([answer])
                if not all(
                    each.shape == answers[0].shape and np.allclose(each, answers[0], atol=1e-5) for each in answers
                ):
                    return False
        return True

    def _do(self, model: Model, chunks: Sequence[_Chunk], *, progress: bool) -> list[Done]:
        finished, is_shown = [], progress and self.processes.is_main
        with model.open(self.work.settings, self.processes.device) as classifier:
            parts = self._forecast(model, classifier, chunks) if is_shown else [Forecast(0, 0)] * len(chunks)
            with progress_bar(self._title(model), Forecast.total(parts), shown=is_shown) as bar:
                for chunk, part in zip(chunks, parts, strict=True):
                    with advancing(bar, part) as advance:
                        finished.append(do_chunk(chunk.cases, self.work, model, classifier, advance, part.rows))
                    self._save(chunk, finished[-1])
        return finished

    def _forecast(self, model: Model, classifier: Classifier, chunks: Sequence[_Chunk]) -> list[Forecast]:
        """For each chunk. A long run is announced."""
        cases = list(chain.from_iterable(chunk.cases for chunk in chunks))
        by_key = forecasts(cases, self.work, model, classifier)
        parts = [Forecast.total([by_key[case.key] for case in chunk.cases]) for chunk in chunks]
        title = self._title(model)
        if len(self.models) > 1:
            title += f" (model {self.models.index(model) + 1} of {len(self.models)})"
        if self.processes.count > 1:
            title += f", on each of {self.processes.count} processes"
        announce(title, Forecast.total(parts).rows, len(cases))
        return parts

    def _save(self, chunk: _Chunk, done: Done) -> None:
        if self._saved and chunk.digest:
            self._saved.save(chunk.digest, done)

    def _load(self, chunk: _Chunk) -> Done | None:
        return self._saved.load(chunk.digest, self.work.schema) if self._saved and chunk.digest else None

    def _title(self, model: Model) -> str:
        return f"{model.name}, {self.work.title}" if self.work.title else model.name

    @cached_property
    def _digest(self) -> str:
        cases = list(map(_digest_of, self.cases))
        return _digest_of(self.work, list(map(_identity, self.models)), cases, self._out and self._out.resolve().name)

    def _chunk(self, model: Model, cases: Sequence[Case]) -> _Chunk:
        if not (self._saved and model.revision and self.work.can_resume):
            return _Chunk(cases, None)
        device = model.device_name(self.processes.device)
        return _Chunk(cases, _digest_of(self.work, _identity(model), device, library_versions(), list(cases)))


def _identity(model: Model) -> tuple[object, ...]:
    return model.name, model.revision, model.labels, model.prompt


def _digest_of(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:32]
