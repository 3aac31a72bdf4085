import numpy as np
import pytest

import spanex_dataset
from spanex_metric import rank_words
from tests.helpers import word_tokenizer


def test_token_scores_are_summed_into_words():
    row, tokenizer = {"premise": "a U.S. dog", "hypothesis": "cat"}, word_tokenizer()
    ranked = rank_words(row, np.array([9, 1, 2, 2, 2, 2, 3, 9, 4, 9]), tokenizer=tokenizer, name="mine")
    assert [each["score"] for each in ranked] == [1, 8, 3, 4]
    assert ranked == rank_words(row, [1, 8, 3, 4], name="mine")
    assert spanex_dataset.read([{**row, "explainer": "mine", "word_scores": [1, 8, 3, 4]}])[0]["interactions"] == ranked
    with pytest.raises(ValueError, match="3 scores for 10 tokens"):
        rank_words(row, [1, 2, 3], tokenizer=tokenizer)
    with pytest.raises(ValueError, match="3 word scores for 4 words"):
        rank_words(row, [1, 2, 3])
