import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset import words
from spanex_dataset.schema import Instance, Span
from spanex_dataset.segmentation import cuts_a_word, english_words
from spanex_metric import score
from spanex_metric.core.layout import Layout


@pytest.mark.parametrize(
    ("text", "span", "without", "alone"),
    [
        ("一只黑猫坐在花园里。", "黑", "一只猫坐在花园里。", "黑"),
        ("黒い猫がコーヒーを飲む。", "コーヒー", "黒い猫がを飲む。", "コーヒー"),
        ("แมวสีดำนั่งบนรั้ว", "นั่ง", "แมวสีดำบนรั้ว", "นั่ง"),
        ("The review said 电影好看 and no more.", "好看", "The review said 电影 and no more.", "好看"),
        ("我用iPhone和Mac，很好", "和", "我用iPhone Mac，很好", "和"),
    ],
)
def test_in_a_script_without_spaces_a_span_perturbs_its_own_characters(text, span, without, alone):
    seen = set()

    def model(pairs):
        seen.update(premise for premise, _ in pairs)
        return [[0.5, 0.5]] * len(pairs)

    result = score(model, [{"text": text, "interactions": [{"text": span}]}])
    assert seen == {text, without, alone}
    assert result.summary["counts"]["spans_ending_inside_a_word"] == 0


@given(st.text(st.characters(max_codepoint=0x52F) | st.sampled_from("’“”—…·• "), max_size=30))
def test_text_with_spaces_keeps_the_english_rules(text):
    assert words(text) == english_words(text).strings()


def test_english_that_quotes_a_chinese_name_keeps_it_whole_for_the_authors_protocol_alone():
    assert words("Beijing ( 北京 ) is") == ["Beijing", "(", "北", "京", ")", "is"]
    assert len(Layout.of(Instance("Beijing ( 北京 ) is a city"), "authors")) == 7


def test_a_very_long_run_without_a_space_is_one_word():
    assert words(f"See {'!?' * 40_000} now.") == ["See", "!?" * 40_000, "now", "."]


@pytest.mark.parametrize(
    ("text", "end", "expected"),
    [
        *((text, 2, True) for text in ("очень плохой", "πολύ κακό", "جيد جدا", "बहुत बुरा", "고양이가 잔다", "1984")),
        *((text, 1, True) for text in ("Éa", "นั่ง")),
        *((text, 2, False) for text in ("don't", "на столе", "一只黑猫", "10km")),
    ],
)
def test_a_span_that_ends_inside_a_word_is_known_in_every_script(text, end, expected):
    assert cuts_a_word(text, Span(0, end)) == expected
