import pytest

from spanex_metric import score
from tests.helpers import PAIR


def test_a_function_sees_the_text_with_words_deleted_and_none_fused():
    seen = []

    def function(pairs):
        seen.extend(pairs)
        return [0.7] * len(pairs)

    score(function, [{"text": " I don't  know."}], [[{"text": "do"}]])
    assert seen == [(" I don't  know.", None), ("I n't  know.", None), ("do", None)]


@pytest.mark.parametrize("output", [[[2.0, -1.0]] * 2, [[0.5, 0.5]], "text", [[float("nan"), 1]] * 2])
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
