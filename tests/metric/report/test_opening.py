"""The sentences of the first screen agree with the numbers beside them."""

import csv

import pandas as pd
import pytest
import torch

from spanex_metric import evaluate
from spanex_metric.report.content.explainer_tables import best_explainer, leaderboards
from spanex_metric.report.content.opening import Opening
from spanex_metric.report.page import exports
from tests.helpers import CLASSES, antonym_rows, needs_words, ranked_by

KINDS = {"annotation": "people", "matched": "chance"}


def standings(differences):
    best = max(differences)
    return ["best" if each == best else "tied" if best - each < 0.1 else "behind" for each in differences]


def board(model, other=None, **differences):
    lines = pd.DataFrame({"explainer": list(differences), "difference": list(differences.values())})
    lines = lines.assign(model=model, small=False, flattered=False, standing=standings(lines.difference))
    lines["kind"] = [KINDS.get(name, "explainer") for name in differences]
    return lines.assign(other_difference=other, other_standing=standings(other)) if other else lines


@pytest.mark.parametrize(
    ("boards", "sentence"),
    [
        (
            [board("m", [-0.7, -0.5, 0.7], mine=0.7, matched=-0.5, annotation=-0.7)],
            "The only explainer: mine, ahead of chance and the annotations "
            "(under delete, behind the annotations and no higher than chance).",
        ),
        ([board("m", [0.5, 0.1], mine=0.7, matched=0.0)], "The only explainer: mine, ahead of chance."),
        ([board("m", [0.1, 0.5], a=0.7, b=0.0)], "Best explainer: a, ahead of b (under delete the best is b)."),
        (
            [board("m", annotation=0.7, matched=0.0, mine=-0.1)],
            "The only explainer: mine, behind the annotations and no higher than chance.",
        ),
        ([board("m", matched=0.0, mine=-0.05)], "The only explainer: mine, tied with chance."),
        (
            [board("m", a=0.7, b=0.0), board("n", a=0.7, b=0.65)],
            "Best explainer on both models: a, ahead of b on m; tied with b on n.",
        ),
        (
            [board("m", a=0.7, b=0.0), board("n", b=0.7, a=0.0)],
            "Best explainer on m: a, ahead of b. Best explainer on n: b, ahead of a.",
        ),
    ],
)
def test_the_line_on_the_best_explainer_hides_no_bad_news(boards, sentence):
    assert best_explainer(pd.concat(boards, ignore_index=True), "mask") == sentence


def test_a_no_beside_a_large_effect_says_why():
    def only_other_partners_interact(pairs):
        others = [("hot" in one.split()) * sum(word != "cold" for word in two.split()) for one, two in pairs]
        return torch.tensor([[0, 0, 12.0 - count] for count in others], dtype=torch.float64).softmax(1)

    rows = [{**row, "interactions": row["interactions"][:1]} for row in antonym_rows(12)]
    result = evaluate(only_other_partners_interact, rows, labels=list(CLASSES))
    _, together = Opening.of(result._subject).lines
    assert (together.verdict.answer, together.hint) == ("no", "fails a further test") and together.effect.low > 0.2


def test_the_leaderboards_csv_has_its_ranking_score_as_a_number():
    rows = antonym_rows(12)
    result = evaluate(needs_words("hot", "cold"), rows, explanations=[ranked_by(rows, "mine", ("tea", "brew"))])
    (block,) = leaderboards(result._subject)
    lines = list(csv.DictReader(exports.csv(block.table).decode().splitlines()))
    assert [float(line["Comp. − suff. ↑"]) for line in lines] == list(result.analysis.leaderboard.difference)
    assert [line["Comp. − suff. ↑ remark"] for line in lines] == ["best", "", ""]
