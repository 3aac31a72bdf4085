import pytest

from spanex_metric import explain
from tests.helpers import PAIR, antonym_rows, needs_words


def texts(interactions):
    return [tuple(each[part]["text"] for part in PAIR) for each in interactions]


def needs_either(pairs):
    return [0.9 if {"hot", "cold"} & set(" ".join(pair).split()) else 0.4 for pair in pairs]


@pytest.mark.parametrize("model", [needs_words("hot", "cold"), needs_either], ids=["both", "either"])
def test_occlusion_ranks_first_the_pair_that_matters_jointly(model):
    assert {texts(row["interactions"])[0] for row in explain(model, antonym_rows(5))} == {("hot", "cold")}


@pytest.mark.parametrize("budget", [16, 64, 128])
def test_occlusion_keeps_to_its_budget_on_long_evidence(budget):
    seen = []

    def counting(pairs):
        seen.extend(pairs)
        return needs_words("hot", "cold")(pairs)

    words = [f"w{number}" for number in range(200)]
    row = {"premise": " ".join([*words[:131], "hot", *words[131:]]), "hypothesis": "it is cold in here"}
    one, two = texts(explain(counting, [row], budget=budget)[0]["interactions"])[0]
    assert len(seen) <= budget
    assert "hot" in one
    assert "cold" in two
    assert budget < 128 or (one, two) == ("hot", "cold")
