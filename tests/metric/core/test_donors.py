import random

import pandas as pd
import pytest
from pytest import approx

from benchmarks.zoo import hashed, knows_the_links
from spanex_dataset import read
from spanex_dataset.reading import read_data
from spanex_metric import evaluate
from spanex_metric.core.cases import own_cases
from spanex_metric.core.donors import with_crossings
from spanex_metric.core.settings import Settings
from tests.helpers import CLASSES, antonym_rows, link, ranked_by


def rows_of(*pairs, kind="antonym"):
    rows = []
    for number, (one, two) in enumerate(pairs):
        texts = {"premise": f"cup n{number} looks {one} today", "hypothesis": f"soup tastes {two}"}
        rows.append({**texts, "label": "contradiction", "interactions": [link(kind, one, two)]})
    return read(rows)


def crossings(rows):
    cases = with_crossings(own_cases(read_data(rows).instances), Settings("delete").rules)
    return [next(iter(case.crossings.values()), None) for case in sorted(cases, key=lambda case: case.position)]


DISTINCT = rows_of(*((f"a{number}", f"b{number}") for number in range(24)))


def test_the_same_words_in_either_order_share_a_block_and_two_pairs_are_each_others_donors():
    one, again, other = crossings(rows_of(("hot", "cold"), ("Cold", "hot"), ("wet", "dry")))
    assert one.block == again.block == other.block
    assert (one.donor, again.donor, other.donor) == (("wet", "dry"), ("wet", "dry"), ("hot", "cold"))


@pytest.mark.parametrize(
    "other",
    [
        rows_of(("hot", "icy")),
        rows_of(("wet", "dry"), kind="synonym"),
        rows_of(("wet red old thin", "dry")),
        rows_of(("wet", "wet")),
    ],
    ids=["a word in common", "another type", "another length", "shares a word"],
)
def test_an_unlike_pair_is_no_donor(other):
    assert crossings(rows_of(("hot", "cold")) + other) == [None, None]


def test_crossed_is_what_the_model_loses_with_the_wrong_partners():
    result = evaluate(knows_the_links(DISTINCT), DISTINCT, labels=CLASSES)
    line = result.analysis.verdicts.set_index("question").loc["together"]
    # Each right pair adds 3 to one logit, which is 2 above the mean of three.
    assert list(line[["crossed", "crossed_low", "crossed_high"]]) == approx([4] * 3)
    assert result.pairs.block.nunique() == 12


def test_with_one_distinct_pair_the_verdict_says_what_it_rests_on():
    rows = rows_of(*[("hot", "cold")] * 12)
    line = evaluate(knows_the_links(rows), rows, labels=CLASSES).analysis.verdicts.iloc[1]
    assert (line.verdict, pd.isna(line.crossed), "too few distinct pairs to cross" in line.reason) == (
        "yes",
        True,
        True,
    )


def test_neither_row_order_nor_chunks_change_a_result(monkeypatch):
    rows = read("sample")
    whole = evaluate(hashed(0), rows, labels=CLASSES)
    random.Random(0).shuffle(rows)
    for row in rows:
        row["interactions"].reverse()
    monkeypatch.setattr("spanex_metric.running.work.CHUNK_EFFORT", 1)
    pd.testing.assert_frame_equal(evaluate(hashed(0), rows, labels=CLASSES).analysis.verdicts, whole.analysis.verdicts)
    assert whole.analysis.verdicts.crossed.notna().sum() == 2


def test_an_explainers_pair_is_crossed_in_a_third_instance():
    rows = [ranked_by([row], "mine", (f"a{n}", f"b{n}"))[0] for n, row in enumerate(DISTINCT[:3])]
    for number, crossing in enumerate(crossings(rows)):
        assert len({f"a{number}", crossing.donor[0], crossing.host.words[0]}) == 3


def test_a_search_that_finds_real_pairs_gets_a_yes_from_other_instances():
    analysis = evaluate(knows_the_links(DISTINCT), DISTINCT, labels=CLASSES, explain="synergy", k=1).analysis
    assert list(analysis.verdicts.query("question == 'together'").verdict) == ["yes", "yes"]


@pytest.mark.parametrize(
    ("options", "said"), [({}, ("unclear", "searched")), ({"mask_with": "_", "cross_check": True}, ("yes", ""))]
)
def test_searched_pairs_that_cannot_be_crossed_need_the_other_operator(options, said):
    rows = antonym_rows(12, [0])
    model = knows_the_links(rows_of(("hot", "cold")))
    lines = evaluate(model, rows, labels=CLASSES, explain="synergy", k=1, **options).analysis.verdicts
    line = lines.query("explainer == 'synergy' and question == 'together'").iloc[0]
    assert (line.verdict, line.detail) == said


def test_a_model_that_knows_only_pairs_whose_donors_it_does_not_still_uses_them_together():
    blocks = {crossing.block: row for crossing, row in zip(crossings(DISTINCT), DISTINCT, strict=True)}
    result = evaluate(knows_the_links(list(blocks.values())), DISTINCT, labels=CLASSES)
    assert (result.pairs.crossover.abs().max(), result.analysis.verdicts.verdict[1]) == (approx(0), "yes")


@pytest.mark.parametrize(
    ("one", "two", "is_shared"),
    [
        ("dog", "Dogs", True),
        ("riding", "rides", True),
        ("runs", "running", True),
        ("cat", "car", False),
        ("in", "in", True),
    ],
)
def test_inflections_of_a_word_count_as_shared(one, two, is_shared):
    pairs = evaluate(hashed(0), rows_of((one, two))).pairs
    assert set(pairs[pairs.control.isna()].shares_words) == {is_shared}
