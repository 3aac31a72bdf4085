"""The `evaluate` module: a thin cover over `score`.

Spaces that users have published import this module and its class by name, so both names must stay.
"""

import inspect
import json
import os
import socket
from difflib import get_close_matches
from typing import Any

import datasets
import evaluate

from spanex_common.arguments import Json
from spanex_common.messages import check_choice, shown
from spanex_dataset.citation import CITATION
from spanex_dataset.reading import READ_OPTIONS, BadSpans, Columns, DataLabels, Reading
from spanex_metric.core.settings import SETTINGS, Settings, checked_flag
from spanex_metric.models.kinds.source_file import resolved
from spanex_metric.models.prompt import prompt_fields
from spanex_metric.scoring import score
from spanex_metric.study.added_batches import Batch, check_alike, read_batches

_DESCRIPTION = "AOPC comprehensiveness, AOPC sufficiency and post-hoc accuracy of span explanations."
_INPUTS = """
Args:
    predictions: one list of interactions for each instance; leave it out to score the instances' own.
    references: the instances, as rows with `premise` and, for pairs, `hypothesis`.
    model: a Hub id, a folder, a loaded model with `tokenizer`, or any other that `spanex_metric.score` takes.
    flat: True gives only numbers, for a logger, with lead_over_chance and synergy among them.
    columns, data_labels, bad_spans, encoding: how to read the references; they go to the call that is given those.
    Any other argument of `spanex_metric.score`. Those given to `evaluate.load` are the defaults.
Returns:
    A dict with aopc_comp, aopc_suff, pha, each of them per word, n, the settings, counts, groups and synergy.
    With cross_check, it also has the verdicts.
"""
_OPTIONS = {*inspect.signature(score).parameters, "flat"} - {"instances", "explanations"}
_INHERITED = set(inspect.signature(evaluate.Metric.__init__).parameters) - {"self", "kwargs"}


