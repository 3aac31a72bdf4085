"""The commands that repeat a result."""

import shlex
from collections.abc import Sequence

from spanex_dataset.reading import GIVEN_NAME, SAMPLE_NAME
from spanex_metric.core.settings import Settings
from spanex_metric.models.addresses import SOURCE_FILE
from spanex_metric.report.wording import listed, setting_text
from spanex_metric.results.run import FUNCTION, Run, Where


def commands(runs: Sequence[Run]) -> str:
    """One for each run, and a last one if they were pooled or filtered."""
    folders = ["repeated"] if len(runs) == 1 else [f"repeated-{number}" for number in range(1, len(runs) + 1)]
    lines = [[*_evaluate(run), "--out", folder] for run, folder in zip(runs, folders, strict=True)]
    if len(runs) > 1 or runs[0].where != Where():
        lines.append(["spanex", "report", *folders, *_filter_options(runs[0].where), "--out", "repeated-report"])
    return "\n".join(map(shlex.join, lines))


def beyond_the_command(runs: Sequence[Run]) -> str:
    """A sentence on what was given in Python, and has no name that a command could take."""
    parts = []
    for run in runs:
        parts += ["the data"] if run.data == GIVEN_NAME else []
        for model in run.models:
            parts += (
                [f"the model {model.name}"] if model.revision is None and not SOURCE_FILE.fullmatch(model.name) else []
            )
            parts += ["the prompt"] if model.prompt and not model.prompt.get("source", True) else []
        parts += [f"the explainer {origin.explainer}" for origin in run.methods if origin.method == FUNCTION]
        for explainer, sources in run.selection.explainer_sources.items() if run.selection else ():
            parts += [f"the rows of {explainer}"] if GIVEN_NAME in sources else []
        parts += [] if run.selection else ["what `score` took as the explanations"]
    given = listed(list(dict.fromkeys(parts)))
    return given and f"The command alone cannot repeat this run, which got {given} from Python."


def _evaluate(run: Run) -> list[str]:
    words = ["spanex", "evaluate"]
    for model in run.models:
        words += ["--model", model.name]
        if model.labels and model.labels_given:
            words += ["--labels", f"{model.name}={','.join(model.labels)}"]
    prompts = [model.prompt for model in run.models if model.prompt and "source" in model.prompt]
    words += ["--prompt", prompts[0]["source"] or "PROMPT.json"] if prompts else []
    words += ["--data", "sample" if run.data == SAMPLE_NAME else run.data]
    for file in run.selection.explanations if run.selection else ():
        words += ["--explanations", file]
    for method in dict.fromkeys(each.explainer if each.method == FUNCTION else each.method for each in run.methods):
        words += ["--explain", str(method)]
    words += ["--budget", str(run.budget)] if run.budget else []
    for name, given in run.how_read.read_options.items():
        words.append(f"--{name.replace('_', '-')}={given}")
    return words + _setting_options(run)


def _setting_options(run: Run) -> list[str]:
    values, words = (run.selection.chosen() if run.selection else {}) | vars(run.settings), []
    if any(origin.operator not in (None, run.settings.operator) for origin in run.methods):
        del values["operator"]  # None was given. Naming it would replace the method's own as well.
    for name, value in values.items():
        option = name.replace("_", "-")
        if isinstance(value, bool):
            words += [] if value == getattr(Settings(), name) else [f"--{option}" if value else f"--no-{option}"]
        elif value is not None:
            words += [f"--{option}", setting_text(value)]
    return words


def _filter_options(where: Where) -> list[str]:
    words = [] if where.correct is None else ["--correct" if where.correct else "--wrong"]
    for option, names in (("--label", where.label), ("--task", where.task)):
        for name in names or ():
            words += [option, name]
    return words
