from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset import build, read
from spanex_dataset.annotation.derive import with_system_interactions
from spanex_dataset.reading import parse_row
from spanex_dataset.schema import to_row
from tests.helpers import link, spans_at_level, write_rows


def test_derive_adds_surface_matches_and_danglers_at_both_levels(tmp_path):
    texts = {"premise": "The old King of Spain sat in a hall.", "hypothesis": "An old king stood in a garden."}
    source = write_rows(
        tmp_path / "a.jsonl", [{**texts, "label": "contradiction", "interactions": [link("antonym", "sat", "stood")]}]
    )
    build(source, out=tmp_path / "spanex", derive=True)
    (row,) = read(tmp_path / "spanex")
    assert spans_at_level(row, "high") == {
        *(("antonym", "sat", "stood"), ("synonym_sys", "old King", "old king")),
        *(("dangler_sys_p1", text, None) for text in ("The", "of Spain", "in a hall")),
        *(("dangler_sys_p2", None, text) for text in ("An", "in a garden")),
    }
    assert {each[1] for each in spans_at_level(row, "low") if each[0] == "synonym_sys"} == {"old", "King"}


SENTENCE = st.lists(st.sampled_from(["the", "dog", "Dog", "runs", ",", "red"]), min_size=1, max_size=8).map(" ".join)


@given(SENTENCE, SENTENCE)
def test_derived_interactions_cover_every_word_and_deriving_again_adds_nothing(premise, hypothesis):
    derived = with_system_interactions(parse_row({"premise": premise, "hypothesis": hypothesis}), [0])
    assert with_system_interactions(derived) == derived
    for level in ("high", "low"):
        for part, text in enumerate(derived.texts):
            spans = [each.spans[part] for each in derived.interactions if each.level == level and each.spans[part]]
            assert all(any(s.start <= i < s.end for s in spans) for i, letter in enumerate(text) if letter.isalpha())
        matches = [each for each in spans_at_level(to_row(derived), level) if each[0] == "synonym_sys"]
        assert all(one.lower() == two.lower() != "the" for _, one, two in matches)
