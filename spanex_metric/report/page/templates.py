"""The templates in `assets`. Whatever they show is escaped, and has plain names unless it is marked as safe."""

import base64
from pathlib import Path

import jinja2

from spanex_common.tables import cell_text
from spanex_metric.report.blocks import is_empty
from spanex_metric.report.content.opening import Opening
from spanex_metric.report.content.subject import Subject
from spanex_metric.report.content.verdict_tables import by_model
from spanex_metric.report.page import exports
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.report.wording import Interval, Mark

ASSETS = Path(__file__).with_name("assets")


def rendered(template: str, names: PlainNames, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: names(value) if type(value) is str else value,  # Safe text is of a subclass.
    )
    environment.filters |= {
        "base64": to_base64,
        "cell_text": cell_text,
        "csv": lambda block: exports.csv(names.table(block.table)),
        "latex": lambda block: exports.latex(block, names).encode(),
    }
    environment.tests |= {
        "empty": is_empty,
        "interval": lambda cell: isinstance(cell, Interval),
        "mark": lambda cell: isinstance(cell, Mark),
    }
    return environment.get_template(template).render(values)


def notebook_html(subject: Subject, means: str) -> str:
    opening = Opening.of(subject)
    return rendered("notebook.html", subject.names, opening=opening, block=by_model(opening.lines), means=means)


def to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
