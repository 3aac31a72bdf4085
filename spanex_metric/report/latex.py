"""A table as LaTeX, with users' text kept as text."""

import re
from collections.abc import Sequence

from spanex_common.tables import Table, printable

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


def latex(table: Table, caption: str, *, is_wide: bool = False) -> str:
    lines = [
        "% Needs the booktabs and graphicx packages." if is_wide else "% Needs the booktabs package.",
        r"\begin{table*}",
        r"\centering",
        *([r"\resizebox{\linewidth}{!}{%"] if is_wide else []),
        rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
        r"\toprule",
        _line(table.header),
        r"\midrule",
        *map(_line, table.cells()),
        r"\bottomrule",
        r"\end{tabular}}" if is_wide else r"\end{tabular}",
        rf"\caption{{{_text(printable(caption))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(map(_text, cells)) + r" \\"


def _text(text: str) -> str:
    return re.sub(
        r"--|[\\~^<>†‡↑↓−–|\[*&%$#_{}]", lambda match: _SYMBOLS.get(match.group(), "\\" + match.group()), text
    )
