"""Put the report together: the page, and its figures and tables as files."""

import base64
import hashlib
import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from spanex_common.tables import csv_bytes
from spanex_dataset.reading import SAMPLE_NAME
from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.bootstrap import RESAMPLES, SMALLEST_GROUP
from spanex_metric.report.browser import browser_data
from spanex_metric.report.sections import ranking_latex, sections
from spanex_metric.report.tables import settings_tables
from spanex_metric.results.counts import count_sentences
from spanex_metric.results.file_names import PAGE, RANKING, TABLES

_ASSETS = Path(__file__).with_name("assets")


def report_files(analysis: Analysis, scale: str) -> dict[str, bytes]:
    summary, parts = analysis._summary, sections(analysis)
    blocks = [block for part in parts if not isinstance(part.blocks, str) for block in part.blocks]
    files = {f"figures/{block.figure}.{kind}": content for block in blocks for kind, content in block.files.items()}
    for name in TABLES:
        if not (table := getattr(analysis, name)).empty:
            files[f"tables/{name}.csv"] = csv_bytes(table.to_dict("records"))
    if not analysis.ranking(scale).empty:
        files[RANKING] = ranking_latex(analysis, scale).encode()

    script = (_ASSETS / "report.js").read_text("utf-8")
    data = browser_data(analysis._main[analysis._main.baseline_of == ""], analysis._instances)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = _base64
    page = environment.from_string((_ASSETS / "report.html").read_text("utf-8")).render(
        summary=summary,
        analysis=analysis,
        sections=parts,
        scale=scale,
        counts=count_sentences(summary),
        settings=list(zip(map(_command, summary["runs"]), settings_tables(summary), strict=True)),
        resamples=RESAMPLES,
        smallest_group=SMALLEST_GROUP,
        style=(_ASSETS / "report.css").read_text("utf-8"),
        script=script,
        script_digest=_base64(hashlib.sha256(script.encode()).digest()),
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return {**files, PAGE: page.encode()}


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _command(run: Mapping[str, Any]) -> str:
    """The command that repeats a run."""
    words = ["spanex", "evaluate"]
    for model in run["models"]:
        words += ["--model", model["name"]]
        words += ["--labels", f"{model['name']}={','.join(model['labels'])}"] if model["labels_given"] else []
    words += ["--data", "sample" if run["data"] == SAMPLE_NAME else run["data"]]
    for file in run.get("explanations", ()):
        words += ["--explanations", file]
    for name in ("split", "limit", "operator", "protocol", "precision", "k", "baselines", "seed"):
        if (value := run.get(name)) is not None:
            words += [f"--{name}", ",".join(map(str, value)) if isinstance(value, list) else str(value)]
    return shlex.join([*words, "--out", "results"])
