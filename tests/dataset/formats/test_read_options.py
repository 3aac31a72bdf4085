import inspect
import re

import datasets
import pytest

import spanex_dataset
import spanex_metric
from spanex_dataset import read
from tests.helpers import PAIR, published_row, quoted, read_with_notes, write_rows

OPTIONS = ("columns", "data_labels", "bad_spans", "encoding")
THEIRS = {"Question": "Do men run?", "Passage": "Two women run along a very long road.", "answer": "no"}
COLUMNS = {"premise": "passage", "hypothesis": "Question", "label": "answer"}


def test_every_function_and_command_that_reads_data_takes_the_four_options(spanex):
    functions = [getattr(spanex_dataset, name) for name in ("read", "to_published", "check", "stats", "export_brat")]
    for function in (
        *functions,
        spanex_dataset.build,
        spanex_metric.score,
        spanex_metric.evaluate,
        spanex_metric.explain,
    ):
        assert set(OPTIONS) <= set(inspect.signature(function).parameters)
    for command in ("evaluate", "explain", "build", "check", "stats", "brat export"):
        assert all(f"--{name.replace('_', '-')}" in spanex(*command.split(), "--help").out for name in OPTIONS)


def test_the_options_reach_the_annotation_tools_and_the_build(tmp_path, spanex):
    row = published_row()
    row["relations"].append({**row["relations"][0], "end_premise": 99})
    row |= {"label": 0, "p": row.pop("premise") + " café"}
    path = tmp_path / "a.jsonl"
    path.write_bytes(write_rows(path, [row]).read_text().replace("\\u00e9", "é").encode("cp1252"))
    options = (
        "--columns",
        "premise=p",
        "--data-labels",
        "contradiction",
        "--bad-spans",
        "skip",
        "--encoding",
        "cp1252",
    )
    for command in (
        ("stats",),
        ("brat", "export", "--out", tmp_path / "b"),
        ("build", "--out", tmp_path / "c", "--source"),
    ):
        done = spanex(*command, path, *options)
        assert done.status == 0 and "Left out: " in done.err
    assert "Two women are running café" in (tmp_path / "b/annotator_0/00001.txt").read_text()
    assert read(tmp_path / "c")[0]["label"] == "contradiction"


def test_columns_name_texts_and_their_spans_in_rows_and_tables(tmp_path):
    (tmp_path / "a.csv").write_text(
        f"My table\n{','.join(THEIRS)},passage_start,passage_end,question_text\n{','.join(THEIRS.values())},4,9,men\n"
    )
    for source in (tmp_path / "a.csv", [{**THEIRS, "interactions": [{"passage": "women", "question": "men"}]}]):
        (row,) = read(source, columns=COLUMNS)
        assert (row["premise"], row["label"], quoted(row)) == (THEIRS["Passage"], "no", [("women", "men")])


def test_columns_can_swap_the_texts():
    (row,) = read([{**PAIR, "premise_text": "women"}], columns="premise=hypothesis,hypothesis=premise")
    assert (row["premise"], quoted(row)) == (PAIR["hypothesis"], [(None, "women")])


@pytest.mark.parametrize(
    ("name", "content", "value"),
    [
        ("a.csv", f"{';'.join(THEIRS)}\n{';'.join(THEIRS.values())}\n".encode(), "premise=passage,hypothesis=question"),
        ("a.jsonl", b'{"idx": 0, "sentence": "a very good film"}', "premise=sentence"),
        ("a.csv", b"premise,query,hypothesis_text\na b,c d,c\n", "hypothesis=query"),
        ("a.csv", "text\ncafé\n".encode("cp1252"), "cp1252"),
        ("a.csv", "text\nab\n".encode("utf-16-le"), "utf-16-le"),
        ("a.csv", b"evidence,claim,label\na,b,1\n", "supports,refutes,nei"),
        ("a.csv", b"text,start,end\nab,0,9\n", "skip"),
    ],
)
def test_an_error_names_the_option_and_the_value_that_cure_it(tmp_path, name, content, value):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=name) as error:
        read(tmp_path / name)
    option = re.search(rf"--[\w-]+ {value} \(in Python, (\w+)='{value}'\)", str(error.value))[1]
    assert len(read(tmp_path / name, **{option: value})) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"hypothesis": "querry"}}, "no field 'querry'. Choose from: .*'premise'"),
        ({"columns": {"passage": "premise"}}, "Ours go on the left"),
        ({"columns": "premise"}, "Write it like premise=passage"),
        ({"columns": "premise=a,label=a"}, "only once"),
        ({"data_labels": ["no"]}, "the label is 1, but data_labels names only 0"),
        ({"data_labels": {"no", "yes"}}, "Write it like negative,positive"),
        ({"data_labels": "a,,b"}, "empty name"),
        ({"bad_spans": "ignore"}, "Choose from: error, skip"),
        ({"encoding": "base64"}, "Unknown encoding"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        read([{**PAIR, "label": 1}], **options)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([1, 0], "No,yes"),
        (["1", "0.0"], ["no", "yes"]),
        ([True, False], iter(["no", "yes"])),
        (["TRUE", "False"], "no,yes"),
        ([1, -1], {-1: "no", 1: "yes"}),
        (["Y", "N"], "n=no,y=yes"),
    ],
)
def test_data_labels_name_the_classes(labels, names):
    rows, notes = read_with_notes([{**PAIR, "label": label} for label in labels], data_labels=names)
    assert ([row["label"] for row in rows], notes) == (["yes", "no"], [])


