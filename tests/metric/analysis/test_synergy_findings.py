import pytest

from spanex_metric import evaluate, explain, score
from tests.helpers import CLASSES, HOT_AND_COLD, HOT_OR_COLD, antonym_rows, link, ranked_by, with_logits


def sentences(model, rows):
    analysis = evaluate({"m": model}, rows, labels=CLASSES, baselines="none").analysis
    return analysis.findings, analysis.undecided


def test_the_table_has_each_source_and_type_with_the_summarys_means():
    rows = antonym_rows(12)
    del rows[0]["interactions"][1:]
    model = with_logits(lambda words: [0, 0, len(words) / 4 * ({"hot", "cold"} <= words) + ({"hot", "brew"} <= words)])
    result = evaluate(model, rows, explanations=ranked_by(rows, "mine", ("hot", "cold")), labels=CLASSES)
    means = result.analysis.synergy.set_index(["explainer", "type", "score"])["mean"]
    assert len(means) == 3 * len(result.summary["synergy"]) == 12
    for group in result.summary["synergy"]:
        own = means[group["explainer"]][group["type"] or ""].to_dict()
        assert own == pytest.approx({name: group[name] for name in ("pairs", "controls", "difference")})
        assert own["difference"] == pytest.approx(own["pairs"] - own["controls"])
    assert result.analysis.synergy.query("type == 'antonym'").eval("low < mean < high").all()


def test_a_planted_and_is_a_finding_for_its_type_alone():
    assert sentences(HOT_AND_COLD, antonym_rows(12, [0])) == (
        [
            "m uses the annotated pairs together, for the class that each is judged on: their synergy differs from "
            "that with other partners by +0.667 (95% interval 0.667 to 0.667, 12 instances).",
            "m uses the annotated antonym pairs (SNLI, low level) together, for contradiction: their synergy differs "
            "from that with other partners by +2.000 (95% interval 2.000 to 2.000, 12 instances).",
        ],
        [
            "No clear sign that m uses the annotated pairs together: synonym (SNLI, low level); "
            "hypernym_p2_p1 (SNLI, low level)."
        ],
    )


def test_a_planted_or_is_said_to_be_one():
    ((_, finding), _) = sentences(HOT_OR_COLD, antonym_rows(12, [0]))
    assert "antonym pairs (SNLI, low level) stand in for each other" in finding
    assert "other partners by −2.000" in finding


def test_pairs_without_synergy_are_no_finding_whatever_their_controls_do():
    swapped = [
        {**row, "interactions": [link("antonym", "hot", "brew"), link("antonym", "tea", "cold")]}
        for row in antonym_rows(12)
    ]
    result = score(HOT_OR_COLD, swapped, labels=CLASSES, synergy=True)
    assert result.summary["synergy"][0]["difference"] == pytest.approx(1)
    assert result.analysis.findings == []


def test_few_instances_support_no_finding():
    findings, (_, undecided) = sentences(HOT_AND_COLD, antonym_rows(9, [0]))
    assert findings == []
    assert undecided.startswith("Too few instances (under 10) to tell whether m uses the annotated pairs together")


def test_a_finding_says_what_it_is_judged_on_and_what_could_explain_it_away():
    def certain(pairs):
        return [float("hot" in premise and "cold" in hypothesis) for premise, hypothesis in pairs]

    rows = antonym_rows(12, [0])
    analysis = evaluate({"m": certain}, rows, explanations=explain(certain, rows, method="synergy")).analysis
    _, annotated, explained = (finding for finding in analysis.findings if "together" in finding)
    assert "antonym pairs (SNLI, low level) together, for its prediction" in annotated
    assert annotated.endswith("exactly 0, so their rounding alone may cause this.")
    assert explained.startswith("m uses the synergy explainer's pairs (SNLI) together")
    assert any("finds some even in an untrained one" in note for note in analysis.undecided)
