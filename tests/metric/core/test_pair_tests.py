import random

import pandas as pd
import pytest

from spanex_metric import evaluate, score
from spanex_metric.report.content.caveats import caveats
from tests.helpers import HOT_AND_COLD, PAIR, antonym_rows, link, ranked_by, tiny_bert, word_tokenizer

TEXTS = {"premise": "the hot tea in my mug", "hypothesis": "a cold brew from some vessel"}


def controls_of(interactions, number=1, texts=TEXTS):
    pairs = score(HOT_AND_COLD, [{**texts, "interactions": interactions}], synergy=True).pairs
    return {
        (
            each.control,
            texts["premise"][each.premise_start : each.premise_end],
            texts["hypothesis"][each.hypothesis_start : each.hypothesis_end],
        )
        for each in pairs[(pairs.pair == number) & pairs.control.notna()].itertuples()
    }


def test_controls_take_the_sources_other_spans_but_none_that_it_linked_with_the_kept_one():
    links = [link("antonym", "hot", "cold"), link("antonym", "hot", "vessel"), link("synonym", "tea", "brew")]
    links += [link("dangler_sys_p1", "mug", None), link("synonym", "my", "some", annotator=1)]
    assert controls_of(links) == {("repaired", "hot", "brew"), ("repaired", "tea", "cold"), ("repaired", "mug", "cold")}


def test_without_another_span_a_control_is_a_random_run_of_equal_length_clear_of_the_partner():
    texts = {"premise": "one very hot cup of", "hypothesis": "cold it is"}
    assert controls_of([link("antonym", "very hot", "cold")], texts=texts) == {
        ("random", "cup of", "cold"),
        ("random", "very hot", "it"),
        ("random", "very hot", "is"),
    }


def random_rows(generator, pairs):
    rows = []
    for number in range(6):
        texts = {part: " ".join(f"{part[0]}{word:02}" for word in range(generator.randint(1, 30))) for part in PAIR}
        links = []
        for _ in range(pairs):
            starts = {part: generator.randrange(0, len(text), 4) for part, text in texts.items()}
            spans = [
                [start, min(start + generator.choice((3, 7, 11)), len(texts[part]))] for part, start in starts.items()
            ]
            links.append(link(generator.choice(("antonym", "synonym")), *spans, annotator=generator.randrange(2)))
        rows.append({"id": str(number), **texts, "interactions": links})
    return rows


@pytest.mark.parametrize("seed", range(8))
def test_controls_keep_one_span_avoid_its_partner_are_capped_and_ignore_every_order(seed):
    generator = random.Random(seed)
    rows = random_rows(generator, generator.choice((1, 3, 12)))
    pairs = score(HOT_AND_COLD, rows, synergy=True).pairs
    assert list(pairs.row) == list(map(int, pairs.id))
    for _, own in pairs[pairs.judged].groupby(["instance", "pair"]):
        pair, *controls = [
            [range(each.premise_start, each.premise_end), range(each.hypothesis_start, each.hypothesis_end)]
            for each in own.itertuples()
        ]
        assert len(controls) <= 4
        for control in controls:
            ((partner, other),) = [(one, two) for one, two in zip(pair, control, strict=True) if one != two]
            assert set(partner).isdisjoint(other)

    shuffled = [{**row, "interactions": row["interactions"][::-1]} for row in rows[::-1]]
    again = score(HOT_AND_COLD, shuffled, synergy=True).pairs
    pd.testing.assert_frame_equal(again.assign(row=5 - again.row), pairs)
    assert not score(HOT_AND_COLD, rows, synergy=True, seed=1).pairs.equals(pairs)


def test_rows_are_shared_so_that_a_repaired_control_costs_one():
    asked = []

    def counting(pairs):
        asked.extend(pairs)
        return HOT_AND_COLD(pairs)

    score(counting, antonym_rows(3)[2:], synergy=True)  # Three annotators have the same three pairs.
    intact, only_each_pair, each_span, each_two_spans = 1, 3, 6, 9
    assert len(asked) == intact + only_each_pair + each_span + each_two_spans


def test_only_the_top_of_a_ranking_is_tested():
    ranking = [(one, two) for one in ("hot", "tea", "mug") for two in ("cold", "brew", "vessel")]
    result = score(HOT_AND_COLD, ranked_by([TEXTS], "mine", *ranking), synergy=True)
    own = result.pairs[result.pairs.control.isna() & result.pairs.judged]
    assert (list(own.pair), list(own.synergy)) == ([1, 2, 3, 4, 5], pytest.approx([2, 0, 0, 0, 0]))
    assert result.summary["counts"]["low_ranked_pairs"] == 4


@pytest.mark.parametrize("protocol", ["text", "authors"])
def test_what_cannot_be_tested_is_counted_once_listed_and_shown(protocol, tmp_path):
    long = {"premise": "Two women are running" + " are" * 20 + " walking", "hypothesis": "Two men"}
    rows = [
        {"text": "Two women", "interactions": [{"text": "Two"}, {"text": "women"}]},
        {
            **long,
            "interactions": [
                link("antonym", "walking", "men"),
                link("antonym", "women", "men"),
                link("dangler_sys_p1", "running", "Two men"),
            ],
        },
        {"premise": "women", "hypothesis": "men", "interactions": [link("antonym", "women", "men")]},
    ]
    models = [(tiny_bert(seed), word_tokenizer(model_max_length=12)) for seed in (0, 1)]
    result = evaluate(models, rows, protocol=protocol, long="truncate", out=tmp_path, report=False)
    names = ("single_texts", "one_sided_interactions", "truncated_pairs", "pairs_without_control")
    assert [result.summary["counts"][name] for name in names] == [1, 1, 2, 1]
    assert "Pairs of instances whose spans lose words to truncation, left out of synergy: 2." in caveats(result._data)
    assert 1 not in set(result.pairs.row)  # The model did not see all of this one's evidence.
    skipped = pd.read_parquet(tmp_path / "skipped_pairs.parquet").query("model == 'model_1'")
    assert sorted(zip(skipped.row, skipped.skipped, strict=True)) == [
        (0, "single_text"),
        (0, "single_text"),
        (1, "one_sided"),
        (1, "truncated"),
        (1, "truncated"),
    ]
