import numpy as np
import pandas as pd
import pytest
from pytest import approx

from spanex_metric.analysis.stats.bootstrap import estimates


def test_instances_are_averaged_before_annotators_and_models():
    rows = [("m", "0", f"i{number}", 0.0) for number in range(9)] + [("m", "1", "i0", 0.8), ("m", "1", "i0", 0.4)]
    rows += [("other", "0", "i0", 0.9), ("other", "0", "i1", np.nan)]
    frame = pd.DataFrame(rows, columns=["model", "annotator", "instance", "x"]).assign(group="g")
    (line,) = estimates(frame, ["group"], ["x"], 0).itertuples()
    assert (line.mean, line.n) == (approx((0 + 0.6 + 0.9) / 3), 9)


@pytest.mark.parametrize("instances", [12, 60])
def test_intervals_cover_the_true_mean_though_an_instances_rows_are_correlated(instances):
    generator, trials = np.random.default_rng(0), 600
    values = 0.3 + np.repeat(generator.normal(size=(instances, trials)), 3, axis=0)
    values += 0.2 * generator.normal(size=values.shape)
    names = pd.DataFrame(
        {"instance": np.repeat(range(instances), 3), "annotator": [0, 1, 2] * instances, "model": "m", "group": "g"}
    )
    trial_names = [f"trial{number}" for number in range(trials)]
    lines = estimates(names.join(pd.DataFrame(values, columns=trial_names)), ["group"], trial_names, 0)
    assert 0.925 <= ((lines.low <= 0.3) & (lines.high >= 0.3)).mean() <= 0.975


def test_an_annotator_with_few_instances_makes_a_group_small():
    rows = [("0", f"i{number}") for number in range(200)] + [("1", "j0"), ("1", "j1")]
    frame = pd.DataFrame(rows, columns=["annotator", "instance"]).assign(model="m", group="g", x=1.0)
    (line,) = estimates(frame, ["group"], ["x"], 0).itertuples()
    assert (line.n, line.small) == (202, True)
