"""A table as LaTeX, in which users' text stays text."""

import re
from collections.abc import Sequence

from spanex_common.tables import Table, printable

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
    "κ": r"$\kappa$",
    "−": "$-$",
    "–": "--",
    "|": r"\textbar{}",
    # At the start of a row, the line break before would take these as its options.
    "[": "{[}",
    "*": "{*}",
    "--": "-{}-",
}


def latex_table(table: Table, name: str, note: str = "") -> str:
    lines = [_PREAMBLE]
    rows, columns = table.cells(), "l" * len(table.header)
    for start in range(0, len(rows), _ROWS_ON_A_PAGE):
        caption = f"{table.title} {'Continued.' if start else note}".strip()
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
            *([] if start else [rf"\label{{tab:spanex-{name}}}"]),
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def latex_text(text: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        return _SYMBOLS.get(match.group(), "\\" + match.group())

    return re.sub(r"--|[\\~^<>†‡↑↓κ−–|\[*&%$#_{}]", escaped, printable(text))


def _line(cells: Sequence[str]) -> str:
    return " & ".join(map(latex_text, cells)) + r" \\"
