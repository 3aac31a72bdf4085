"""Dots with intervals, in a grid of panels.

All panels are drawn straight onto the figure, in inches. A dozen of matplotlib's own axes would take seconds.
"""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from spanex_metric.report.blocks import Drawing
from spanex_metric.report.figures.canvas import GRID, LINE, WIDTH, Styles, canvas

_MARGIN = 0.12
_GAP = 0.25  # Between panels.
_BELOW_A_PANEL = 0.3
_TITLE_SIZE = 10
_INK = "#444444"
_SMALL = {"color": _INK, "marker": "o", "markerfacecolor": "white", "linestyle": ":"}


class Panel(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    lowest: float  # The value at its left edge.
    highest: float

    def x(self, values: np.ndarray) -> np.ndarray:
        return self.left + self.width * (values - self.lowest) / (self.highest - self.lowest)


def dot_plot(lines: pd.DataFrame, styles: Styles, axis_label: str, *, share_x: bool) -> Drawing | None:
    """`lines` has a panel's `row` and `column`, a `name` for the y axis (in `order`), a `series` and an estimate."""
    if lines.empty:
        return None
    rows, columns = list(lines.row.unique()), list(lines.column.unique())
    by_order = lines.sort_values("order", kind="stable") if "order" in lines else lines
    names = {row: list(dict.fromkeys(by_order["name"][by_order.row == row])) for row in rows}
    lines = _with_offsets(lines, styles)
    step = 0.16 + 0.07 * lines.crowd.max()

    left = 2 * _MARGIN + min(WIDTH / 2, max(map(_width_of, set(lines["name"]))))
    width = (WIDTH - left - 2 * _MARGIN + _GAP) / len(columns) - _GAP
    titles = _titles(rows, columns, width)
    above = 1.2 * LINE * (1.1 + max(title.count("\n") for title in titles.values()))
    height = sum(above + step * len(names[row]) + _BELOW_A_PANEL for row in rows) + 1.5 * LINE

    legend = {name: style for name, style in styles.items() if name in set(lines.series)}
    if lines.small.any():
        legend["too few instances to judge"] = _SMALL
    with canvas(height, legend) as (figure, drawing):
        sheet, top = _Sheet(figure), height - above
        for row, own in lines.groupby("row", sort=False):
            for place, name in enumerate(names[row]):
                sheet.write(name, left - _MARGIN / 2, top - (place + 0.5) * step, ha="right", va="center_baseline")
            own = own.assign(y=top - (own["name"].map(names[row].index) + 0.5 + own.offset) * step)
            for place, column in enumerate(columns):
                dots = own[own.column == column]
                limits = _limits(own if share_x else dots)
                panel = Panel(left + place * (width + _GAP), top, width, step * len(names[row]), *limits)
                sheet.add_panel(panel, titles[row, column], len(names[row]))
                sheet.add_dots(panel, dots)
            top -= step * len(names[row]) + _BELOW_A_PANEL + above
        sheet.write(axis_label, WIDTH / 2, LINE / 2, ha="center")
        sheet.finish(styles)
    return drawing._replace(names_width=(left - _MARGIN / 4) / WIDTH)


class _Sheet:
    """Gathers the shapes of all panels, so that each kind is drawn once."""

    def __init__(self, figure: Figure) -> None:
        self._figure, self._inches = figure, figure.dpi_scale_trans
        self._stripes: list[list[tuple[float, float]]] = []
        self._rules: dict[str, list[list[tuple[float, float]]]] = {GRID: [], _INK: []}
        self._dots: dict[tuple[str, bool], list[tuple[float, ...]]] = defaultdict(list)

    def write(self, text: str, x: float, y: float, **options: object) -> None:
        self._figure.text(x, y, text, fontdict=options, transform=self._inches)

    def add_panel(self, panel: Panel, title: str, names: int) -> None:
        left, right, bottom = panel.left, panel.left + panel.width, panel.top - panel.height
        self.write(title, left, panel.top + LINE / 5, size=_TITLE_SIZE, va="bottom")
        edges = np.linspace(panel.top, bottom, names + 1)
        for upper, lower in zip(edges[::2], edges[1::2], strict=False):
            self._stripes.append([(left, upper), (right, upper), (right, lower), (left, lower)])
        self._rules[_INK].append([(left, bottom), (right, bottom)])
        ticks = np.asarray(MaxNLocator(4).tick_values(panel.lowest, panel.highest))
        for tick, x, label in zip(ticks, panel.x(ticks), _labels(ticks), strict=True):
            if panel.lowest <= tick <= panel.highest:
                self._rules[GRID if label.strip("0.") else _INK].append([(x, bottom), (x, panel.top)])
                self._rules[_INK].append([(x, bottom), (x, bottom - 0.05)])
                self.write(label, x, bottom - LINE, ha="center")

    def add_dots(self, panel: Panel, dots: pd.DataFrame) -> None:
        places = (panel.x(dots[name].to_numpy(float)) for name in ("mean", "low", "high"))
        for series, is_small, *place in zip(dots.series, dots.small, dots.y, *places, strict=True):
            self._dots[series, is_small].append(tuple(place))

    def finish(self, styles: Styles) -> None:
        add, inches = self._figure.add_artist, self._inches
        add(PolyCollection(self._stripes, facecolor="#f6f6f6", linewidth=0, transform=inches))
        for colour, rules in self._rules.items():
            add(LineCollection(rules, color=colour, linewidth=0.7, transform=inches))
        for (series, is_small), dots in self._dots.items():
            y, mean, low, high = np.array(dots).T
            style, intervals = styles[series], np.column_stack([low, y, high, y]).reshape(-1, 2, 2)
            dashes, face = (":", "white") if is_small else ("-", style["color"])
            add(
                LineCollection(list(intervals), color=style["color"], linewidth=1.3, linestyle=dashes, transform=inches)
            )
            add(Line2D(mean, y, linestyle="", markersize=4.5, markerfacecolor=face, transform=inches, **style))


def _with_offsets(lines: pd.DataFrame, styles: Styles) -> pd.DataFrame:
    """The `crowd` of dots beside one name spreads out around it, in the order of the legend."""
    order = {series: position for position, series in enumerate(styles)}
    in_order = lines.iloc[lines.series.map(order).argsort(kind="stable")]
    together = in_order.groupby(["row", "column", "name"])
    crowd = together["name"].transform("size")
    return lines.assign(crowd=crowd, offset=(together.cumcount() - (crowd - 1) / 2) * 0.72 / crowd)


def _titles(rows: Sequence[str], columns: Sequence[str], width: float) -> dict[tuple[str, str], str]:
    """All in two lines, if one would run into the next panel."""
    parts = {panel: list(filter(None, panel)) for panel in product(rows, columns)}
    longest = max((" · ".join(own) for own in parts.values()), key=len)
    separator = " · " if _width_of(longest, _TITLE_SIZE) < width + _GAP / 2 else "\n"
    return {panel: separator.join(own) for panel, own in parts.items()}


def _limits(dots: pd.DataFrame) -> tuple[float, float]:
    """They take in zero and every interval, with a little room."""
    values = np.nan_to_num(dots[["mean", "low", "high"]].to_numpy(float))
    lowest, highest = values.min(initial=0), values.max(initial=0)
    room = 0.05 * (highest - lowest if highest - lowest > 1e-7 else 1)
    return lowest - room, highest + room


def _labels(ticks: np.ndarray) -> list[str]:
    """With as many decimals as the ticks need, and all alike."""
    decimals = next((count for count in range(9) if np.allclose(ticks.round(count), ticks, rtol=0, atol=1e-10)), 9)
    return [f"{tick:z.{decimals}f}".replace("-", "−") for tick in ticks]


def _width_of(text: str, size: float = 9) -> float:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        points, *_ = text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)
    return float(points) / 72
