from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import inter_rater

import spanex_dataset
from spanex_dataset import stats
from spanex_dataset.annotation.stats import fleiss_kappa
from spanex_dataset.schema import MARKED_TYPES
from tests.helpers import PAIR, link

MEN, WALKING = link("synonym", "Two women", "Two men"), link("synonym", "are running", "are walking")


def test_stats_equal_values_worked_out_on_paper():
    links = [{**MEN, "annotator": 0}, {**MEN, "annotator": 1}, link("synonym", "women", "men", annotator=2)]
    links += [link("antonym", "running", "walking", annotator=who) for who in range(2)]
    links += [link("synonym", "running", "walking", annotator=2), link("dangler_sys_p1", "are", None)]
    found = stats([{**PAIR, "label": "contradiction", "interactions": links}])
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


def test_the_tables_are_written_as_csv_and_latex_and_an_edited_one_is_not_replaced(tmp_path, spanex):
    assert spanex("stats", "sample", "--out", tmp_path).status == 0
    expected = [list(row.values()) for row in spanex_dataset.stats("sample", out=tmp_path)["interactions"]]
    assert pd.read_csv(tmp_path / "table-2-interactions.csv").to_numpy().tolist() == expected
    assert len(list(tmp_path.iterdir())) == 8
    table = tmp_path / "table-4-agreement.tex"
    assert r"$\kappa$" in table.read_text()

    spanex_dataset.stats(spanex_dataset.read("sample")[:3], out=tmp_path)
    assert pd.read_csv(tmp_path / "table-1-instances.csv").Instances.sum() == 3
    table.write_text(table.read_text().replace("Span pairs", "Our pairs"))
    assert "is not a table as spanex stats wrote it" in spanex("stats", "sample", "--out", tmp_path).err
