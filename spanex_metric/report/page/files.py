"""Put the report together: the page, and its figures and tables as files."""

import hashlib
import json
from collections.abc import Sequence

import pandas as pd

from spanex_common.garbage import without_full_collections
from spanex_common.latex import latex_text
from spanex_common.tables import csv_bytes
from spanex_metric.core.scores import SCALES
from spanex_metric.report.blocks import Numbers, Picture, Section, all_blocks, is_empty
from spanex_metric.report.content import evidence_section, paper_section
from spanex_metric.report.content.explainer_tables import leaderboards
from spanex_metric.report.content.methods_section import methods, methods_paragraph
from spanex_metric.report.content.opening import Opening
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.content.terms import glossary, names_in
from spanex_metric.report.content.verdict_tables import by_model
from spanex_metric.report.page.browser import browser_data
from spanex_metric.report.page.exports import latex
from spanex_metric.report.page.templates import ASSETS, rendered, to_base64
from spanex_metric.store.file_names import PAGE, TABLES

_SCRIPTS = ("address.js", "exhibits.js", "cards.js", "list.js", "page.js")


@without_full_collections()
def report_files(subject: Subject, scale: str) -> dict[str, bytes]:
    data, analysis, _, names = subject
    browsed = _browser_json(subject)  # First, so that the analyses can reuse the memory that it takes.
    opening, paragraph = Opening.of(subject), methods_paragraph(subject)
    sections = [
        evidence_section.against_chance(subject),
        evidence_section.used_together(subject),
        evidence_section.explainers(subject),
    ]
    sections += [paper_section.types(subject), paper_section.ranking(analysis), paper_section.models(subject)]

    files = _figure_files(sections)
    for name in TABLES:
        table = pd.concat(map(analysis.ranking, SCALES)) if name == "ranking" else getattr(analysis, name)
        if not table.empty:
            files[f"tables/{name}.csv"] = csv_bytes(table.to_dict("records"))
    for name, blocks in _for_a_paper(subject, opening, scale).items():
        if not all(map(is_empty, blocks)):
            files[f"tables/{name}.tex"] = "\n".join(latex(block, names) for block in blocks).encode()
    files["tables/methods.tex"] = f"{latex_text(paragraph)}\n".encode()

    card_terms = ["comprehensiveness", "sufficiency", "per word", *names_in(data.explanation_rows)]
    script = "\n".join((ASSETS / name).read_text("utf-8") for name in _SCRIPTS)
    page = rendered(
        "report.html",
        names,
        results=data,
        opening=opening,
        verdicts=by_model(opening.headline, "main-verdicts"),
        sections=[section for section in sections if not all(map(is_empty, section.blocks))],
        methods=methods(data, paragraph, sections),
        glossary=glossary,
        card_terms=card_terms + (["synergy", "controls"] if len(data.scored.pair_lines) else []),
        scale=scale,
        script=script,
        script_digest=to_base64(hashlib.sha256(script.encode()).digest()),
        data=browsed,
    )
    return {**files, PAGE: page.encode()}


def _figure_files(sections: Sequence[Section]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for section in sections:
        for block in all_blocks(section.blocks):
            if isinstance(block, Picture) and block.drawing:
                files |= {f"figures/{block.name}.{ending}": content for ending, content in block.drawing.files.items()}
    return files


def _for_a_paper(subject: Subject, opening: Opening, scale: str) -> dict[str, list[Numbers]]:
    return {
        "verdicts": [by_model(opening.lines)],
        "types": [paper_section.types_table(subject.analysis, scale)],
        "synergy": [evidence_section.synergy_table(subject)],
        "leaderboard": list(leaderboards(subject)),
        "ranking": [paper_section.ranking_table(subject.analysis, scale)],
    }


def _browser_json(subject: Subject) -> str:
    text = json.dumps(browser_data(subject.data, subject.names), ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")
