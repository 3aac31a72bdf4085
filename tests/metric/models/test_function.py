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