class SpanexMetricBase(evaluate.Metric):
    """It keeps the batches itself, and uses `evaluate`'s files only to bring them to process 0."""

    def __init__(self, config_name: str | None = None, **options: Any) -> None:  # noqa: ANN401
        self._defaults = {name: value for name, value in options.items() if name in _OPTIONS or name not in _INHERITED}
        _check_names(self._defaults)
        self._defaults |= _for_reading(self._defaults)
        check_choice("config", config_name or "default", ("default", "authors"))
        if config_name == "authors":
            self._defaults.setdefault("protocol", "authors")
        super().__init__(config_name, **{name: options[name] for name in _INHERITED & options.keys()})
        self._job = options.get("experiment_id") or (_launched_job(self.num_process) if self.num_process > 1 else None)
        self._added: list[Batch] = []
        self._gatherings = 0

    def __len__(self) -> int:
        return sum(batch.size for batch in self._added)

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features(dict.fromkeys(("predictions", "references"), datasets.Value("string")))
        return evaluate.MetricInfo(
            description=_DESCRIPTION, citation=CITATION, inputs_description=_INPUTS, features=features
        )

    def add(
        self,
        *,
        prediction: object = None,
        reference: object = None,
        columns: Columns = None,
        data_labels: DataLabels = None,
        bad_spans: BadSpans | None = None,
        encoding: str | None = None,
        predictions: object = None,
        references: object = None,
    ) -> None:
        """Add one instance, or one line of a table.

        Args:
            prediction: Its list of interactions. Default: the instance's own.
            reference: The instance, as a row.
            columns: From our names of fields to the data's, such as {"premise": "passage"}.
            data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
            bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
            encoding: That of text files without a byte-order mark. Default: UTF-8.
            predictions: What `evaluate.combine` calls the `prediction`.
            references: What it calls the `reference`.
        """
        row = references if reference is None else reference
        prediction = predictions if prediction is None else prediction
        own = None if prediction is None else [prediction]
        self.add_batch(predictions=own, references=[row], **_for_reading(locals()))

    def add_batch(
        self,
        *,
        predictions: object = None,
        references: object = None,
        columns: Columns = None,
        data_labels: DataLabels = None,
        bad_spans: BadSpans | None = None,
        encoding: str | None = None,
    ) -> None:
        """Add instances. How they are cut into batches changes nothing.

        Args:
            predictions: One list of interactions for each. Default: the instances' own.
            references: The instances, as rows or a dataset.
            columns: From our names of fields to the data's, such as {"premise": "passage"}.
            data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
            bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
            encoding: That of text files without a byte-order mark. Default: UTF-8.
        """
        batch = Batch.of(predictions, references, _for_reading(self._defaults) | _for_reading(locals()))
        check_alike([*self._added[-1:], batch])
        if batch.rows:
            self._added.append(batch)
        self._meet()

    def compute(self, *, predictions: object = None, references: object = None, **options: object) -> Json | None:
        """Score the instances given here and those added before. Only process 0 gets the result.

        If it fails, what was added stays, so the call can be mended and made again.

        Args:
            predictions: One list of interactions for each instance. Default: the instances' own.
            references: The instances, as rows or a dataset.
            **options: `model`, `flat`, and any other argument of `spanex_metric.score`.
        """
        _check_names(options)
        settings: Json = {name: value for name, value in (self._defaults | options).items() if name not in READ_OPTIONS}
        if settings.get("model") is None and self.process_id == 0:
            raise ValueError("compute needs the model that is explained. Pass model=...")
        checked = Settings.of(settings)  # On every process, or the others would go on without process 0.
        settings |= {name: getattr(checked, name) for name in settings.keys() & SETTINGS}
        for_reading = _for_reading(options)
        settings["model"] = resolved(settings.get("model"))
        for_prompt = {"prompt_fields": prompt_fields([settings["model"]], settings.get("prompt"))}
        has_rows, given = references is not None or predictions is not None, []
        if has_rows:
            given.append(Batch.of(predictions, references, _for_reading(self._defaults) | for_reading | for_prompt))
        if self.num_process > 1:
            self._added, given = self._gathered(given)
        if self.process_id > 0:
            return None

        late = {} if has_rows else for_reading
        batches = [batch.read_with(late if batch.found else late | for_prompt) for batch in self._added]
        found = _scores([*batches, *given], **settings)
        self._added = []
        return found

    def _meet(self) -> None:
        """As in any module, the processes wait for each other at their first batch."""
        if self.num_process > 1 and self.writer is None:
            # A name for each round, or a quick process would write its next rows over those that are yet to be read.
            self.info.experiment_id = f"{self._job}-{self._gatherings}"
            super().add_batch(predictions=[], references=[])

    def _gathered(self, given: list[Batch]) -> tuple[list[Batch], list[Batch]]:
        """On process 0, all that any process has added, and all that any gave to `compute`."""
        self._meet()
        super().add_batch(predictions=[json.dumps(self._added)], references=[json.dumps(given)])
        self._gatherings += 1
        gathered = super().compute()
        return (gathered["added"], gathered["given"]) if gathered else ([], [])

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, list[Batch]]:
        gathered: dict[str, list[Batch]] = {"added": [], "given": []}
        for added, given in zip(predictions, references, strict=True):
            gathered["added"] += map(Batch._make, json.loads(added))
            gathered["given"] += map(Batch._make, json.loads(given))
        return gathered


def _scores(batches: list[Batch], model: object, flat: bool = False, **options: Any) -> Json:  # noqa: ANN401
    checked_flag("flat", flat)
    data, explanations = read_batches(batches)
    if flat:
        return score(model, data, explanations, **{"baselines": "all", "synergy": True, **options}).metrics
    result = score(model, data, explanations, **options)
    if not result.summary["cross_check"]:
        return result.summary
    verdicts = result.analysis.verdicts
    return {**result.summary, "verdicts": verdicts.astype(object).where(verdicts.notna(), None).to_dict("records")}


def _for_reading(options: Json) -> Json:
    """Those that were given, checked and in one spelling."""
    given = {name: options[name] for name in READ_OPTIONS if options.get(name) is not None}
    checked = Reading.of(given).options
    return {name: getattr(checked, name) for name in given}


def _check_names(options: Json) -> None:
    for name in options.keys() - _OPTIONS:
        choices = get_close_matches(name, _OPTIONS) or sorted(_OPTIONS)
        raise ValueError(f"The metric has no option {shown(name)}. Choose from: {', '.join(choices)}.")


def _launched_job(processes: int) -> str:
    """Processes find each other's rows by this name. No two running jobs have the same address and port."""
    address, port = os.environ.get("MASTER_ADDR"), os.environ.get("MASTER_PORT")
    if not (address and port and os.environ.get("WORLD_SIZE") == str(processes)):
        raise ValueError(
            f"These {processes} processes cannot be told from another job's, whose rows they might get. "
            "Give evaluate.load an experiment_id that only this job has, or start it with torchrun or accelerate."
        )
    is_local = address in ("localhost", "::1") or address.startswith("127.")
    return f"{socket.gethostname() if is_local else address}-{port}"
