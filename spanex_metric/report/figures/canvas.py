"""A sheet of fixed width, its legend, and its files."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from math import ceil
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from spanex_metric.report.blocks import Drawing
from spanex_metric.report.palette import SERIES

Styles = Mapping[str, Mapping[str, Any]]  # By series: matplotlib's keyword arguments.

WIDTH = 9.6  # Lengths are in inches.
LINE = 0.19  # Of text.
GRID = "#e8e8e8"

# A Times, as in most papers, which is also quick to embed. It runs narrower than the font of the page.
_PRINT_FONTS = ["STIXGeneral", "DejaVu Sans"]
_PRINT_SCALE = 1.15
_STYLE: Any = {  # matplotlib types each key as a Literal of its own.
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "text.parse_math": False,  # Users' names stay text.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",  # As text, which is quicker than outlines and can be edited.
    "svg.hashsalt": "spanex",  # The same data gives the same file.
}


def series_styles(names: Iterable[str]) -> Styles:
    """Each series has a marker of its own as well as a colour, for print."""
    looks = zip(cycle(SERIES), cycle("osD^vPX<"))
    return {
        name: {"color": colour, "marker": marker}
        for name, (colour, marker) in zip(dict.fromkeys(names), looks, strict=False)
    }


@contextmanager
def canvas(height: float, legend: Styles) -> Iterator[tuple[Figure, Drawing]]:
    """A figure with `height` to draw in below its legend, and the drawing that gets its SVG and PDF afterwards.

    Plots place their own parts, as matplotlib's layout takes longer than all the rest.
    """
    files: dict[str, bytes] = {}
    columns = max(1, min(len(legend), 130 // (8 + max(map(len, legend)))))
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        above = LINE * (ceil(len(legend) / columns) + 0.7)
        figure = Figure(figsize=(WIDTH, height + above))
        handles = [Line2D([], [], markersize=5, **style) for style in legend.values()]
        figure.legend(handles, legend, loc="upper center", ncols=columns, frameon=False)
        yield figure, Drawing(files, (height + above) / WIDTH, above / WIDTH)
        files["svg"] = _saved(figure, "svg", {"Date": None})
        for text in figure.findobj(Text):
            text.set(family=_PRINT_FONTS, size=text.get_fontproperties().get_size() * _PRINT_SCALE)
        files["pdf"] = _saved(figure, "pdf", {"CreationDate": None})


def _saved(figure: Figure, kind: str, undated: dict[str, None]) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, metadata=undated)
    return content.getvalue()
