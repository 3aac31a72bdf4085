import math

import pytest

from spanex_metric import score
from tests.helpers import PAIR, Odds, word_tokenizer


def test_a_function_sees_the_text_with_words_deleted_and_none_fused():
    seen = []

    def function(pairs):
        seen.extend(pairs)
        return [0.7] * len(pairs)

    score(function, [{"text": " I don't  know."}], [[{"text": "do"}]])
    assert seen == [(" I don't  know.", None), ("I n't  know.", None), ("do", None)]


@pytest.mark.parametrize("output", [[[2.0, -1.0]] * 2, [[0.5, 0.5]], "text"])
def test_a_function_must_return_probabilities(output):
    with pytest.raises(ValueError, match="row of class probabilities"):
        score(lambda pairs: output, [PAIR], [[]])


def test_a_string_can_stand_in_for_each_word_and_fuses_with_none():
    seen = []
    score(
        lambda pairs: seen.extend(pairs) or [0.7] * len(pairs),
        [{"text": "I don't know."}],
        [[{"text": "do"}]],
        mask_with="_",
    )
    assert [text for text, _ in seen] == ["I don't know.", "I _ n't know.", "_ do _ _ _"]


def test_class_ids_get_an_error_or_a_kept_note():
    assert "class ids" in score(lambda pairs: [1] * len(pairs), [PAIR], [[]]).summary["notes"][0]
    with pytest.raises(ValueError, match="not class ids"):
        score(lambda pairs: [2] * len(pairs), [PAIR], [[]])


def returning(kind, with_women, without):
    def function(pairs):
        return [with_women if "women" in premise else without for premise, _ in pairs]

    function.returns = kind
    return function


@pytest.mark.parametrize(
    ("function", "drop"),
    [
        (returning("independent", [0.9, 0.8], [0.5, 0.8]), 0.4),
        (returning("logits", math.log(9), 0.0), 0.4),
        (returning("logits", [-5.0, math.log(9) - 5], [7.0, 7.0]), 0.4),
    ],
)
def test_a_function_may_say_that_it_returns_independent_probabilities_or_logits(function, drop):
    assert score(function, [PAIR], [[{"premise": "women"}]]).summary["aopc_comp"] == pytest.approx(drop)


def test_a_wrong_row_is_shown_with_its_input_and_the_cure():
    with pytest.raises(ValueError, match=r"For \('Two are running', .* returned \[0.5, 0.8\].*'independent'"):
        score(returning("probabilities", [0.9, 0.1], [0.5, 0.8]), [PAIR], [[{"premise": "women"}]])


def test_one_nan_names_its_instance_and_input():
    rows = [{"id": "a", "text": "women run", "text_text": "run"}, {"id": "b", "text": "women sit", "text_text": "sit"}]
    with pytest.raises(ValueError, match=r"not a number for the input \('sit', None\).*row 1, counted from 0, id 'b'"):
        score(lambda pairs: [math.nan if text == "sit" else 0.7 for text, _ in pairs], rows)
    with pytest.raises(ValueError, match=r"the input '\[CLS\] .*\[SEP\]'.*id '.'\)\. Check its weights\.$"):
        score((Odds(women=math.nan), word_tokenizer()), rows)
