import re

import pandas as pd
import pytest
from pytest import approx

from benchmarks.error_rates import unrelated
from benchmarks.zoo import hashed, two_classes
from spanex_dataset import read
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
    assert f"about {line.needed:,} instances would settle it" in line.reason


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
    overall = analysis.overall.query("score == 'largest_drop'").set_index("explainer")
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


@pytest.mark.parametrize(("synergy", "detail"), [(0, ""), (0.15, "slight")])
def test_where_the_controls_make_the_difference_the_pairs_own_synergy_is_given(synergy, detail):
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
    assert (line.verdict, line.detail, line.low > 0.2, note in line.reason) == ("no", detail, True, True)
    assert note in " ".join(analysis.findings + analysis.undecided)


def test_an_annotator_with_few_instances_is_named_as_the_cause():
    rows = antonym_rows(2, annotators=[0, 1]) + antonym_rows(40, annotators=[0])[2:]
    line = verdicts(HOT_AND_COLD, rows).loc["relies"]
    assert line.reason.startswith("the annotators weigh the same, and one has too few instances")
    assert line.needed >= 50


def marked(count, label=None, text="cup n{} is hot today", **spans):
    spans = spans or {"premise": "hot", "hypothesis": "cold"}
    texts = [{"premise": text.format(n), "hypothesis": f"soup m{n} is cold"} for n in range(count)]
    return [{**each, "label": label, "interactions": [spans]} for each in texts]


def test_the_drop_is_the_largest_of_both_sides_and_each_alone():
    def probability(premise, hypothesis):
        return 0.9 - 0.3 * ("hot" in premise) * ("cold" not in hypothesis) - 0.1 * ("hot" not in premise)

    row = evaluate(two_classes(probability), marked(1)).scores.iloc[0]
    assert list(row[["aopc_comp", "largest_drop", "premise_effect", "hypothesis_effect"]]) == approx(
        [0.1, 0.3, 0.2, 0.3]
    )


def test_either_of_two_spans_being_enough_is_not_one_part_alone():
    model = two_classes(lambda premise, hypothesis: 0.9 if "hot" in premise or "cold" in hypothesis else 0.55)
    line = evaluate(model, marked(12)).analysis.verdicts.iloc[0]
    assert (line.verdict, line.detail) == ("yes", "")


@pytest.mark.parametrize(("target", "verdict"), [(None, "yes"), ("gold", "yes"), ("predicted", "no")])
def test_annotations_are_judged_on_the_gold_class_unless_a_target_is_given(target, verdict):
    wrong = with_logits(lambda words: [2, 0, 1.5 * ("hot" in words)])
    assert verdicts(wrong, marked(12, "contradiction"), target=target).verdict["relies"] == verdict


def test_an_explainers_spans_follow_the_prediction_and_a_rankings_drop_is_its_aopc():
    wrong, rows = with_logits(lambda words: [2, 0, 1.5 * ("hot" in words)]), marked(12, "contradiction")
    mine = ranked_by(rows, "mine", ("hot", "cold"), ("cup", "soup"))
    own = evaluate(wrong, rows, explanations=mine, labels=CLASSES).scores.query("explainer == 'mine'")
    assert list(own.largest_drop) == approx(list(own.aopc_comp)) and (own.largest_drop < 0).all()


def test_a_two_way_model_names_contradiction_as_not_entailment():
    model = two_classes(lambda premise, _: 0.4 if "hot" in premise else 0.1)
    found = evaluate(model, marked(12, "contradiction"), labels="entailment,not_entailment").analysis.verdicts
    assert found.effect[0] == approx(0.3)


@pytest.mark.parametrize("scores", [(0.4, 0.1), (0.9, 0.6)])
def test_a_lone_output_that_needs_both_spans_uses_them_together_on_either_side_of_a_half(scores):
    def scorer(pairs):
        return [scores["hot" not in premise or "cold" not in hypothesis] for premise, hypothesis in pairs]

    assert list(evaluate(scorer, marked(12)).analysis.verdicts.verdict) == ["yes", "yes"]


def test_evidence_alone_cannot_justify_too_little_information():
    model = with_logits(lambda words: [3 * ("hot" in words), 1, 0])
    rows = marked(12, "entailment", text="cup n{} is hot", premise="hot")
    rows += marked(30, "neutral", text="mug n{} is hot", premise="hot")
    result = evaluate(model, rows, labels=CLASSES)
    assert list(result.analysis.verdicts.iloc[0][["verdict", "n"]]) == ["yes", 12]
    assert result.summary["counts"]["instances_with_evidence_of_no_information"] == 30
    assert evaluate(model, rows[12:], labels="positive,neutral,negative").analysis.verdicts.n[0] == 30


