"""A table as a file: LaTeX for a paper, or CSV. Users' text stays text in both."""

import re
from collections.abc import Sequence

from spanex_common.tables import Table, csv_bytes, printable
from spanex_metric.report.blocks import Numbers
from spanex_metric.report.plain_names import PlainNames
from spanex_metric.report.wording import Interval, Mark

_ROWS_ON_A_PAGE = 40  # A longer float would run off the page.
_PREAMBLE = "% Needs the booktabs and graphicx packages. Names in other scripts than Latin need LuaLaTeX or XeLaTeX."
_SYMBOLS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "†": r"$\dagger$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "‡": r"$\ddagger$",
    "−": "$-$",
    "–": "--",
    "|": r"\textbar{}",
    # At the start of a row, the line break before would take these as its options.
    "[": "{[}",
    "*": "{*}",
    "--": "-{}-",
}


def latex(block: Numbers, names: PlainNames) -> str:
    table, lines = names.table(block.table), [_PREAMBLE]
    rows, columns = table.cells(), "l" * len(table.header)
    for start in range(0, len(rows), _ROWS_ON_A_PAGE):
        caption = f"{table.title} {'Continued.' if start else names(block.notes)}".strip()
        lines += [
            r"\begin{table*}",
            r"\centering\small",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            _line(table.header),
            r"\midrule",
            *map(_line, rows[start : start + _ROWS_ON_A_PAGE]),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\caption{{{latex_text(caption)}}}",
            *([] if start else [rf"\label{{tab:spanex-{block.name}}}"]),
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def latex_text(text: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        return _SYMBOLS.get(match.group(), "\\" + match.group())

    return re.sub(r"--|[\\~^<>†‡↑↓−–|\[*&%$#_{}]", escaped, printable(text))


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


def _line(cells: Sequence[str]) -> str:
    return " & ".join(map(latex_text, cells)) + r" \\"
