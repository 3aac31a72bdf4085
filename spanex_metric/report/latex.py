"""A table as LaTeX, with users' text kept as text."""

import re
from collections.abc import Sequence

from spanex_common.tables import Table

_SYMBOLS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "†": r"$\dagger$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "–": "--",
}


def latex(table: Table, caption: str) -> str:
    lines = [
        "% Needs the booktabs package.",
        r"\begin{table*}",
        r"\centering",
        rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
        r"\toprule",
        _line(table.header),
        r"\midrule",
        *map(_line, table.cells()),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{_text(caption)}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(map(_text, cells)) + r" \\"


def _text(text: str) -> str:
    return re.sub(r"[\\~^<>†↑↓–&%$#_{}]", lambda match: _SYMBOLS.get(match.group(), "\\" + match.group()), text)
