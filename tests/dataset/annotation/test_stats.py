from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import inter_rater

from spanex_dataset import stats
from spanex_dataset.annotation.stats import fleiss_kappa
from spanex_dataset.schema import MARKED_TYPES
from tests.helpers import PAIR, link

MEN, WALKING = link("synonym", "Two women", "Two men"), link("synonym", "are running", "are walking")


def test_stats_equal_values_worked_out_on_paper():
    links = [{**MEN, "annotator": 0}, {**MEN, "annotator": 1}, link("synonym", "women", "men", annotator=2)]
    links += [link("antonym", "running", "walking", annotator=who) for who in range(2)]
    links += [link("synonym", "running", "walking", annotator=2), link("dangler_sys_p1", "are", None)]
    found = stats([{**PAIR, "label": 2, "interactions": links}])
    assert found["instances"] == [{"task": None, "label": "contradiction", "instances": 1}]
    assert [row["judgements"] for row in found["interactions"]] == [4, 2, 1]
    assert [(row["part_1"], row["part_2"]) for row in found["span_lengths"]] == [(1.5, 1.5), (1, 1), (1, None)]
    exact, relaxed = found["agreement"]
    assert (exact["marked_by"], relaxed["marked_by"]) == ({"1": 1, "2": 1, "3": 1}, {"1": 0, "2": 0, "3": 2})
    assert relaxed["fleiss_kappa"] == pytest.approx((2 / 3 - 5 / 9) / (1 - 5 / 9))


@given(st.lists(st.tuples(*[st.sampled_from(MARKED_TYPES)] * 3), min_size=1, max_size=30))
def test_kappa_equals_statsmodels(items):
    items = [*items, ("synonym", "antonym", "antonym")]
    table = [[item.count(kind) for kind in MARKED_TYPES] for item in items]
    assert fleiss_kappa(Counter(items)) == pytest.approx(inter_rater.fleiss_kappa(table))


def test_a_few_instances_with_a_fourth_annotator_do_not_decide_kappa():
    def row(annotators):
        links = [
            {**each, "annotator": who} for who in range(annotators) for each in (MEN, {**WALKING, "type": "antonym"})
        ]
        return {**PAIR, "interactions": links}

    exact = stats([row(3)] * 5 + [row(4)])["agreement"][0]
    assert (exact["kappa_pairs"], exact["marked_by"]["4"]) == (10, 2)
