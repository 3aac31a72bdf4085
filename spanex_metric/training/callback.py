"""Scores at each evaluation of a transformers `Trainer`."""

from __future__ import annotations

import inspect
import math
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import FrameType

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase, Trainer, TrainerCallback

from spanex_common.messages import log
from spanex_dataset.reading import BadSpans, Columns, DataLabels, Reading, read_data
from spanex_metric.choices import Operator
from spanex_metric.core.cases import own_cases
from spanex_metric.core.chance import DEFAULT_DRAWS
from spanex_metric.core.operators import TRUNCATE
from spanex_metric.core.scores import SCORE_OF_COLUMN
from spanex_metric.core.settings import K, Settings, checked_positive
from spanex_metric.models.kinds import loaded
from spanex_metric.models.labels import Labels
from spanex_metric.result import Result
from spanex_metric.running.processes import Processes
from spanex_metric.study.given_explanations import makers_of
from spanex_metric.study.label_order import LabelOrderError
from spanex_metric.study.shares import Shares
from spanex_metric.study.sources import Sources
from spanex_metric.study.study import Study


class FaithfulnessCallback(TrainerCallback):
    """Adds `eval_aopc_comp`, `eval_lead_over_chance`, `eval_synergy` and the other numbers to each evaluation.

    They reach `state.log_history` and every logger, and can be the `metric_for_best_model`. Training is unchanged.
    `result` is the latest evaluation's whole `Result`. An evaluation of another dataset than the Trainer's gets none.

    Args:
        data: Annotated or explained instances, as anything that `--data` takes. They are read at once.
        tokenizer: Default: the Trainer's `processing_class`, or its data collator's.
        split: "train", "test" or "all". Default: "test", where stored data has splits.
        limit: Take only so many instances, from the first.
        operator: How words are perturbed: "mask" or "delete". Default: "mask", if the model has a mask token.
        k: The points of a ranked curve, "eraser" for ERASER's bins, or "all". Default: all, or 16 of over 100.
        labels: The model's class names in order, where it does not name them itself. For synergy and `target`.
        target: The class whose probability is followed: the "predicted" one, the "gold" one, or one by its name.
            Default: the predicted one, but the verdicts on annotations follow the gold one where the model names it.
        synergy: Whether to test each pair of spans for being used together.
        draws: How many random explanations chance is the mean of.
        seed: Seeds chance and the controls of synergy, which are the same at every evaluation.
        columns: From our names of fields to the data's, such as {"premise": "passage"}.
        data_labels: The names of the data's class ids, from 0; or a dict from its labels to names.
        bad_spans: "skip" leaves out and lists the interactions whose span is not in its text. Default: an "error".
        encoding: That of text files without a byte-order mark. Default: UTF-8.
    """

    def __init__(
        self,
        data: object,
        *,
        tokenizer: PreTrainedTokenizerBase | None = None,
        split: str | None = None,
        limit: int | None = None,
        operator: Operator | None = None,
        k: K = None,
        labels: Labels | None = None,
        target: str | None = None,
        synergy: bool = True,
        draws: int = DEFAULT_DRAWS,
        seed: int = 0,
        columns: Columns = None,
        data_labels: DataLabels = None,
        bad_spans: BadSpans = "error",
        encoding: str | None = None,
    ) -> None:
        self._settings, reading = Settings.of({**locals(), "long": TRUNCATE}), Reading.of(locals())
        checked_positive("limit", limit)
        with _own_random_state():
            found = read_data(data, split, reading)
        instances = found.instances[:limit]
        shares = Shares(instances, {}, [], Counter(instances_past_the_limit=len(found.instances) - len(instances)))
        self._sources = Sources(found, shares, own_cases(instances), makers_of(instances))
        self._sources.checked(self._settings)
        self._data, self._tokenizer = data, tokenizer
        self._labels = list(labels) if isinstance(labels, Iterator) else labels
        self.result: Result | None = None

    def on_train_begin(self, *_: object, **__: object) -> None:
        trainer = _calling_trainer()
        with _own_random_state():
            self._study(trainer, Processes(trainer.args.device))  # So that a fault shows before the training.
        self._check_choice(trainer)
        # First, so that a callback such as early stopping finds the numbers wherever it was listed.
        handler = trainer.callback_handler
        handler.callbacks = sorted(handler.callbacks, key=lambda callback: callback is not self)

    def on_evaluate(self, *_: object, metrics: dict[str, float], **__: object) -> None:
        trainer = _calling_trainer()
        prefix = _prefix_of(metrics, trainer)
        if prefix is None:
            return
        if not self._is_meant(trainer, prefix):
            log.warning("FaithfulnessCallback adds nothing under another dataset's name. Call score() on it.")
            return
        self.result = None
        processes = Processes(trainer.args.device, trainer.args.process_index, trainer.args.world_size)
        with _own_random_state():
            try:
                if not all(parameter.isfinite().all() for parameter in trainer.model.parameters()):
                    raise FloatingPointError("some weights are not finite.")
                self.result = Result(self._study(trainer, processes).run())
            except (FloatingPointError, LabelOrderError) as error:  # Either may show only once it has trained a while.
                log.warning("Step %d has no faithfulness scores: %s", trainer.state.global_step, error)
                chosen = _chosen_score(trainer)
                if chosen:
                    metrics[f"{prefix}_{chosen}"] = math.nan  # Trainer needs it, and NaN is never the best.
                return
            numbers = {}
            for name, value in self.result.metrics.items():
                if name not in ("accuracy", "macro_f1", "n", "instances"):  # The user's own may have these names.
                    numbers[f"{prefix}_{name}"] = value
        metrics.update(numbers)
        trainer.log(numbers)

    def _is_meant(self, trainer: Trainer, prefix: str) -> bool:
        """Beside another dataset's loss, or under its name, our numbers would pass for that dataset's."""
        given = None
        for frame in _trainers_frames():
            if frame.f_code.co_name == "evaluate":
                given = frame.f_locals.get("eval_dataset")  # The outermost call's counts.
        is_trainers_own = isinstance(given, str | None) or trainer.eval_dataset is None or given is trainer.eval_dataset
        return given is self._data or (is_trainers_own and prefix.partition("_")[0] == "eval")

    def _check_choice(self, trainer: Trainer) -> None:
        chosen = _chosen_score(trainer)
        if chosen is None:
            return
        if (
            chosen in SCORE_OF_COLUMN
            and not SCORE_OF_COLUMN[chosen].higher_is_better
            and trainer.args.greater_is_better
        ):
            raise ValueError(
                f"A lower {chosen} is better, but Trainer would keep the highest. Set greater_is_better=False."
            )
        if chosen.startswith("synergy") and not self._settings.synergy:
            raise ValueError(f"The best model is chosen by {chosen}, which is not measured. Leave out synergy=False.")
        if chosen.endswith(("_low", "_high")) and len({case.instance.task for case in self._sources.cases}) > 1:
            raise ValueError(f"Each task has a {chosen} of its own. Choose by their mean effect, or give one task.")
        if any(case.instance.split == "test" for case in self._sources.cases):
            log.warning("The best model is chosen on test instances, which can then no longer judge it. See split=.")

    def _study(self, trainer: Trainer, processes: Processes) -> Study:
        if trainer.is_fsdp_enabled or trainer.is_deepspeed_enabled:
            raise ValueError("Under FSDP or DeepSpeed no process holds the model. Score its checkpoints instead.")
        if loaded.is_language_model(trainer.model):
            raise ValueError("FaithfulnessCallback scores classifiers. Score a language model's checkpoints instead.")
        candidates = (self._tokenizer, trainer.processing_class, getattr(trainer.data_collator, "tokenizer", None))
        tokenizer = next((each for each in candidates if each is not None), None)
        if tokenizer is None:
            raise ValueError("The Trainer has no tokenizer. Give it processing_class=, or the callback tokenizer=.")
        model = loaded.as_it_is(loaded.name_of(trainer.model), trainer.model, tokenizer, self._labels)
        model = replace(model, labels_given=self._labels is not None)
        return Study(self._sources, [model], self._settings, processes, with_views=False)


