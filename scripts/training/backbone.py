"""The model that a run starts from, with a head for the task's classes."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import transformers

from spanex_common.hub import reason_of
from spanex_common.older_libraries import without_conversion
from spanex_dataset.names import label_name
from spanex_metric.training.for_scripts import TASK_IN_CONFIG, check_has_vocabulary, class_names, quietly


class Backbone(NamedTuple):
    model: transformers.PreTrainedModel
    tokenizer: transformers.PreTrainedTokenizerBase
    has_new_head: bool


def load_backbone(name: str, task: str, labels: Sequence[str], seed: int) -> Backbone:
    """A trained head is kept if it has these classes, in whatever order."""
    transformers.set_seed(seed)
    try:
        with without_conversion(), quietly():
            own_classes = class_names(name, transformers.AutoConfig.from_pretrained(name), None)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
                name,
                id2label=dict(enumerate(labels)),
                label2id={label: index for index, label in enumerate(labels)},
                problem_type="single_label_classification",
                ignore_mismatched_sizes=True,
                output_loading_info=True,
                dtype=torch.float32,
                use_kernels=False,  # They are code from the Hub.
            )
    except Exception as error:  # The libraries raise many kinds.
        advice = "Give --model a folder with a saved model, or the Hub id of one."
        raise ValueError(f"Cannot load the backbone {name}: {reason_of(error)} {advice}") from None
    check_has_vocabulary(name, tokenizer)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    model.config.update({"pad_token_id": tokenizer.pad_token_id, TASK_IN_CONFIG: task})

    head_name, head = _head(model, len(labels))
    is_untrained = f"{head_name}.weight" in report["missing_keys"] or bool(report["mismatched_keys"])
    classes = list(map(label_name, labels))
    if own_classes and sorted(own_classes) == sorted(classes) and not is_untrained:
        for parameter in head.parameters():
            parameter.data = parameter.data[list(map(own_classes.index, classes))]
        return Backbone(model, tokenizer, has_new_head=False)
    if not is_untrained:
        head.reset_parameters()
    return Backbone(model, tokenizer, has_new_head=True)


def _head(model: torch.nn.Module, classes: int) -> tuple[str, torch.nn.Linear]:
    found = []
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Linear) and module.out_features == classes:
            found.append((name, module))
    return found[-1]
