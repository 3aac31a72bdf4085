import json
import random

import pytest

import spanex_dataset
from spanex_metric import evaluate, explain, score
from tests.helpers import CLASSES, HOT_AND_COLD, HOT_OR_COLD, NLI_MODEL, PAIR, antonym_rows, with_logits


def found(model, row, **options):
    (explained,) = explain(model, [row], method="synergy", **{"labels": CLASSES} | options)
    return [
        (each["premise"]["text"], each["hypothesis"]["text"], each.get("type")) for each in explained["interactions"]
    ]


def planted(generator, premise, hypothesis, lengths=(14, 9)):
    """Filler words, with these phrases at random places."""
    row = {}
    for part, phrases, length in zip(PAIR, (premise, hypothesis), lengths, strict=True):
        words = [*phrases, *(f"{part[0]}{number}" for number in range(length))]
        generator.shuffle(words)
        row[part] = " ".join(words)
    return row


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("size", [0.3, 12])
def test_the_planted_pair_is_found_and_words_that_only_matter_are_not(seed, size):
    model = with_logits(
        lambda words: [0, 0, size * ({"hot", "cold"} <= words) + 9 * ("loud" in words) + 7 * ("big" in words)]
    )
    assert found(model, planted(random.Random(seed), ["hot", "loud"], ["cold", "big"])) == [("hot", "cold", "antonym")]


@pytest.mark.parametrize("seed", range(4))
def test_words_that_stand_in_for_each_other_are_a_pair_that_favours_no_one_class(seed):
    assert found(HOT_OR_COLD, planted(random.Random(seed), ["hot"], ["cold"])) == [("hot", "cold", None)]


@pytest.mark.parametrize("seed", range(8))
def test_a_phrase_is_found_whole_though_none_of_its_words_has_synergy(seed):
    model = with_logits(lambda words: [3 * bool({"ice", "cream"} & words and "treat" in words), 0, 0])
    row = planted(random.Random(seed), ["ice cream"], ["treat"])
    assert found(model, row) == [("ice cream", "treat", "synonym")]


@pytest.mark.slow
def test_two_contradictions_are_not_paired_crosswise():
    row = {"premise": "The old man eats inside.", "hypothesis": "The young man eats outside."}
    last_words = {(one.split()[-1], two.split()[-1], kind) for one, two, kind in found(NLI_MODEL, row, labels=None)[:2]}
    assert last_words == {("old", "young", "antonym"), ("inside", "outside", "antonym")}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("labels", [CLASSES, None])
def test_the_planted_pair_comes_first_where_everything_interacts_a_little(seed, labels):
    def logits(words):
        noise = random.Random(repr(sorted(words)))
        return [noise.gauss(0, 0.02), 0, 3 * ({"hot", "cold"} <= words) + 2 * ("loud" in words)]

    row = planted(random.Random(seed), ["hot", "loud"], ["cold"])
    assert found(with_logits(logits), row, labels=labels)[0] == ("hot", "cold", labels and "antonym")


def test_logits_that_add_up_give_no_pair():
    assert (
        found(
            with_logits(lambda words: [len(words), 0, 5 * ("women" in words)]),
            {**PAIR, "premise": "Some women were running"},
        )
        == []
    )


def test_each_pair_has_its_own_type_and_the_one_for_the_prediction_comes_first():
    def logits(words):
        return [4 * ({"tea", "brew"} <= words), 3 * ({"mug", "cup"} <= words), 2 * ({"hot", "cold"} <= words) + 5]

    row = {"premise": "some tea in my mug is very hot", "hypothesis": "a cup of that brew is not cold"}
    pairs = [("hot", "cold", "antonym"), ("tea", "brew", "synonym"), ("mug", "cup", "hypernym_p1_p2")]
    assert found(with_logits(logits), row) == pairs


def test_a_word_may_have_two_partners():
    model = with_logits(lambda words: [0, 0, 3 * ({"hot", "cold"} <= words) + 2 * ({"hot", "icy"} <= words)])
    row = {"premise": "some tea in my mug is very hot", "hypothesis": "a cold brew in that icy cup"}
    assert found(model, row) == [("hot", "cold", "antonym"), ("hot", "icy", "antonym")]


@pytest.mark.parametrize("seed", range(8))
def test_words_grow_into_a_phrase_that_interacts_as_a_whole(seed):
    model = with_logits(lambda words: [3 * ({"ice", "cream", "cone", "sweet", "treat"} <= words), 0, 0])
    row = planted(random.Random(seed), ["ice cream cone"], ["sweet treat"])
    assert found(model, row) == [("ice cream cone", "sweet treat", "synonym")]


