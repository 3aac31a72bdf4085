import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset.schema import Instance
from spanex_metric.core.layout import Layout
from spanex_metric.models.texts import EncodedText


def perturbed(text, keep, stand_in=None):
    ((found, _),) = EncodedText(Layout.of(Instance(text)), stand_in).rows(np.array([keep], bool))
    return found


@pytest.mark.parametrize(
    ("text", "keep", "deleted", "masked"),
    [
        (" a\tb  c\n", [1, 1, 1], " a\tb  c\n", " a\tb  c\n"),
        (" a\tb  c\n", [0, 1, 1], "b  c", "_\tb  c"),
        ("we don't go.", [1, 0, 1, 1, 1], "we n't go.", "we _ n't go."),
        ("we don't go.", [1, 1, 1, 0, 1], "we don't .", "we don't _."),
        ("黑猫叫Tom。", [1, 0, 0, 1, 1], "黑Tom。", "黑__Tom。"),
    ],
)
def test_words_keep_what_stood_before_them_and_strangers_do_not_fuse(text, keep, deleted, masked):
    assert (perturbed(text, keep), perturbed(text, keep, "_")) == (deleted, masked)


@given(st.lists(st.sampled_from(["a", "can't", "(b)", "x-y", ",", "好", "😀", " ", "\n"]), max_size=8), st.randoms())
def test_a_text_has_just_the_characters_of_the_words_that_are_kept(pieces, generator):
    text = "".join(pieces)
    words = Layout.of(Instance(text)).parts[0].strings()
    keep = [generator.random() < 0.5 for _ in words]
    for stand_in in (None, "#"):
        expected = "".join(word if is_kept else stand_in or "" for word, is_kept in zip(words, keep, strict=True))
        assert "".join(perturbed(text, keep, stand_in).split()) == expected
