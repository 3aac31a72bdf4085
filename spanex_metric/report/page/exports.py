"""A table as a file: LaTeX for a paper, or CSV. Users' text stays text in both."""

from spanex_common.latex import latex_table
from spanex_common.tables import Table, csv_bytes
from spanex_metric.report.blocks import Numbers
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.report.wording import Interval, Mark


def latex(block: Numbers, names: PlainNames) -> str:
    return latex_table(names.table(block.table), block.name, names(block.notes))


def csv(table: Table) -> bytes:
    """Each number has a column of its own, and all its digits."""
    lines: list[dict[str, object]] = []
    for row in table.rows:
        lines.append({})
        for name, cell in zip(table.header, row, strict=True):
            lines[-1] |= _fields(name, cell)
    columns = dict.fromkeys(name for line in lines for name in line)
    return csv_bytes([columns | line for line in lines])


def _fields(name: str, cell: object) -> dict[str, object]:
    if isinstance(cell, Interval):
        return {name: cell.mean, f"{name} low": cell.low, f"{name} high": cell.high}
    if isinstance(cell, Mark) and cell.estimate:
        return {name: cell.text, **_fields(f"{name} effect", cell.estimate), f"{name} remark": cell.remark}
    if isinstance(cell, Mark) and cell.number is not None:
        remark = cell.text.lstrip("−0123456789., ")
        return {name: cell.number, **({f"{name} remark": remark} if remark else {})}
    return {name: cell.text if isinstance(cell, Mark) else cell}
