"""How a run was made: its settings as a table, and the command that repeats it."""

import shlex

from spanex_common.tables import Table
from spanex_dataset.reading import SAMPLE_NAME
from spanex_metric.results.run import Run

_OPTIONS = ("split", "limit", "operator", "protocol", "precision", "k", "baselines", "seed")


def command(run: Run) -> str:
    words = ["spanex", "evaluate"]
    for model in run.models:
        words += ["--model", model.name]
        if model.labels and model.labels_given:
            words += ["--labels", f"{model.name}={','.join(model.labels)}"]
    words += ["--data", "sample" if run.data == SAMPLE_NAME else run.data]
    for file in run.selection.explanations if run.selection else ():
        words += ["--explanations", file]
    stored = run.to_json()
    for option in _OPTIONS:
        value = stored.get(option)
        if value is not None:
            words += [f"--{option}", ",".join(map(str, value)) if isinstance(value, list) else str(value)]
    if not run.settings.synergy:
        words.append("--no-synergy")
    return shlex.join([*words, "--out", "results"])


def settings_table(run: Run) -> Table:
    stored = run.to_json()
    rows = []
    for name in ("data", "explanations", *_OPTIONS, "synergy"):
        if stored.get(name) not in (None, []):
            rows.append((name, str(stored[name])))
    for model in stored["models"]:
        details = [f"{key} {model[key]}" for key in ("revision", "labels", "device", "engine") if model[key]]
        rows.append((model["name"], "; ".join(details)))
    rows.append(("versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())))
    return Table("", ("Setting", "Value"), rows)
