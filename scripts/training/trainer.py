"""Train and evaluate one model with transformers' Trainer."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from accelerate.utils import patch_environment
from transformers.trainer_pt_utils import get_length_grouped_indices

from spanex_common.arguments import Json
from spanex_common.older_libraries import allow_numbered_cpus, warmup_argument
from spanex_common.writing import writing_to
from spanex_metric.training.for_scripts import Accuracy, Processes, max_length
from training.backbone import Backbone
from training.data import Example, Split
from training.recipes import WARMUP_SHARE, WEIGHT_DECAY, TrainingRun

FINAL = "final"

_WHOLE = "complete"
_NO_LABEL = -100
_OVERFLOWS_IN_FP16 = 25  # It finds the scale of its loss by skipping the steps that overflow, and halving it.


def train(
    run: TrainingRun,
    backbone: Backbone,
    splits: Mapping[str, Split],
    work: Path,
    processes: Processes,
    *,
    save_steps: int,
    grouped_by: int,
) -> Json:
    """Train, from the last whole checkpoint in `work` if there is one, and leave the model in `work/final`.

    So many pairs of like length stand together as `grouped_by` says.
    """
    model, tokenizer, _ = backbone
    longest = min(run.max_length, max_length(tokenizer, model))
    rows = {name: _tokenized(split.examples, tokenizer, longest) for name, split in splits.items() if split.examples}
    # What `accelerate launch` was told would otherwise hold in place of what the run records.
    precision = "no" if run.precision == "fp32" else run.precision
    with patch_environment(accelerate_mixed_precision=precision, accelerate_gradient_accumulation_steps=1):
        trainer = _Trainer(
            _LengthGrouped([len(row["input_ids"]) for row in rows["train"]], run, grouped_by),
            model=model,
            args=_arguments(run, work, processes, save_steps),
            train_dataset=[*rows["train"], {**rows["train"][0], "labels": _NO_LABEL}],
            processing_class=tokenizer,
            compute_loss_func=_loss,
            compute_metrics=_metrics,
            callbacks=[_MarkWhole(processes), _StopIfDiverged()],
        )
        allow_numbered_cpus()
        trainer.train(resume_from_checkpoint=_last_whole_checkpoint(work, processes))
        if not all(parameter.isfinite().all() for parameter in model.parameters()):
            raise _diverged("some weights are not finite")
        losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]

        results = {}
        for name in ("validation", "test"):
            if name in rows:
                measured = trainer.evaluate(rows[name], metric_key_prefix=name)
                results[name] = {key: measured[f"{name}_{key}"] for key in ("accuracy", "macro_f1", "n")}
    if processes.is_main:
        with writing_to(work):
            trainer.accelerator.unwrap_model(model).save_pretrained(work / FINAL)
            tokenizer.save_pretrained(work / FINAL)
    steps = min(trainer.state.global_step, trainer.state.max_steps)
    return {"steps": steps, "max_length": longest, "losses": losses, "results": results}


def has_checkpoint(work: Path) -> bool:
    return any(work.glob(f"checkpoint-*/{_WHOLE}"))


def _arguments(run: TrainingRun, work: Path, processes: Processes, save_steps: int) -> transformers.TrainingArguments:
    arguments = transformers.TrainingArguments(
        output_dir=str(work),
        num_train_epochs=run.epochs,
        max_steps=run.max_steps or -1,
        learning_rate=run.learning_rate,
        lr_scheduler_type="cosine",
        weight_decay=WEIGHT_DECAY,
        per_device_train_batch_size=run.batch_size // (processes.count * run.gradient_accumulation),
        gradient_accumulation_steps=run.gradient_accumulation,
        average_tokens_across_devices=True,
        per_device_eval_batch_size=32,
        bf16=run.precision == "bf16",
        fp16=run.precision == "fp16",
        use_cpu=processes.device.type == "cpu",
        dataloader_pin_memory=processes.device.type == "cuda",
        ddp_find_unused_parameters=False,
        seed=run.seed,
        save_steps=save_steps,
        save_total_limit=2,
        logging_steps=0.05,
        report_to="none",
        **warmup_argument(WARMUP_SHARE),
    )
    if arguments.world_size != processes.count or arguments.n_gpu > 1:
        raise ValueError(
            f"{processes.count} process(es) started, but Trainer finds {arguments.world_size} with {arguments.n_gpu} "
            "GPU(s) each. Start one process for each GPU with `accelerate launch`, or set CUDA_VISIBLE_DEVICES."
        )
    return arguments


def _loss(output: Mapping[str, torch.Tensor], labels: torch.Tensor, num_items_in_batch: int | None) -> torch.Tensor:
    """A pass's share of the whole batch's mean. Trainer takes a model's own loss for that, though it is the pass's."""
    total = torch.nn.functional.cross_entropy(output["logits"].float(), labels, ignore_index=_NO_LABEL, reduction="sum")
    return total / (len(labels) if num_items_in_batch is None else num_items_in_batch)


class _LengthGrouped(torch.utils.data.Sampler[int]):
    """Shuffles by seed and epoch. Trainer's own draws on the global generator, so a resumed run would differ.

    The last batch is filled up with the row after the last, which has no label. Or else some processes would get
    pairs a second time.
    """

    def __init__(self, lengths: list[int], run: TrainingRun, grouped_by: int) -> None:
        self.lengths, self.grouped_by, self.seed, self.epoch = lengths, grouped_by, run.seed, 0
        self.filling = [len(lengths)] * (-len(lengths) % run.batch_size)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = max(self.epoch, epoch)  # To skip batches, a resumed run may make a loader that starts from 0.

    def __len__(self) -> int:
        return len(self.lengths) + len(self.filling)

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed * 1000 + self.epoch)
        return iter(get_length_grouped_indices(self.lengths, self.grouped_by, generator=generator) + self.filling)


class _Trainer(transformers.Trainer):
    def __init__(self, sampler: _LengthGrouped, **arguments: object) -> None:
        super().__init__(**arguments)
        self._sampler = sampler
        self.model_accepts_loss_kwargs = False

    def _get_train_sampler(self, train_dataset: object = None) -> _LengthGrouped:
        return self._sampler

    def get_train_dataloader(self) -> torch.utils.data.DataLoader:
        self._train_batch_size = self.args.train_batch_size  # Resuming sets the checkpoint's, whatever the passes now.
        return super().get_train_dataloader()

    def _save_checkpoint(self, *arguments: object, **options: object) -> None:
        with writing_to(Path(self.args.output_dir)):
            super()._save_checkpoint(*arguments, **options)


class _StopIfDiverged(transformers.TrainerCallback):
    """Trainer would go on, and log a loss of 0."""

    def __init__(self) -> None:
        self.in_a_row = 0

    def on_pre_optimizer_step(
        self,
        args: transformers.TrainingArguments,
        state: transformers.TrainerState,
        control: object,
        model: torch.nn.Module,
        **_: object,
    ) -> None:
        norm = torch.nn.utils.get_total_norm(each.grad for each in model.parameters() if each.grad is not None)
        self.in_a_row = 0 if norm.isfinite() else self.in_a_row + 1
        if self.in_a_row > (_OVERFLOWS_IN_FP16 if args.fp16 else 0):
            raise _diverged(f"the gradients of step {state.global_step + 1:,} are not finite")


class _MarkWhole(transformers.TrainerCallback):
    """Trainer writes a checkpoint file by file, so one without this mark was cut short."""

    def __init__(self, processes: Processes) -> None:
        self.processes = processes

    def on_save(
        self, args: transformers.TrainingArguments, state: transformers.TrainerState, control: object, **_: object
    ) -> None:
        self.processes.wait()
        if self.processes.is_main:
            (Path(args.output_dir) / f"checkpoint-{state.global_step}" / _WHOLE).touch()


def _last_whole_checkpoint(work: Path, processes: Processes) -> str | None:
    whole = sorted(
        (mark.parent for mark in work.glob(f"checkpoint-*/{_WHOLE}")), key=lambda p: int(p.name.split("-")[1])
    )
    processes.wait()
    if processes.is_main:
        for folder in {*work.glob("checkpoint-*"), *work.glob(FINAL)}.difference(whole[-1:]):
            shutil.rmtree(folder)
    return str(whole[-1]) if whole else None


def _tokenized(
    examples: Sequence[Example], tokenizer: transformers.PreTrainedTokenizerBase, longest: int
) -> list[Json]:
    rows = []
    for start in range(0, len(examples), 1000):
        premises, hypotheses, labels = map(list, zip(*examples[start : start + 1000], strict=True))
        batch = tokenizer(premises, hypotheses, truncation=True, max_length=longest, split_special_tokens=True)
        for position, label in enumerate(labels):
            rows.append({"labels": label, **{key: batch[key][position] for key in batch}})
    return rows


def _metrics(output: transformers.EvalPrediction) -> Json:
    logits = output.predictions[0] if isinstance(output.predictions, tuple) else output.predictions
    if not np.isfinite(logits).all():
        raise _diverged("the model's outputs are not finite")
    accuracy, macro_f1, n = Accuracy.of(output.label_ids.tolist(), logits.argmax(-1).tolist())
    return {"accuracy": accuracy, "macro_f1": macro_f1, "n": n}


def _diverged(sign: str) -> ValueError:
    return ValueError(
        f"The training diverged: {sign}. Try a lower --learning-rate or --precision fp32, in another --out."
    )