@pytest.mark.parametrize(("with_like_words", "verdict"), [(30, "no"), (12, "unclear")])
def test_a_lead_that_comes_only_from_texts_without_like_words_is_no_yes(with_like_words, verdict):
    counter = two_classes(lambda premise, _: 0.5 + 0.16 * sum(len(word) > 2 for word in premise.split()))
    rows = [{"premise": f"it is a w{n}x", "interactions": [{"premise": f"w{n}x"}]} for n in range(30)]
    rows += [{"premise": f"one cat or w{n}x", "interactions": [{"premise": f"w{n}x"}]} for n in range(with_like_words)]
    analysis = evaluate(counter, rows).analysis
    line = analysis.verdicts.iloc[0]
    assert (line.verdict, line.low > 0.05, analysis.findings, "like words" in line.reason) == (verdict, True, [], True)


def test_a_claim_that_is_marked_whole_does_not_hide_its_evidence():
    checker = two_classes(lambda premise, claim: 0.95 if "hot" in premise and claim else 0.55)
    rows = marked(12)
    for row in rows:
        row["interactions"] = [{"premise": "hot", "hypothesis": row["hypothesis"]}]
    line = evaluate(checker, rows).analysis.verdicts.iloc[0]
    assert (line.verdict, line.effect) == ("yes", approx(0.4))


def test_a_ranking_for_a_scorer_under_a_half_has_the_right_sign():
    result = evaluate(
        lambda pairs: [0.4 if "hot" in one else 0.1 for one, _ in pairs], marked(12, premise="hot", score=1)
    )
    assert result.analysis.verdicts.effect[0] == approx(0.3)


def test_a_few_hypotheses_that_many_premises_share_give_no_false_findings():
    def with_a_finding(seed):
        rows = marked(120, hypothesis="soup")
        rows = [{**row, "hypothesis": f"soup m{number % 12} tastes cold"} for number, row in enumerate(rows)]
        of_the_first = hashed(seed, of_the_premise=True)
        model = {"m": lambda pairs: of_the_first([pair[::-1] for pair in pairs])}
        return bool(evaluate(model, rows, synergy=False, progress=False).analysis.findings)

    assert sum(map(with_a_finding, range(12))) <= 1


@pytest.mark.parametrize(("premises", "n"), [(12, 12), (3, 120)])
def test_instances_that_share_a_premise_are_one_unit_unless_there_are_few(premises, n):
    rows = [{**row, "premise": f"cup n{number % premises} is hot"} for number, row in enumerate(marked(120))]
    line = verdicts(HOT_AND_COLD, rows).loc["relies"]
    assert (line.verdict, line.n, "it covers 3 premises only" in line.reason) == ("yes", n, premises == 3)


def test_each_type_has_its_own_verdicts_under_the_label_that_it_justifies():
    rows = antonym_rows(12) + [{**row, "label": "entailment"} for row in antonym_rows(30)[12:]]
    found = evaluate(HOT_AND_COLD, rows, labels=CLASSES).analysis.type_verdicts.set_index(["type", "question"])
    assert list(found.loc["antonym"].verdict) == ["yes", "yes"] and list(found.loc["antonym"].n) == [12, 30]
    assert list(found.loc["synonym"].verdict) == ["no", "no"] and found.detail["synonym", "relies"] == "ignored"


def test_the_documented_lines_of_pandas_give_the_effect():
    rows = [{**row, "task": None} for row in read("sample")] + antonym_rows(20)
    result = evaluate(hashed(0), [{**row, "task": "snli"} for row in rows], labels=CLASSES, synergy=False)
    judged = result.scores.query("judged")
    leads = (judged.largest_drop - judged.chance_drop).groupby([judged.annotator, judged.unit], dropna=False).mean()
    assert leads.groupby("annotator", dropna=False).mean().mean() == approx(result.analysis.verdicts.effect.item())


def test_accuracy_is_marked_where_guessing_does_as_well(tmp_path):
    rows = marked(15, "contradiction") + marked(15, "entailment", text="mug n{} is hot")
    models = {
        "sharp": with_logits(lambda words: [1, 0, 2 * ("cup" in words)]),
        "deaf": with_logits(lambda _: [1, 0, 0]),
    }
    found = evaluate(models, rows, labels=CLASSES, synergy=False, out=tmp_path).analysis.verdicts.set_index("model")
    assert found[["accuracy", "like_guessing"]].T.to_dict("list") == {"sharp": [1, False], "deaf": [0.5, True]}
    latex = (tmp_path / "tables/verdicts.tex").read_text()
    assert "0.500 (cannot be told from guessing)" in latex and "ignored" in latex


def test_a_model_that_hardly_gives_the_answers_gets_no_verdict(monkeypatch):
    monkeypatch.setattr("spanex_metric.models.kinds.function.FunctionClassifier.answer_mass", lambda *_: 0.04)
    analysis = evaluate(HOT_AND_COLD, antonyms(12), labels=CLASSES).analysis
    assert set(zip(analysis.verdicts.verdict, analysis.verdicts.detail, strict=True)) == {
        ("unclear", "does not answer")
    }
    assert analysis.findings == []


def test_spans_that_do_nothing_are_not_relied_on_though_other_words_count_against_the_gold_class():
    misled = with_logits(lambda words: [3 * ({"cup", "today"} <= words), 0, 1])
    line = verdicts(misled, marked(12, "contradiction", premise="hot")).loc["relies"]
    assert (line.verdict, line.detail, line.low > 0.05) == ("no", "ignored", True)