@pytest.mark.parametrize("budget", [16, 40, 128])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [3, 12])
def test_a_long_text_is_searched_within_the_budget(budget, seed, size):
    asked = []

    def counting(pairs):
        asked.extend(pairs)
        return with_logits(lambda words: [0, 0, size * ({"hot", "cold"} <= words)])(pairs)

    ((one, two, _),) = found(counting, planted(random.Random(seed), ["hot"], ["cold"], (400, 30)), budget=budget)
    assert len(asked) <= budget
    assert {"hot", "cold"} <= {*one.split(), *two.split()}
    assert budget < 128 or (one, two) == ("hot", "cold")


@pytest.mark.parametrize("seed", range(10))
def test_any_model_and_lengths_keep_to_the_budget_with_distinct_pairs(seed):
    generator, asked = random.Random(seed), []

    def erratic(pairs):
        asked.extend(pairs)
        return with_logits(lambda words: [random.Random(repr((sorted(words), each))).gauss(0, 5) for each in CLASSES])(
            pairs
        )

    budget = generator.choice((16, 17, 50, 128, 300))
    pairs = found(erratic, planted(generator, [], [], generator.choices((1, 2, 7, 60), k=2)), budget=budget)
    assert len(asked) <= budget
    assert len(pairs) == len(set(pairs)) > 0


def test_without_the_three_known_classes_there_are_no_types(caplog):
    row = antonym_rows(1)[0]
    assert (
        found(HOT_AND_COLD, row, labels=None)
        == found(HOT_AND_COLD, row, labels="a,b,entailment")
        == [("hot", "cold", None)]
    )
    assert "The pairs have no types" in caplog.text
    with pytest.raises(ValueError, match="has 3 classes, but 2 labels are given"):
        found(HOT_AND_COLD, row, labels="entailment,neutral")


def test_plausibility_has_the_accuracy_of_the_types_with_both_entailing_ones_as_one():
    def logits(words):
        return [2 * ({"mug", "vessel"} <= words), 2 * ({"tea", "brew"} <= words), 3 * ({"hot", "cold"} <= words)]

    row = {
        **antonym_rows(1, [0])[0],
        "premise": "hot or not tea in my mug",
        "hypothesis": "cold or not brew in my vessel",
    }
    rows = explain(with_logits(logits), [row], method="synergy", labels=CLASSES)
    means = evaluate(HOT_AND_COLD, [row], explanations=rows).analysis.plausibility.set_index("score")["mean"]
    assert (means["exact_f1"], means["type_accuracy"]) == (1, pytest.approx(2 / 3))


@pytest.mark.slow
def test_the_command_types_a_real_models_pairs_as_the_test_sees_them_and_may_run_again(tmp_path, spanex):
    data, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    data.write_text(json.dumps({"premise": "The old man sits.", "hypothesis": "The young man sits."}))
    for _ in range(2):
        assert spanex("explain", "--model", NLI_MODEL, "--data", data, "--method", "synergy", "--out", out).status == 0
    assert json.loads(out.read_text())["made_by"]["operator"] == "delete"
    best = spanex_dataset.read(out)[0]["interactions"][0]
    assert (best["premise"]["text"], best["hypothesis"]["text"], best["type"]) == ("old", "young", "antonym")
    pairs = score(NLI_MODEL, out, operator="delete", synergy=True).pairs
    own = pairs[pairs.control.isna()]
    assert own.judged[own.groupby("pair").synergy.idxmax()].all()


@pytest.mark.parametrize("seed", range(6))
def test_amid_noise_the_first_pair_takes_in_all_the_words_that_keep_the_prediction(seed):
    """Each word of the phrase suffices for the contradiction, so losing any one piece of it changes little."""
    phrase = {"cold", "icy", "frozen", "chilly", "frosty"}

    def logits(words):
        noise = random.Random(repr(sorted(words)))
        clashes = len(phrase & words) if "hot" in words else 0
        return [noise.gauss(0, 0.02), 1, 3 * bool(clashes) + 0.2 * clashes]

    row = planted(random.Random(seed), ["hot"], ["cold icy frozen chilly frosty"], lengths=(4, 5))
    one, two, _ = found(with_logits(logits), row)[0]
    assert {"hot", *phrase} <= {*one.split(), *two.split()}
