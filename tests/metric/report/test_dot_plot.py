import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from spanex_metric.report.figures.canvas import series_styles
from spanex_metric.report.figures.dot_plot import dot_plot


@pytest.mark.parametrize("scale", [1e-4, 0.03, 1, 250])
def test_dots_and_intervals_read_off_the_ticks_and_names_as_their_values(monkeypatch, scale):
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure))
    means = scale * np.array([-0.7, 0.2, 1.3])
    lines = pd.DataFrame({"name": list("cab"), "mean": means, "low": means - scale / 4, "high": means + scale / 2})
    dot_plot(lines.assign(row="r", column="", series="s", small=False), series_styles("s"), "label", share_x=True)

    places = {text.get_text(): text.get_position() for text in drawn[0].texts}
    ticks = {float(text.replace("−", "-")): x for text, (x, _) in places.items() if text[-1].isdigit()}
    value_at = np.polynomial.Polynomial.fit(list(ticks.values()), list(ticks), 1)
    *_, intervals, dots = drawn[0].artists
    assert isinstance(intervals, LineCollection) and len(ticks) > 1
    assert value_at(dots.get_xdata()) == pytest.approx(means)
    assert value_at(np.array(intervals.get_segments())[:, :, 0]) == pytest.approx(lines[["low", "high"]].to_numpy())
    assert dots.get_ydata() == pytest.approx([places[name][1] for name in "cab"])
