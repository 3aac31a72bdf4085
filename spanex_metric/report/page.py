"""Put the report together: the page, and its figures and tables as files."""

import hashlib
import json
from collections.abc import Sequence

import pandas as pd

from spanex_common.garbage import without_full_collections
from spanex_common.latex import latex_text
from spanex_common.tables import csv_bytes
from spanex_metric.analysis.analysis import Analysis
from spanex_metric.analysis.claims import RELIES, TOGETHER
from spanex_metric.core.scores import SCALES
from spanex_metric.report.blocks import Numbers, Picture, Section, all_blocks, is_empty
from spanex_metric.report.browser import browser_data
from spanex_metric.report.exports import latex
from spanex_metric.report.leaderboard import leaderboards
from spanex_metric.report.opening import Opening
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.report.sections import evidence, paper
from spanex_metric.report.sections.explainers import explainers
from spanex_metric.report.sections.methods import methods, methods_paragraph
from spanex_metric.report.templates import ASSETS, rendered, to_base64
from spanex_metric.report.terms import terms_in, texts_of
from spanex_metric.report.verdict_tables import by_model, with_reasons
from spanex_metric.results.file_names import PAGE, TABLES
from spanex_metric.results.result_data import ResultData

_SCRIPTS = ("address.js", "exhibits.js", "cards.js", "list.js", "page.js")


@without_full_collections()
def report_files(data: ResultData, analysis: Analysis, scale: str) -> dict[str, bytes]:
    names = PlainNames(data.runs)
    browsed = _browser_json(data, names)  # First, so that the analyses can reuse the memory that it takes.
    opening, paragraph = Opening.of(data, analysis), methods_paragraph(data, analysis, names)
    sections = _sections(data, analysis, opening, names)

    files = _figure_files(sections)
    for name in TABLES:
        table = pd.concat(map(analysis.ranking, SCALES)) if name == "ranking" else getattr(analysis, name)
        if not table.empty:
            files[f"tables/{name}.csv"] = csv_bytes(table.to_dict("records"))
    for name, blocks in _for_a_paper(data, analysis, opening, scale).items():
        if not all(map(is_empty, blocks)):
            files[f"tables/{name}.tex"] = "\n".join(latex(block, names) for block in blocks).encode()
    files["tables/methods.tex"] = f"{latex_text(paragraph)}\n".encode()

    script = "\n".join((ASSETS / name).read_text("utf-8") for name in _SCRIPTS)
    page = rendered(
        "report.html",
        names,
        summary=data.summary,
        opening=opening,
        verdicts=by_model(opening.headline, "main-verdicts"),
        sections=[section for section in sections if not all(map(is_empty, section.blocks))],
        methods=methods(data, paragraph, sections),
        terms=lambda section: terms_in(texts_of(section.blocks)),
        card_terms=terms_in(_card_words(data)),
        scale=scale,
        script=script,
        script_digest=to_base64(hashlib.sha256(script.encode()).digest()),
        data=browsed,
    )
    return {**files, PAGE: page.encode()}


def _sections(data: ResultData, analysis: Analysis, opening: Opening, names: PlainNames) -> list[Section]:
    operator = data.summary["operator"]
    return [
        evidence.against_chance(analysis, with_reasons(opening.lines, RELIES, operator, names)),
        evidence.used_together(data, analysis, with_reasons(opening.lines, TOGETHER, operator, names)),
        explainers(data, analysis, names),
        paper.types(data, analysis),
        paper.ranking(analysis),
        paper.models(data, analysis, names),
    ]


def _figure_files(sections: Sequence[Section]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for section in sections:
        for block in all_blocks(section.blocks):
            if isinstance(block, Picture) and block.drawing:
                files |= {f"figures/{block.name}.{ending}": content for ending, content in block.drawing.files.items()}
    return files


def _for_a_paper(data: ResultData, analysis: Analysis, opening: Opening, scale: str) -> dict[str, list[Numbers]]:
    return {
        "verdicts": [by_model(opening.lines)],
        "types": [paper.types_table(analysis, scale)],
        "synergy": [evidence.synergy_table(analysis)],
        "leaderboard": list(leaderboards(analysis.leaderboard, data.summary)),
        "ranking": [paper.ranking_table(analysis, scale)],
    }


def _card_words(data: ResultData) -> list[str]:
    rows = data.explanation_rows
    words = ["comprehensiveness", "sufficiency", "per word", *rows.type.unique(), *rows.explainer.unique()]
    words += ["level"] if (rows.level != "").any() else []
    words += ["relevant"] if (rows.type != "").any() else []
    return words + (["synergy", "controls"] if len(data.scored.pair_lines) else [])


def _browser_json(data: ResultData, names: PlainNames) -> str:
    text = json.dumps(browser_data(data, names), ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")