def test_data_labels_replace_a_datasets_names_and_say_when_they_change_nothing():
    dataset = datasets.Dataset.from_list([{**PAIR, "label": 1}]).cast_column(
        "label", datasets.ClassLabel(names=["a", "b"])
    )
    assert read(dataset, data_labels="no,yes")[0]["label"] == "yes"
    assert "has no effect" in read_with_notes([{**PAIR, "label": "b"}], data_labels="no,yes")[1][0]


@pytest.mark.parametrize(
    ("texts", "labels", "names", "task"),
    [
        ({"text": "a"}, ["Support", "sales"], ["support", "sales"], None),
        ({"text": "a"}, ["support"], ["support"], None),
        ({"text": "a"}, ["n", "c"], ["n", "c"], None),
        (PAIR, ["supports", "attacks"], ["supports", "attacks"], None),
        (PAIR, ["support", "refute", "comment"], ["support", "refute", "comment"], None),
        (PAIR, ["N"], ["n"], None),
        (PAIR, ["SUPPORTS", "DISPUTED"], ["entailment", "disputed"], "fever"),
        ({"text": "a", "claim": "b"}, ["support", "oppose"], ["support", "oppose"], "fever"),
        (PAIR, ["a", "c"], ["a", "c"], None),
        (PAIR, ["E", "c"], ["entailment", "contradiction"], None),
        (PAIR, ["SUPPORTS", "Refuted", "disputed"], ["entailment", "contradiction", "disputed"], "fever"),
        ({"evidence": "a", "claim": "b"}, ["support"], ["entailment"], "fever"),
    ],
)
def test_a_label_is_fevers_or_anlis_only_in_their_company(texts, labels, names, task):
    rows = read([{**texts, "label": label} for label in labels])
    assert ([row["label"] for row in rows], rows[0].get("task")) == (names, task)


def test_anlis_names_are_read():
    row = {"uid": "u", "context": "A cook", "hypothesis": "Nobody", "label": "c", "reason": "no one is there"}
    (found,), notes = read_with_notes([{**row, "interactions": [{"context": "cook"}]}])
    assert (found["id"], found["label"], quoted(found), notes) == ("u", "contradiction", [("cook", None)], [])


def test_bad_spans_are_all_counted_and_on_request_left_out(tmp_path):
    good, bad = {"premise": "women"}, [{"premise": [4, 99]}, {"premise": "women", "hypothesis": "dogs"}]
    path = write_rows(tmp_path / "a.jsonl", [{**PAIR, "interactions": [good, each]} for each in [good, *bad * 6]])
    with pytest.raises(ValueError, match=r"line 2: interaction 2: .*\[4, 99\].* has 12 bad spans in all"):
        read(path)
    rows, notes = read_with_notes(path, bad_spans="skip")
    assert [len(row["interactions"]) for row in rows] == [2] + [1] * 12
    assert "line 3: interaction 2: 'dogs' is not in" in notes[1] and "first of 12 bad spans" in notes[-1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_byte_order_mark_goes_before_the_encoding_given(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("text\nA café’s\n", encoding)
    assert read(tmp_path / "a.csv", encoding="cp1252")[0]["premise"] == "A café’s"
