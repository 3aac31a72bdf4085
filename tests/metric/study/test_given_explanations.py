import pytest

from spanex_metric import evaluate
from tests.helpers import PAIR, antonym_rows, needs_words, ranked_by, write_rows


def test_explanation_files_must_match_the_data_and_have_distinct_names():
    rows = antonym_rows(2)
    with pytest.raises(ValueError, match="a second time"):
        evaluate(needs_words(), rows, explanations=[ranked_by(rows, "x", ("hot", "cold"))] * 2)
    with pytest.raises(ValueError, match="No text in"):
        evaluate(needs_words(), rows, explanations=[ranked_by([PAIR], "x", ("women", "men"))])


def test_a_file_cannot_pass_for_the_annotations(tmp_path):
    path = write_rows(tmp_path / "annotation.jsonl", antonym_rows(2))
    with pytest.raises(ValueError, match="would pass for the annotations"):
        evaluate(needs_words(), antonym_rows(2), explanations=[path])
