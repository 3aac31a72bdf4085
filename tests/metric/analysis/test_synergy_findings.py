import pytest

from spanex_metric import evaluate, score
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
    (_, finding), undecided = sentences(HOT_AND_COLD, antonym_rows(12, [0]))
    assert finding == (
        "m uses the annotated antonym pairs together: their synergy differs from that with other partners by +2.000 "
        "(95% interval 2.000 to 2.000, 12 instances)."
    )
    assert [each.split()[5] for each in undecided] == ["synonym", "hypernym_p2_p1"]


def test_a_planted_or_is_said_to_be_one():
    ((_, finding), _) = sentences(HOT_OR_COLD, antonym_rows(12, [0]))
    assert "antonym pairs stand in for each other" in finding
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
    findings, (undecided, *_) = sentences(HOT_AND_COLD, antonym_rows(9, [0]))
    assert findings == []
    assert undecided.startswith("For m and the annotated pairs, there are too few instances")


def test_a_finding_says_what_could_explain_it_away():
    def certain(pairs):
        return [float("hot" in premise and "cold" in hypothesis) for premise, hypothesis in pairs]

    findings = evaluate({"m": certain}, antonym_rows(12, [0]), baselines="none").analysis.findings
    assert findings[-1].endswith("exactly 0, so their rounding alone may cause this.")
