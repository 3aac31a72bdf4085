"""What the data shows is read. Where it is ambiguous, the error names an option that settles it."""

import re

import pytest

from spanex_dataset import read
from spanex_metric import evaluate, score
from tests.helpers import PAIR, needs_words, quoted, tiny_bert, word_tokenizer


def saved(tmp_path, text, name="a.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


def cures(source, **options):
    with pytest.raises(ValueError, match="--columns") as error:
        read(source, **options)
    return re.findall(r"columns='(.*?)'", str(error.value))


@pytest.mark.parametrize(("name", "value"), [("asked", "Is the tea hot?"), ("aspect", "tea"), ("source", "第二段文字")])
def test_a_field_that_may_be_the_second_text_is_asked_about(name, value):
    rows = [{"body": "The tea is hot", name: value}]
    yes, no = cures(rows, columns="premise=body")
    assert [read(rows, columns=cure)[0].get("hypothesis") for cure in (yes, no)] == [value, None]


def test_lines_that_differ_in_a_word_of_their_own_are_not_joined_unasked(tmp_path):
    table = saved(
        tmp_path, "text,firm,start,end\nAcme rose and Bolt fell,Acme,5,9\nAcme rose and Bolt fell,Bolt,19,23\n"
    )
    assert [len(read(table, columns=cure)) for cure in cures(table)] == [2, 1]
    assert len(read(saved(tmp_path, "text,word,start,end\nAcme rose,Acme,0,4\nAcme rose,rose,5,9\n"))) == 1


def test_numbers_that_mostly_cut_words_are_no_offsets(tmp_path):
    table = saved(tmp_path, "text,start,end\nThanks for calling,0,3\nGoodbye then,3,6\n")
    (cure,) = cures(table)
    assert list(map(quoted, read(table, columns=cure))) == [[], []]
    with pytest.raises(ValueError, match="not words, sentences or seconds"):
        read([{"premise": ["The shop opens.", "It shuts."], "interactions": [{"premise": [0, 2]}]}])
    with pytest.raises(ValueError, match="20 of 20 in all cut a word"):
        score(needs_words(), [PAIR] * 20, [[{"premise": [0, 2]}]] * 20)


def test_numbers_as_names_stay_as_they_are_written(tmp_path):
    table = saved(tmp_path, "text,text_text,type,annotator\na b,a,4,007\na b,b,4,7\n")
    assert quoted(read(table)[0], "type", "annotator") == [("a", None, "4", "007"), ("b", None, "4", 7)]
    assert set(score(needs_words(), table).scores.annotator) == {"007", "7"}


@pytest.mark.parametrize("offsets", [[7, 10], [5, 8]], ids=["UTF-16 units", "characters"])
def test_the_words_show_how_a_tool_counted_emoji(offsets):
    assert quoted(read([{"text": "😀😀 a bad good film", "label": [[*offsets, "x"]]}])[0]) == [("bad", None)]


@pytest.mark.parametrize(("start", "stated"), [(10, ""), (8, ""), (10, "very bad"), (8, "very bad")])
def test_the_words_show_how_a_table_counted_line_breaks(tmp_path, start, stated):
    line = f'"Hi,\r\nall\r\nvery bad food",{start},{start + 8},{stated}'
    table = saved(tmp_path, f"text,text_start,text_end,text_text\r\n{line}\r\n")
    assert quoted(read(table)[0]) == [("very bad", None)]


@pytest.mark.parametrize(
    ("lines", "first"),
    [
        ('"Bad, sad."\nHe said "no" twice', '"Bad, sad."'),
        ('"Bad film"\nFine', '"Bad film"'),
        ('"Bad, sad."\n"He said ""no"" twice"', "Bad, sad."),
        ('"Bad\nfilm"\nFine', "Bad\nfilm"),
    ],
)
def test_a_tsv_keeps_its_quotation_marks_unless_its_writer_quoted(tmp_path, lines, first):
    body = re.sub(r"(?m)(?<!Bad)$", "\tx", lines)
    assert read(saved(tmp_path, f"text\tlabel\n{body}\n", "a.tsv"))[0]["premise"] == first


def test_only_an_accepted_answer_is_gold():
    rows = [{"text": "a b", "label": "x", "answer": each, "interactions": [[0, 1]]} for each in ("accept", "reject")]
    assert [(row.get("label"), len(row["interactions"])) for row in read(rows)] == [("x", 1), (None, 0)]


def test_scifacts_labels_are_known_and_others_that_a_model_lacks_get_a_note(caplog):
    rows = [
        {**PAIR, "label": label, "premise_text": "women", "id": label} for label in ("SUPPORT", "CONTRADICT", "NEI")
    ]
    assert [row["label"] for row in read(rows)] == ["entailment", "contradiction", "neutral"]
    result = evaluate((tiny_bert(), word_tokenizer()), [{**rows[0], "label": "agree"}], baselines="none")
    assert "the data has ['agree']" in result.summary["notes"][0] and "has no accuracy" in caplog.text


def test_advice_offers_the_order_in_which_the_rows_read():
    row = {"b": "Do men run?", "a": "Two women are running along a road.", "interactions": [{"premise": "women"}]}
    assert cures([row]) == ["premise=a,hypothesis=b"]
    assert cures([{"a": "It is a dog.", "b": "A very long text follows it, here."}]) == ["premise=a,hypothesis=b"]
    assert cures([{"a": "It is a dog.", "b": "Note: It is a dog."}]) == ["premise=FIELD"]


def test_the_header_that_pandas_writes_is_taken_for_one(tmp_path):
    assert cures(saved(tmp_path, ",review,stars\n0,It was far too salty.,1\n")) == ["premise=review"]


@pytest.mark.parametrize(
    ("given", "expected"), [(["support", "neutral"],) * 2, (["+", "-"],) * 2, (["yes", "-"], ["yes", None])]
)
def test_a_single_texts_labels_are_its_own(given, expected):
    assert [row.get("label") for row in read([{"text": "a", "label": label} for label in given])] == expected


def test_one_set_of_labels_is_one_task():
    rows = read([{**PAIR, "label": label} for label in ("SUPPORT", "CONTRADICT", "neutral")])
    assert [row["task"] for row in rows] == ["fever"] * 3


def test_a_rejected_answer_is_no_label_beside_rows_without_one():
    rows = read([{"text": "a", "label": "x", "answer": "reject"}, {"text": "b", "label": "y"}])
    assert [row.get("label") for row in rows] == [None, "y"]


def test_a_date_is_no_second_text_and_a_filled_field_is_not_advised(caplog):
    read([{"text": "a", "label": "x", "labels": ["y"], "posted_at": "Mon Jan 4 2027"}])
    assert "not used" in caplog.text and "label=labels" not in caplog.text
