"""Train and evaluate one model with transformers' Trainer."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch
import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from spanex_common.arguments import Json
from spanex_common.hub import reason_of
from spanex_common.older_libraries import allow_numbered_cpus, schedule_arguments, without_conversion
from spanex_dataset.names import label_name
from spanex_metric import FaithfulnessCallback
from spanex_metric.for_training import (
    Processes,
    accuracy_and_f1,
    check_has_vocabulary,
    is_saved_as_classifier,
    max_length,
)
from training.data import Example, Split
from training.recipes import LABEL_NAMES, WARMUP_SHARE, WEIGHT_DECAY, Run

_WHOLE = "complete"


def train(
    run: Run,
    splits: Mapping[str, Split],
    work: Path,
    processes: Processes,
    save_steps: int,
    faithfulness: FaithfulnessCallback | None,
) -> Json:
    """Train, from the last whole checkpoint in `work` if there is one, and leave the model in `work/final`.

    `faithfulness` scores the finished model, at its validation.
    """
    transformers.set_seed(run.seed)
    model, tokenizer = _backbone(run)
    longest = min(run.max_length, max_length(tokenizer, model))
    rows = {name: _tokenized(split.examples, tokenizer, longest) for name, split in splits.items() if split.examples}
    arguments = transformers.TrainingArguments(
        output_dir=str(work),
        num_train_epochs=run.epochs,
        max_steps=run.max_steps or -1,
        learning_rate=run.learning_rate,
        lr_scheduler_type="cosine",
        weight_decay=WEIGHT_DECAY,
        per_device_train_batch_size=run.batch_size // (processes.count * run.gradient_accumulation),
        gradient_accumulation_steps=run.gradient_accumulation,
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
        **schedule_arguments(WARMUP_SHARE),
    )
    trainer = _Trainer(
        model=model,
        args=arguments,
        train_dataset=rows["train"],
        processing_class=tokenizer,
        compute_metrics=_metrics,
        callbacks=[_MarkWhole(processes), *([faithfulness] if faithfulness else [])],
    )
    if arguments.world_size != processes.count or arguments.n_gpu > 1:
        raise ValueError(
            f"{processes.count} process(es) started, but Trainer finds {arguments.world_size} with {arguments.n_gpu} "
            "GPU(s) each. Start one process for each GPU with `accelerate launch`, or set CUDA_VISIBLE_DEVICES."
        )
    allow_numbered_cpus()
    trainer.train(resume_from_checkpoint=_last_whole_checkpoint(work, processes))
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise ValueError("The training diverged. Try a lower --learning-rate or --precision fp32, in another --out.")
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]

    results = {}
    for name in ("validation", "test"):
        if name in rows:
            measured = trainer.evaluate(rows[name], metric_key_prefix=name)
            results[name] = {key: measured[f"{name}_{key}"] for key in ("accuracy", "macro_f1", "n")}
            trainer.remove_callback(FaithfulnessCallback)
    if processes.is_main:
        trainer.accelerator.unwrap_model(model).save_pretrained(work / "final")
        tokenizer.save_pretrained(work / "final")
    return {
        "steps": min(trainer.state.global_step, trainer.state.max_steps),
        "max_length": longest,
        "losses": losses,
        "results": results,
    }


class _LengthGrouped(torch.utils.data.Sampler[int]):
    """Shuffles by seed and epoch. Trainer's own draws on the global generator, so a resumed run would differ."""

    def __init__(self, lengths: list[int], batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = max(self.epoch, epoch)  # To skip batches, a resumed run may make a loader that starts from 0.

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed * 1000 + self.epoch)
        return iter(get_length_grouped_indices(self.lengths, self.batch_size, generator=generator))


class _Trainer(transformers.Trainer):
    def _get_train_sampler(self, train_dataset: object = None) -> _LengthGrouped:
        lengths = [len(row["input_ids"]) for row in self.train_dataset]
        return _LengthGrouped(lengths, self.args.train_batch_size, self.args.seed)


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
        for folder in set(work.glob("checkpoint-*")).difference(whole[-1:]):
            shutil.rmtree(folder)
    return str(whole[-1]) if whole else None


@without_conversion()
def _backbone(run: Run) -> tuple[transformers.PreTrainedModel, transformers.PreTrainedTokenizerBase]:
    names = LABEL_NAMES[run.task]
    try:
        before = transformers.AutoConfig.from_pretrained(run.model)
        tokenizer = transformers.AutoTokenizer.from_pretrained(run.model)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            run.model,
            id2label=dict(enumerate(names)),
            label2id={name: index for index, name in enumerate(names)},
            problem_type="single_label_classification",
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        )
    except Exception as error:  # The libraries raise many kinds.
        advice = "Give --model a folder with a saved model, or the Hub id of one."
        raise ValueError(f"Cannot load the backbone {run.model}: {reason_of(error)} {advice}") from None
    check_has_vocabulary(run.model, tokenizer)
    order = [label_name(name) for _, name in sorted(before.id2label.items())]
    if is_saved_as_classifier(before) and order != list(map(label_name, names)):  # Its classes are not ours.
        linears = [module for module in model.modules() if isinstance(module, torch.nn.Linear)]
        linears[-1].reset_parameters()
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    model.config.pad_token_id = tokenizer.pad_token_id
    return model, tokenizer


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


def _metrics(output: transformers.EvalPrediction) -> dict[str, float]:
    logits = output.predictions[0] if isinstance(output.predictions, tuple) else output.predictions
    return {**accuracy_and_f1(output.label_ids.tolist(), logits.argmax(-1).tolist()), "n": len(logits)}
