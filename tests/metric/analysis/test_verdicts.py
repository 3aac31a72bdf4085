import re

import pandas as pd
import pytest
from pytest import approx

from benchmarks.error_rates import unrelated
from spanex_metric import evaluate, load_results
from tests.helpers import CLASSES, HOT_AND_COLD, Odds, antonym_rows, needs_words, ranked_by, with_logits, word_tokenizer

HOT_PLUS_COLD = with_logits(lambda words: [0, 0, 2 * len({"hot", "cold"} & words) - 1])


def antonyms(count):
    """Each row has its antonyms alone, from one annotator."""
    return [{**row, "interactions": row["interactions"][:1]} for row in antonym_rows(count, annotators=[0])]


def verdicts(model, rows, **options):
    return evaluate({"m": model}, rows, labels=CLASSES, **options).analysis.verdicts.set_index("question")


@pytest.mark.parametrize(
    ("model", "relies", "together"),
    [(HOT_AND_COLD, "yes", "yes"), (HOT_PLUS_COLD, "yes", "no"), (with_logits(lambda _: [0, 0, 1]), "no", "no")],
)
def test_each_question_gets_its_own_answer(model, relies, together):
    found = verdicts(model, antonyms(20))
    assert (dict(found.verdict), set(found.n)) == ({"relies": relies, "together": together}, {20})


def test_a_no_names_its_margin():
    assert "an effect of 0.2 or more is ruled out" in verdicts(HOT_PLUS_COLD, antonyms(20)).reason["together"]


def test_a_wide_interval_is_unclear_and_says_what_would_settle_it():
    line = verdicts(unrelated("0"), antonyms(12)).loc["relies"]
    assert (line.verdict, line.low < 0 < line.margin < line.high) == ("unclear", True)
    assert line.needed > 12
    assert line.reason.endswith(f"about {line.needed} instances would settle it")


def test_copies_under_new_ids_are_no_further_evidence():
    rows = [{**row, "id": f"copy{number}"} for number, row in enumerate(antonyms(3) * 10)]
    analysis = evaluate(HOT_AND_COLD, rows, labels=CLASSES).analysis
    assert (set(analysis.verdicts.verdict), analysis.findings) == ({"unclear"}, [])
    assert {*analysis.verdicts.n, *analysis.types.n, *analysis.synergy.n} == {3}


def test_a_claim_has_one_number_wherever_it_stands(tmp_path):
    rows = antonym_rows(20)
    mine = ranked_by(rows, "mine", ("tea", "cold"), ("mug", "brew"))
    analysis = evaluate({"m": needs_words("hot", "cold")}, rows, explanations=mine, out=tmp_path).analysis
    page = (tmp_path / "report.html").read_text()
    overall = analysis.overall.query("score == 'aopc_comp'").set_index("explainer")
    for line in analysis.verdicts.query("question == 'relies'").itertuples():
        in_the_table = overall.loc[line.explainer, ["mean", "low", "high"]].tolist()
        assert [line.effect, line.low, line.high] == pytest.approx(in_the_table)
        effect = f"{line.effect:+.3f}".replace("-", "−")
        assert f"{effect} <small>" in page and f"differs by {effect}" in " ".join(analysis.findings)
    assert not re.search("comprehensive than chance", " ".join(analysis.findings + analysis.undecided))


def test_a_verdict_stands_only_if_both_operators_agree(tmp_path):
    """The second model minds the masks alone, so under `mask` every perturbation costs it the same."""
    texts = [{"premise": f"Two women are running{' .' * count}", "hypothesis": "Two men"} for count in range(12)]
    rows = [{**each, "interactions": [{"premise": "women"}]} for each in texts]
    models = {"steady": Odds(women=9), "fickle": Odds(women=9, **{"[MASK]": 1e-9})}
    models = {name: (model, word_tokenizer()) for name, model in models.items()}
    found = evaluate(models, rows, cross_check=True, out=tmp_path).analysis.verdicts
    pd.testing.assert_frame_equal(found, load_results(tmp_path).analysis.verdicts)

    deleted = evaluate(models, rows, operator="delete").analysis.verdicts
    assert list(found.other_effect) == approx(list(deleted.effect))
    assert dict(zip(found.model, found.verdict, strict=True)) == {"steady": "yes", "fickle": "unclear"}
    assert "the answer is no under mask but yes under delete" in (tmp_path / "report.html").read_text()


def test_a_cross_check_needs_a_model_that_can_mask():
    with pytest.raises(ValueError, match="cross-check"):
        evaluate(needs_words(), antonyms(1), cross_check=True)


def test_models_are_contrasted_on_the_instances_that_both_scored(tmp_path):
    evaluate({"sharp": needs_words("hot")}, antonyms(20), out=tmp_path / "a", report=False)
    evaluate({"deaf": needs_words()}, antonyms(12), out=tmp_path / "b", report=False)
    analysis = load_results(tmp_path / "a", tmp_path / "b").analysis
    lines = analysis.model_contrasts.query("model == 'sharp' and versus == 'deaf'").set_index("score")
    alone = evaluate(needs_words("hot"), antonyms(12)).analysis.verdicts.set_index("question")
    assert (lines.n["aopc_comp"], lines["mean"]["aopc_comp"]) == (12, approx(0.7))
    assert (lines["mean"]["lead"], lines["mean"]["synergy"]) == approx(tuple(alone.effect))
    assert any(re.match("deaf relies on .* less than sharp does: .* by −0.", each) for each in analysis.findings)


def test_a_mean_over_models_is_as_small_as_its_smallest_model():
    def wrong_on_six(pairs):
        few = {f"n{number}" for number in range(6)}
        return [[0.9, 0.05, 0.05] if few & set(two.split()) and "hot" in one else [0.3, 0.3, 0.4] for one, two in pairs]

    models = {"seldom": wrong_on_six, "always": with_logits(lambda _: [1, 0, 0])}
    analysis = evaluate(models, antonyms(60), labels=CLASSES).where(correct=False).analysis
    assert set(analysis.verdicts.n) == {6, 60}
    assert (analysis.differences.small.all(), analysis.findings) == (True, [])


@pytest.mark.parametrize(("synergy", "verdict"), [(0, "no"), (0.15, "yes")])
def test_where_the_controls_make_the_difference_the_pairs_own_synergy_is_given(synergy, verdict):
    def logits(words):
        with_others = ("hot" in words and "It" in words) + ("cold" in words) * len(words & {"Cup", "today"})
        return [0, 0, 20 + synergy * ({"hot", "cold"} <= words) - 3 * with_others]

    marked = [{"premise": "hot", "hypothesis": "cold"}]
    rows = [
        {"premise": f"Cup n{n} is hot today", "hypothesis": "It is cold", "interactions": marked} for n in range(30)
    ]
    analysis = evaluate(with_logits(logits), rows).analysis
    line = analysis.verdicts.set_index("question").loc["together"]
    note = f"their own synergy is at most {synergy * 2 / 3:.3f}, under the margin of 0.2"
    assert (line.verdict, line.low > 0.2, note in line.reason) == (verdict, True, True)
    assert note in " ".join(analysis.findings + analysis.undecided)


def test_an_annotator_with_few_instances_is_named_as_the_cause():
    rows = antonym_rows(2, annotators=[0, 1]) + antonym_rows(40, annotators=[0])[2:]
    line = verdicts(HOT_AND_COLD, rows).loc["relies"]
    assert line.reason.startswith("the annotators weigh the same, and one has too few instances")
    assert line.needed >= 50
