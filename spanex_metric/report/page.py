"""Put the report together: the page, and its figures and tables as files."""

import base64
import gc
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import jinja2

from spanex_common.tables import csv_bytes
from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.bootstrap import RESAMPLES, SMALLEST_GROUP
from spanex_metric.analysis.claims import ERROR_RATE
from spanex_metric.analysis.verdicts import MARGINS
from spanex_metric.core.target import described
from spanex_metric.report.browser import browser_data
from spanex_metric.report.leaderboard import leaderboard_latex
from spanex_metric.report.run_settings import command, settings_in_brief, settings_table
from spanex_metric.report.sections import Section, ranking_latex, sections
from spanex_metric.report.tables import verdicts_table
from spanex_metric.results.counts import count_sentences
from spanex_metric.results.explained import instances_by_model
from spanex_metric.results.file_names import LEADERBOARD, PAGE, RANKING, TABLES
from spanex_metric.results.result_data import ResultData

_ASSETS = Path(__file__).with_name("assets")


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The report makes millions of small objects, and the garbage collector would go over them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def report_files(data: ResultData, analysis: Analysis, scale: str) -> dict[str, bytes]:
    browsed = _browser_json(data)  # First, so that the analyses can reuse the memory that it takes.
    parts = sections(data, analysis)
    files: dict[str, bytes] = {}
    for part in parts:
        files |= part.figure_files()
    for name in TABLES:
        table = getattr(analysis, name)
        if not table.empty:
            files[f"tables/{name}.csv"] = csv_bytes(table.to_dict("records"))
    if not analysis.ranking(scale).empty:
        files[RANKING] = ranking_latex(analysis, scale).encode()
    if not analysis.leaderboard.empty:
        files[LEADERBOARD] = leaderboard_latex(analysis.leaderboard, data.summary).encode()
    return {**files, PAGE: _page(data, analysis, parts, browsed, scale).encode()}


def _page(data: ResultData, analysis: Analysis, parts: Sequence[Section], browsed: str, scale: str) -> str:
    script = (_ASSETS / "report.js").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = _base64
    return environment.from_string((_ASSETS / "report.html").read_text("utf-8")).render(
        summary=data.summary,
        analysis=analysis,
        findings=analysis._beside_the_leaderboard(are_findings=True),
        undecided=analysis._beside_the_leaderboard(are_findings=False),
        in_brief=settings_in_brief(data),
        verdicts=verdicts_table(analysis.verdicts, data.summary["operator"], with_reasons=True),
        target=described(data.summary["target"]),
        margins=MARGINS,
        error_rate=ERROR_RATE,
        sections=parts,
        scale=scale,
        counts=count_sentences(data.summary),
        settings=[(command(run), settings_table(run)) for run in data.runs],
        resamples=RESAMPLES,
        smallest_group=SMALLEST_GROUP,
        style=(_ASSETS / "report.css").read_text("utf-8"),
        script=script,
        script_digest=_base64(hashlib.sha256(script.encode()).digest()),
        data=browsed,
    )


def _browser_json(data: ResultData) -> str:
    own = instances_by_model(data.instances, data.explained)
    browsed = browser_data(data.explanation_rows, data.scored.pair_lines, data.instances, own)
    return json.dumps(browsed, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
