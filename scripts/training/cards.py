"""Model cards: one for each trained checkpoint, and one for each backbone's recipe."""

import shlex
from pathlib import Path

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from spanex_common.arguments import Json
from spanex_common.tables import Table, markdown_text
from spanex_dataset.citation import CITATION
from spanex_dataset.dataset import CORPORA
from spanex_metric.choices import CHECKPOINTS, SCORE_COLUMNS
from training.recipes import EPOCHS, LABEL_NAMES, RECIPES, WARMUP_SHARE, WEIGHT_DECAY, Recipe, short_name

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
# Each with the name of its effect.
_QUESTIONS = {
    "relies": ("Relies on the annotated spans?", "lead_over_chance"),
    "together": ("Uses the pairs together?", "synergy"),
}
_CITATION = f"## Citation\n\n```bibtex\n{CITATION}\n```"


def checkpoint_card(record: Json, name: str) -> str:
    """The card of a finished run. Every figure on it was measured in that run."""
    settings, task = record["settings"], record["settings"]["task"]
    is_local_backbone = settings["model"].startswith("./")
    backbone = short_name(settings["model"]) if is_local_backbone else settings["model"]
    licence = RECIPES.get(backbone, Recipe()).licence
    data_name = f"local files ({short_name(settings['data'])})" if settings["data"] else CORPORA[task]
    results = _results(record, data_name)
    header = ModelCardData(
        base_model=None if is_local_backbone else backbone,
        datasets=None if settings["data"] else [CORPORA[task]],
        model_name=name,
        eval_results=results,
        **_common_header(licence),
    )
    measured = [
        (r.dataset_name, r.dataset_split, r.metric_type, r.metric_value, r.dataset_args["n"])
        for r in results
        if r.dataset_args
    ]
    used = [(split, d["used"], d["labelled"], d["unlabelled"]) for split, d in record["data"].items()]
    return _card(
        header,
        f"# {markdown_text(name)}",
        *(f"> **{warning}**" for warning in _warnings(record)),
        f"{markdown_text(backbone)}, fine-tuned for {_TASKS[task]} on {markdown_text(data_name)}. "
        f"Label order: {_label_order(task)}.",
        f"The backbone's licence is {licence}. The text of {CORPORA[task]} is under {_DATA_LICENCES[task]}.",
        "## Use",
        _usage(task),
        "## Results",
        Table("", ("Data", "Split", "Measure", "Value", "n"), measured).markdown(),
        _faithfulness_note(record),
        _verdicts(record),
        _selection(record),
        "## Training",
        Table("", ("Split", "Pairs used", "Labelled pairs", "Dropped, without a label"), used).markdown(),
        Table("", ("Setting", "Value"), _settings(record)).markdown(),
        f"## Limits\n\n{_LIMITS}",
        _CITATION,
    )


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
    tasks = [(task, CORPORA[task], _DATA_LICENCES[task], _label_order(task)) for task in CORPORA]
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


def _label_order(task: str) -> str:
    return ", ".join(f"{index} {label}" for index, label in enumerate(LABEL_NAMES[task]))


def _usage(task: str, model: str = "THIS_FOLDER_OR_ITS_HUB_ID") -> str:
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
    return warnings


def _results(record: Json, data_name: str) -> list[EvalResult]:
    def result(name: str, split: str | None, metric: str, value: float, n: int) -> EvalResult:
        return EvalResult(
            task_type="text-classification",
            dataset_type=name if name in CORPORA.values() else "local",
            dataset_name=name,
            dataset_split=split,
            dataset_args={"n": n},
            metric_type=metric,
            metric_value=round(value, 4),
        )

    results = []
    for split, figures in record["results"].items():
        results += [
            result(data_name, split, metric, figures[metric], figures["n"]) for metric in ("accuracy", "macro_f1")
        ]
    scores = record.get("faithfulness")
    if scores:
        results += [
            result(scores["data"], None, name, scores[name], scores["n"])
            for name in SCORE_COLUMNS
            if scores[name] is not None
        ]
        for line in scores.get("verdicts", ()):
            results.append(result(scores["data"], None, _QUESTIONS[line["question"]][1], line["effect"], line["n"]))
    return results


def _faithfulness_note(record: Json) -> str:
    scores = record.get("faithfulness")
    if not scores:
        return ""
    return (
        f"The faithfulness scores are means over {scores['n']:,} explanations of {scores['instances']:,} instances, "
        f"with the `{scores['operator']}` operator and the `{scores['protocol']}` protocol."
    )


def _verdicts(record: Json) -> str:
    """Early records have none."""
    rows = []
    for line in (record.get("faithfulness") or {}).get("verdicts", ()):
        question, effect = _QUESTIONS[line["question"]]
        rows.append((question, line["verdict"], effect, line["effect"], line["low"], line["high"], line["reason"]))
    if not rows:
        return ""
    table = Table("", ("Question", "Verdict", "Measure", "Effect", "95% from", "to", "Reason"), rows)
    return (
        f"{table.markdown()}\n\nThe lead over chance is how much more probability the model loses without the spans "
        "than without as many random words. Synergy is how much more two spans do jointly than with other partners, "
        "in logits."
    )


def _selection(record: Json) -> str:
    candidates = record.get("candidates")
    if not candidates:
        return ""
    table = Table("", ("Epochs", "Validation macro F1"), list(candidates.items()))
    return f"This run was chosen from these by validation macro F1.\n\n{table.markdown()}"


def _settings(record: Json) -> list[tuple[str, str]]:
    names = ("epochs", "learning_rate", "batch_size", "gradient_accumulation", "seed")
    chosen = {
        name: record["settings"][name] for name in names if not (name == "epochs" and record["settings"]["max_steps"])
    }
    chosen |= {name: record[name] for name in ("steps", "max_length", "precision", "processes")}
    return [(name, str(value)) for name, value in {**chosen, "optimiser": _SCHEDULE, **record["versions"]}.items()]
