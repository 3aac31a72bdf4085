import datasets
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

import spanex_dataset
from spanex_metric import token_masks
from tests.helpers import NLI_MODEL, PAIR, link, word_tokenizer

LINKS = [
    link("antonym", "women", "Two men"),
    link("synonym_sys", "are", "are"),
    link("dangler_sys_p2", None, "walking"),
]
ROW = {**PAIR, "label": "contradiction", "interactions": LINKS}


def test_each_link_has_a_mask_for_either_side_and_the_label_picks_the_rationale():
    tokenizer = word_tokenizer()
    found = token_masks(tokenizer)(ROW)
    assert found.items() >= tokenizer(*PAIR.values()).items()
    assert found["links"][0] == {
        "premise_mask": [0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0],
        "hypothesis_mask": [0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0],
        **{"type": "antonym", "level": "high", "annotator": "0", "explainer": "", "justifies": True, "is_cut": False},
    }
    assert found["rationale_mask"] == [0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0]
    assert token_masks(tokenizer)({**ROW, "label": "entailment"})["rationale_mask"] == [0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0]
    assert sum(token_masks(tokenizer)({**ROW, "label": None})["rationale_mask"]) == 6


def test_truncation_is_marked_on_the_links_that_it_cuts():
    found = token_masks(word_tokenizer(), max_length=7)(ROW)
    assert found["input_ids"] == word_tokenizer()(*PAIR.values(), truncation=True, max_length=7).input_ids
    assert [each["is_cut"] for each in found["links"]] == [False, True, True]


def test_a_single_text_under_other_names():
    row = {"review": "Two women", "interactions": [{"start": 4, "end": 9}]}
    (found,) = token_masks(word_tokenizer(), columns="text=review")(row)["links"]
    assert (found["premise_mask"], found["hypothesis_mask"]) == ([0, 0, 1, 0], [0] * 4)


@pytest.fixture(scope="module")
def subwords():
    tokenizer = transformers.AutoTokenizer.from_pretrained(NLI_MODEL)
    return tokenizer, token_masks(tokenizer)


@given(st.lists(st.sampled_from(["cat", "unbelievably", "😀", "café", "Zxqv"]), min_size=1, max_size=6), st.data())
def test_a_masks_tokens_spell_its_span(subwords, words, data):
    tokenizer, masks = subwords
    first = data.draw(st.integers(0, len(words) - 1))
    span = " ".join(words[first : data.draw(st.integers(first + 1, len(words)))])
    start = sum(len(word) + 1 for word in words[:first])
    text = " ".join(words)
    found = masks({"premise": text, "hypothesis": text, "interactions": [{"hypothesis": [start, start + len(span)]}]})
    marked = [token for token, flag in zip(found["input_ids"], found["rationale_mask"], strict=True) if flag]
    assert tokenizer.decode(marked).strip() == span
    assert not any(found["rationale_mask"][: len(found["input_ids"]) // 2])


@pytest.mark.parametrize("batched", [False, True])
def test_a_built_dataset_maps_with_its_class_ids(tmp_path, caplog, batched):
    spanex_dataset.build("sample", out=tmp_path / "built")
    data = datasets.load_dataset(str(tmp_path / "built"), split="test", cache_dir=tmp_path / "cache")
    mapped = data.map(token_masks(word_tokenizer()), batched=batched)
    expected = list(map(token_masks(word_tokenizer()), spanex_dataset.read(tmp_path / "built")))
    assert mapped.select_columns(list(expected[0])).to_list() == expected
    assert "number" not in caplog.text


@pytest.mark.parametrize("batched", [False, True])
def test_class_ids_mean_what_their_dataset_says(batched):
    rows = [{**ROW, "label": label} for label in ("contradiction", "entailment", "neutral")]
    data = datasets.Dataset.from_list(rows).class_encode_column("label")
    masks = token_masks(word_tokenizer())
    assert list(data.map(masks, batched=batched)["rationale_mask"]) == [masks(row)["rationale_mask"] for row in rows]


def test_class_ids_without_names_are_refused_and_each_note_is_shown_once(caplog):
    with pytest.raises(ValueError, match="data_labels="):
        token_masks(word_tokenizer())({**ROW, "label": 0})
    masks = token_masks(word_tokenizer(), data_labels=["contradiction", "entailment"])
    for count in (1, 2, 3):
        found = masks(
            {**ROW, "label": 0, "split_source": "given", "x": 1, "interactions": [{**LINKS[0], "type": 1}] * count}
        )
        assert found["rationale_mask"] == [0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0]
    assert caplog.text.count("not used: 'x'") == 1


def test_rows_without_interactions_may_come_first():
    data = datasets.Dataset.from_list([{**ROW, "interactions": []}, ROW])
    bare, annotated = data.map(token_masks(word_tokenizer()), writer_batch_size=1)
    ((only,), marked) = bare["links"], bare["rationale_mask"]
    assert not any([only["justifies"], *only["premise_mask"], *only["hypothesis_mask"], *marked])
    assert len(annotated["links"]) == 3


def test_an_explainers_spans_are_no_rationale():
    found = token_masks(word_tokenizer())({**ROW, "interactions": [LINKS[0], {"premise": "are", "explainer": "lime"}]})
    assert found["rationale_mask"] == [0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0]
    assert [each["explainer"] for each in found["links"]] == ["", "lime"]
