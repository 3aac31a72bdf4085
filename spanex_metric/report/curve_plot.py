"""Curves with intervals, in a grid of panels."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from spanex_metric.report.blocks import Drawing
from spanex_metric.report.canvas import Styles, canvas

_ROW_HEIGHT = 2.5


def curve_plot(lines: pd.DataFrame, styles: Styles, title: str) -> Drawing | None:
    """`lines` has a panel's `row` and `column`, its `x_label`, a `series`, the point `at`, and the estimate."""
    if lines.empty:
        return None
    rows, columns = list(lines.row.unique()), list(lines.column.unique())
    height = _ROW_HEIGHT * len(rows)
    with canvas(height, styles, title) as (figure, drawing):
        bottom, top = 0.5 / figure.get_figheight(), (height - 0.3) / figure.get_figheight()
        margins = {"left": 0.065, "right": 0.985, "bottom": bottom, "top": top, "wspace": 0.22, "hspace": 0.47}
        grid = figure.subplots(len(rows), len(columns), squeeze=False, gridspec_kw=margins)
        for (row, column, x_label), curves in lines.groupby(["row", "column", "x_label"], sort=False):
            panel = grid[rows.index(row)][columns.index(column)]
            for series, curve in curves.groupby("series", sort=False):
                at, mean, low, high = curve[["at", "mean", "low", "high"]].to_numpy(float).T
                panel.plot(at, mean, markersize=4, linewidth=1.3, **styles[series])
                panel.fill_between(at, low, high, color=styles[series]["color"], alpha=0.12, linewidth=0)
            panel.set(xlabel=x_label)
            panel.set_title(column, loc="left", y=1)
            panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            panel.grid(True)
    return drawing
