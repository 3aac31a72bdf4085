"""Model cards: one for each trained checkpoint, and one for each backbone's recipe."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import yaml
from huggingface_hub import ModelCard, ModelCardData

from spanex_common.arguments import Json
from spanex_common.messages import first_line
from spanex_common.tables import Table, markdown_text
from spanex_dataset.citation import CITATION
from spanex_dataset.dataset import CORPORA
from spanex_metric.choices import CHECKPOINTS
from training.card_results import data_name, eval_results, result_sections
from training.data import left_out
from training.recipes import EPOCHS, LABEL_NAMES, RECIPES, WARMUP_SHARE, WEIGHT_DECAY, Recipe, labels_of, short_name

_TASKS = {"snli": "natural language inference", "fever": "fact checking"}
_DATA_LICENCES = {"snli": "CC BY-SA 4.0", "fever": "CC BY-SA 3.0"}
_EXAMPLES = {
    "snli": {"text": "Two women are running.", "text_pair": "Two men are walking."},
    "fever": {"text": "[source: Lisbon] Lisbon is the capital of Portugal .", "text_pair": "Lisbon is in Spain."},
}
_SCHEDULE = f"AdamW, weight decay {WEIGHT_DECAY}, cosine schedule after {WARMUP_SHARE:.0%} warm-up, cross-entropy"
_LIMITS = (
    "English only, and meant for research on explanations. SNLI and FEVER both have annotation artefacts, so a "
    "model can be right for the wrong reasons; the backbone's social biases carry over. Part 1 (premise or evidence) "
    "must come first, and FEVER evidence must read `[source: Page Title] sentence`. Do not use it to decide "
    "what is true."
)
_THIS_MODEL = "THIS_FOLDER_OR_ITS_HUB_ID"  # An uploaded card names its repository instead.
_CITATION = f"## Citation\n\n```bibtex\n{CITATION}\n```"


def checkpoint_card(record: Json, name: str) -> str:
    """The card of a finished run. Every figure on it was measured in that run."""
    settings, task = record["settings"], record["settings"]["task"]
    is_local_backbone = settings["model"].startswith("./")
    backbone = short_name(settings["model"]) if is_local_backbone else settings["model"]
    licence = RECIPES.get(backbone, Recipe()).licence
    header = ModelCardData(
        base_model=None if is_local_backbone else backbone,
        datasets=None if settings["data"] else [CORPORA[task]],
        model_name=name,
        eval_results=eval_results(record),
        **_common_header(licence),
    )
    used = []
    for split, summary in record["data"].items():
        origin = f"{split}, set aside from train by the seed" if summary.get("set_aside") else split
        used.append((origin, summary["used"], summary["labelled"], left_out(summary) or None))
    return _card(
        header,
        _title(name),
        *(f"> **{warning}**" for warning in _warnings(record)),
        f"{markdown_text(backbone)}, fine-tuned for {_TASKS[task]} on {markdown_text(data_name(record))}. "
        f"Label order: {_label_order(labels_of(task, record['format']))}.",
        f"The backbone's licence is {licence}. The text of {CORPORA[task]} is under {_DATA_LICENCES[task]}.",
        "## Use",
        _usage(task, _THIS_MODEL),
        "## Results",
        *result_sections(record),
        "## Training",
        Table("", ("Split", "Pairs used", "Labelled pairs", "Rows left out"), used).markdown(),
        Table("", ("Setting", "Value"), _settings(record)).markdown(),
        f"## Limits\n\n{_LIMITS}",
        _CITATION,
    )


def uploaded_card(text: str, record: Json | None, repo: str) -> str:
    """The folder's card, with its owner's edits, as that of the repository."""
    text = text.replace(_THIS_MODEL, repo)
    if record is None:
        return text
    try:
        card = ModelCard(text)
    except yaml.YAMLError as error:
        raise ValueError(f"its header is damaged ({first_line(error)}). Undo the edit") from None
    name = card.data.get("model_name")
    if name and name == record.get("name", name):  # Or its owner has chosen it.
        card.text = card.text.replace(f"{_title(name)}\n", f"{_title(repo)}\n", 1)
        card.data["model_name"] = short_name(repo)
    if name and "card" not in record:  # The first headers gave one n for all that was measured on the same data.
        ours = {(each.dataset_name, each.dataset_split, each.metric_type): each for each in eval_results(record)}
        results = card.data["eval_results"]
        results[:] = [ours.get((each.dataset_name, each.dataset_split, each.metric_type), each) for each in results]
    return str(card)


def is_checkpoint_card(path: Path) -> bool:
    return path.is_file() and path.read_text("utf-8", "replace").rstrip().endswith(_CITATION)


def recipe_card(backbone: str) -> str:
    """The card of a model that has yet to be trained. It claims no result of ours."""
    recipe, name = RECIPES[backbone], short_name(backbone)
    commands = [
        f"accelerate launch scripts/finetune.py --model {shlex.quote(name)} --task {task} --out models/{name}-{task}"
        for task in CORPORA
    ]
    authors = [(task, c.repo, f"{c.test_f1:.2f}", f"{c.spanex_f1:.2f}") for task, c in CHECKPOINTS[backbone].items()]
    tasks = [(task, CORPORA[task], _DATA_LICENCES[task], _label_order(LABEL_NAMES[task])) for task in CORPORA]
    return _card(
        ModelCardData(base_model=backbone, datasets=list(CORPORA.values()), **_common_header(recipe.licence)),
        f"# {name} for SNLI and FEVER",
        f"A recipe for one of the SpanEx paper's six models, on `{backbone}` ({recipe.licence}). This project hosts no "
        "checkpoint of it and claims no result for it: each run writes its own card, with what it measured.",
        "## Train it",
        "```bash\n" + "\n".join(commands) + "\n```",
        f"Learning rate {recipe.learning_rate}, {recipe.batch_size} pairs a step, {_SCHEDULE}.",
        "The paper's protocol trains three times and keeps the best. This does so with "
        f"{', '.join(map(str, EPOCHS))} epochs, choosing by validation macro F1:",
        f"```bash\naccelerate launch scripts/train_all.py --model {name} --out models/paper\n```",
        Table("", ("Task", "Data", "Licence of the text", "Label order"), tasks).markdown(),
        "## Use",
        _usage("snli", f"models/{name}-snli"),
        "## The authors' checkpoints",
        "These checkpoints and figures are the paper's authors' own. We have not reproduced them.",
        Table("", ("Task", "Checkpoint", "F1, test split", "F1, SpanEx instances"), authors).markdown(),
        f"## Limits\n\n{_LIMITS}",
        _CITATION,
    )


def _card(header: ModelCardData, *sections: str) -> str:
    return str(ModelCard(f"---\n{header.to_yaml()}\n---\n\n" + "\n\n".join(filter(None, sections)) + "\n"))


def _common_header(licence: str) -> Json:
    return {"language": "en", "license": licence, "library_name": "transformers", "pipeline_tag": "text-classification"}


def _title(name: str) -> str:
    return f"# {markdown_text(name)}"


def _label_order(labels: Sequence[str]) -> str:
    return ", ".join(f"{index} {label}" for index, label in enumerate(labels))


def _usage(task: str, model: str) -> str:
    return (
        f'```python\nfrom transformers import pipeline\n\nclassify = pipeline("text-classification", "{model}")\n'
        f"classify({_EXAMPLES[task]})\n```".replace("'", '"')
    )


def _warnings(record: Json) -> list[str]:
    settings, warnings = record["settings"], []
    if settings["data"]:
        warnings.append(
            f"Stand-in data: trained and tested on local files, not verified to be {CORPORA[settings['task']]}."
        )
    subsets = [
        f"{d['used']:,} of {d['labelled']:,} {split} pairs"
        for split, d in record["data"].items()
        if d["used"] < d["labelled"]
    ]
    if subsets:
        warnings.append(f"A run on a subset: {', '.join(subsets)}.")
    if settings["max_steps"]:
        warnings.append(f"A run of {record['steps']:,} steps only, set by --max-steps.")
    passes = record.get("early_passes", record["processes"] * settings["gradient_accumulation"])
    if record["format"] == 1 and passes > 1:
        warnings.append(f"Begun before spanex 0.3, when its loss and gradient may have been multiplied by {passes}.")
    leaked = record["data"]["train"].get("leaked")
    if leaked:
        warnings.append(f"Rows of validation or test that it may have trained on: {leaked:,}.")
    return warnings


def _settings(record: Json) -> list[tuple[str, str]]:
    names = ("epochs", "learning_rate", "batch_size", "gradient_accumulation", "seed")
    chosen = {
        name: record["settings"][name] for name in names if not (name == "epochs" and record["settings"]["max_steps"])
    }
    chosen |= {name: record[name] for name in ("steps", "max_length", "precision", "processes")}
    if "new_head" in record:
        chosen["head"] = "new" if record["new_head"] else "the backbone's"
    return [(name, str(value)) for name, value in {**chosen, "optimiser": _SCHEDULE, **record["versions"]}.items()]