def _calling_trainer() -> Trainer:
    """A callback is not handed its Trainer, and only that can pass numbers on to the loggers."""
    for frame in _trainers_frames():
        return frame.f_locals["self"]
    raise ValueError("FaithfulnessCallback is for transformers' Trainer. In a loop of your own, call score().")


def _trainers_frames() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame is not None:
        if isinstance(frame.f_locals.get("self"), Trainer):
            yield frame
        frame = frame.f_back


def _chosen_score(trainer: Trainer) -> str | None:
    """The `metric_for_best_model`, if it is one of ours."""
    name = str(trainer.args.metric_for_best_model).removeprefix("eval_")
    is_effect = name.removesuffix("_low").removesuffix("_high") in ("lead_over_chance", "synergy")
    return name if is_effect or name in SCORE_OF_COLUMN else None


def _prefix_of(metrics: dict[str, float], trainer: Trainer) -> str | None:
    """The evaluation's own. Trainer evaluates several datasets in turn, and only the first turn gets our numbers."""
    prefix = next((name.removesuffix("_runtime") for name in reversed(metrics) if name.endswith("_runtime")), "eval")
    names = list(trainer.eval_dataset) if isinstance(trainer.eval_dataset, dict) else []
    for name in sorted(names, key=len, reverse=True):
        if prefix.endswith(f"_{name}"):
            return prefix.removesuffix(f"_{name}") if name == names[0] else None
    return prefix


@contextmanager
def _own_random_state() -> Iterator[None]:
    """A model, or a library on its first import, may draw from the generators that training uses."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_initialized() else []):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
