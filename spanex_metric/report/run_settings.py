"""How a run was made: its settings as a table, and the command that repeats it."""

import shlex

from spanex_common.messages import shown
from spanex_common.tables import Table
from spanex_dataset.reading import SAMPLE_NAME
from spanex_metric.core.operators import other_operator
from spanex_metric.core.target import PREDICTED, described
from spanex_metric.results import filtering
from spanex_metric.results.result_data import ResultData
from spanex_metric.results.run import FUNCTION, Run, Where

_OPTIONS = (
    "split",
    "limit",
    "operator",
    "protocol",
    "precision",
    "k",
    "baselines",
    "seed",
    "draws",
    "target",
    "bounds",
    "mask_with",
)


def settings_in_brief(data: ResultData) -> list[str]:
    """What a reader must know before any number."""
    summary, where = data.summary, data.runs[0].where
    check = f" (cross-checked with {other_operator(summary['operator'])})" if summary["cross_check"] else ""
    stand_in = f" with {shown(summary['mask_with'])} as the mask" if summary["mask_with"] else ""
    parts = [
        f"{summary['operator']} operator{check}{stand_in}",
        f"{summary['protocol']} protocol",
        summary["precision"],
    ]
    if summary["target"] != PREDICTED:
        parts.append(f"explaining {described(summary['target'])}")
    if where != Where():
        parts.append(f"only {filtering.described(where)}")
    return parts


def command(run: Run) -> str:
    words = ["spanex", "evaluate"]
    for model in run.models:
        words += ["--model", model.name]
        if model.labels and model.labels_given:
            words += ["--labels", f"{model.name}={','.join(model.labels)}"]
    sources = [
        model.prompt["source"] or "PROMPT.json" for model in run.models if model.prompt and "source" in model.prompt
    ]
    words += ["--prompt", sources[0]] if sources else []
    words += ["--data", "sample" if run.data == SAMPLE_NAME else run.data]
    for file in run.selection.explanations if run.selection else ():
        words += ["--explanations", file]
    for method in _methods(run):
        words += ["--explain", method]
    words += ["--budget", str(_budget(run))] if _budget(run) else []
    for name, given in run.how_read.read_options.items():
        words.append(f"--{name.replace('_', '-')}={given}")
    stored = run.to_json()
    for option in _OPTIONS:
        value = stored.get(option)
        if value is not None:
            words += [
                f"--{option.replace('_', '-')}",
                ",".join(map(str, value)) if isinstance(value, list) else str(value),
            ]
    if not run.settings.synergy:
        words.append("--no-synergy")
    if run.settings.cross_check:
        words.append("--cross-check")
    lines = [shlex.join([*words, "--out", "results"])]
    if run.where != Where():
        lines.append(shlex.join(["spanex", "report", "results", *_filter_options(run.where), "--out", "filtered"]))
    return "\n".join(lines)


def settings_table(run: Run) -> Table:
    stored = run.to_json()
    rows = []
    for name in ("data", "read_options", "explanations", *_OPTIONS, "synergy", "cross_check", "where"):
        if stored.get(name) not in (None, [], {}):
            rows.append((name, str(stored[name])))
    if run.methods:
        rows.append(("explain", ", ".join(_methods(run))))
    if _budget(run):
        rows.append(("budget", str(_budget(run))))
    for model in stored["models"]:
        details = [
            f"{key} {model[key]}" for key in ("revision", "labels", "device", "engine", "precision") if model[key]
        ]
        rows.append((model["name"], "; ".join(details)))
        for part, value in model.get("prompt", {}).items():
            if value and part != "source":
                rows.append((f"{model['name']}: {part}", str(value)))
    rows.append(("versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())))
    return Table("", ("Setting", "Value"), rows)


def _methods(run: Run) -> list[str]:
    """Ours by their own names. A user's function has only the one that it ran under, and takes Python to repeat."""
    return list(dict.fromkeys(each.explainer if each.method == FUNCTION else str(each.method) for each in run.methods))


def _budget(run: Run) -> int:
    return max((origin.budget or 0 for origin in run.methods), default=0)


def _filter_options(where: Where) -> list[str]:
    words = [] if where.correct is None else ["--correct" if where.correct else "--wrong"]
    for option, names in (("--label", where.label), ("--task", where.task)):
        for name in names or ():
            words += [option, name]
    return words
