from pytest import approx

import spanex_dataset
from spanex_metric import evaluate
from spanex_metric.analysis.plausibility import CEILING
from tests.helpers import needs_words


def plausibility(data, explainer):
    table = evaluate(needs_words(), data, baselines="none", synergy=False).analysis.plausibility
    return table[table.explainer == explainer].set_index("score")["mean"]


def test_each_text_is_scored_by_itself_and_recall_counts_the_matched_predictions():
    marked = [{"premise": "a b", "hypothesis": "x"}, {"premise": "c"}, {"premise": "d"}, {"premise": "e"}]
    proposed = [{"premise": word, "hypothesis": "z", "explainer": "mine"} for word in "ab"]
    means = plausibility([{"premise": "a b c d e", "hypothesis": "x y z", "interactions": marked + proposed}], "mine")

    def f1(precision, recall):
        return 2 * precision * recall / (precision + recall)

    assert means["eraser_iou_f1"] == approx(f1((2 / 2 + 0) / 2, (2 / 4 + 0) / 2))
    assert means["iou_f1"] == approx(f1(2 / 3, 1 / 5))


def test_annotators_agree_on_epr_as_erasers_code_says(shared):
    rows = spanex_dataset.read(shared / "epr-snli.jsonl")
    for row in rows:  # The annotators are compared only beside an explainer.
        row["interactions"].append({"premise": [0, 1], "explainer": "any"})
    means = plausibility(rows, CEILING)
    assert (means["eraser_iou_f1"], means["iou_f1"]) == approx((0.830, 0.809), abs=5e-4)
