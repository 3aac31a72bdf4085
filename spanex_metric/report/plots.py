"""Two kinds of plot, both with intervals: dots in a grid of panels, and curves. With no lines there are no files."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from spanex_metric.report.palette import SERIES

Styles = Mapping[str, Mapping[str, Any]]  # By series: matplotlib's keyword arguments.

_WIDTH = 9.6
_TITLE_CHARACTERS = 26  # Longer panel titles run into the next panel.
_STYLE: Any = {  # matplotlib types each key as a Literal of its own.
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "text.parse_math": False,  # Users' names stay text.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "spanex",  # The same data gives the same file.
}


def series_styles(names: Iterable[str]) -> Styles:
    """Each series has a marker of its own as well as a colour, for print."""
    looks = zip(cycle(SERIES), cycle("osD^vPX<"))
    return {
        name: {"color": colour, "marker": marker}
        for name, (colour, marker) in zip(dict.fromkeys(names), looks, strict=False)
    }


def dot_plot(lines: pd.DataFrame, styles: Styles, axis_label: str, *, share_x: bool) -> dict[str, bytes]:
    """`lines` has a panel's `row` and `column`, a `name` for the y axis (in `order`), a `series` and an estimate."""
    if lines.empty:
        return {}
    rows, columns = list(lines.row.unique()), list(lines.column.unique())
    by_order = lines.sort_values("order", kind="stable") if "order" in lines else lines
    names = {row: list(dict.fromkeys(by_order[by_order.row == row]["name"])) for row in rows}
    crowd = int(lines.groupby(["row", "column", "name"]).size().max())
    heights = [0.6 + len(names[row]) * (0.16 + 0.07 * crowd) for row in rows]
    with _canvas(sum(heights) + 0.75) as (figure, files):
        grid = figure.subplots(
            len(rows),
            len(columns),
            squeeze=False,
            sharex="row" if share_x else False,
            sharey="row",
            height_ratios=heights,
        )
        for row, panels in zip(rows, grid, strict=True):
            for column, panel in zip(columns, panels, strict=True):
                _dots(panel, lines[(lines.row == row) & (lines.column == column)], names[row], styles)
                separator = " · " if len(row + column) < _TITLE_CHARACTERS else "\n"
                panel.set_title(separator.join(filter(None, (row, column))), loc="left", fontweight="bold")
        figure.supxlabel(axis_label, fontsize=9)
        _legend(figure, {name: style for name, style in styles.items() if name in set(lines.series)}, lines.small.any())
    return files


def curve_plot(lines: pd.DataFrame, styles: Styles) -> dict[str, bytes]:
    """`lines` has a panel's `row` and `column`, its `x_label`, a `series`, the point `at`, and the estimate."""
    if lines.empty:
        return {}
    rows, columns = list(lines.row.unique()), list(lines.column.unique())
    with _canvas(2.5 * len(rows) + 0.5) as (figure, files):
        grid = figure.subplots(len(rows), len(columns), squeeze=False)
        for (row, column, x_label, series), curve in lines.groupby(["row", "column", "x_label", "series"], sort=False):
            panel = grid[rows.index(row)][columns.index(column)]
            panel.plot(curve["at"], curve["mean"], markersize=4, linewidth=1.3, **styles[series])
            panel.fill_between(
                curve["at"], curve.low, curve.high, color=styles[series]["color"], alpha=0.12, linewidth=0
            )
            panel.set(xlabel=x_label)
            panel.set_title(column, loc="left", fontweight="bold")
            panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            panel.grid(True)
        _legend(figure, styles, has_small=False)
    return files


def _dots(panel: Axes, lines: pd.DataFrame, names: list[str], styles: Styles) -> None:
    order = {series: position for position, series in enumerate(styles)}
    lines = lines.iloc[lines.series.map(order).argsort(kind="stable")]
    together = lines.groupby("name")
    sizes = together["name"].transform("size")
    centres = lines["name"].map(names.index).astype(float)  # An empty panel's would stay text.
    lines = lines.assign(y=centres + (together.cumcount() - (sizes - 1) / 2) * 0.72 / sizes)
    panel.axvline(0, color="#444444", linewidth=0.7)
    for (series, small), own in lines.groupby(["series", "small"]):
        style = styles[series]
        panel.hlines(own.y, own.low, own.high, color=style["color"], linewidth=1.3, linestyles=":" if small else "-")
        panel.plot(
            own["mean"], own.y, linestyle="", markersize=4.5, markerfacecolor="white" if small else None, **style
        )
    panel.set_yticks(range(len(names)), names)
    panel.set_ylim(len(names) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)
    panel.spines.left.set_visible(False)
    panel.xaxis.set_major_locator(MaxNLocator(4))
    panel.grid(True, axis="x")
    for stripe in range(0, len(names), 2):
        panel.axhspan(stripe - 0.5, stripe + 0.5, color="#f6f6f6", linewidth=0, zorder=0)


def _legend(figure: Figure, styles: Styles, has_small: bool) -> None:
    handles = {name: Line2D([], [], markersize=5, **style) for name, style in styles.items()}
    if has_small:
        handles["too few instances to judge"] = Line2D(
            [], [], color="#444444", marker="o", markerfacecolor="white", linestyle=":"
        )
    columns = max(1, min(len(handles), 130 // (8 + max(map(len, handles)))))
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=columns, frameon=False)


@contextmanager
def _canvas(height: float) -> Iterator[tuple[Figure, dict[str, bytes]]]:
    """A figure to draw on, and the dict that gets its SVG and PDF afterwards."""
    files: dict[str, bytes] = {}
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(_WIDTH, height), layout=ConstrainedLayoutEngine(hspace=0.04, wspace=0.04))
        yield figure, files
        for kind, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
            content = io.BytesIO()
            figure.savefig(content, format=kind, metadata=undated)
            figure.set_layout_engine(None)  # Laying out takes most of the time, and once is enough.
            files[kind] = content.getvalue()
