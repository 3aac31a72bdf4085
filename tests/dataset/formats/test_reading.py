import csv
import gzip
import io
import json

import datasets
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset import check, read, words
from spanex_dataset.formats import files
from spanex_dataset.names import type_name
from spanex_dataset.schema import LABELS, LEVELS, TYPES
from tests.helpers import PAIR, published_row, relation, write_rows

LINKS = [
    {"type": "antonym", "level": "low", "annotator": 0, "premise": [4, 9], "hypothesis": [4, 7]},
    {"type": "synonym", "level": "high", "annotator": 1, "premise": [0, 3], "hypothesis": [0, 3]},
]
ROW = {"id": "a", "label": "contradiction", **PAIR, "interactions": LINKS}
HEADER = [
    "id",
    "label",
    *PAIR,
    "type",
    "level",
    "annotator",
    "premise_start",
    "premise_end",
    "start_hypothesis",
    "end_hypothesis",
]
CELLS = [
    ["a", "contradiction", *PAIR.values(), *list(link.values())[:3], *link["premise"], *link["hypothesis"]]
    for link in LINKS
]


def table(separator=",", header=HEADER, cells=CELLS):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([header, *cells])
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json.dumps(ROW)),
        ("a.jsonl", "\ufeff\r\n" + json.dumps(ROW) + "\r\n\r\n"),
        ("a.jsonl", json.dumps({key.upper(): value for key, value in ROW.items()}).replace("antonym", "ANTONYM")),
        ("a.jsonl", json.dumps(ROW).encode("utf-16")),
        ("a.jsonl.gz", gzip.compress(json.dumps(ROW).encode(), mtime=0)),
        ("a.json", json.dumps([ROW], indent=2)),
        ("a.csv", table()),
        ("a.tsv", table("\t")),
        ("a.csv", "\ufeffsep=;\r\n" + table(";").replace("\n", "\r\n;;;\r\n")),
        ("a.csv", "My annotations, by premise\n\n" + table(header=[name.title().replace("_", " ") for name in HEADER])),
        ("a.csv", table().replace(",4,", ",4.0,")),
        ("a.csv", table().replace(",", ", ")),
        ("a.csv", table().replace("contradiction", " Contradiction.", 1).replace("low", "Low-level")),
        ("a.csv", table(cells=[CELLS[0], ["", "", *CELLS[1][2:]]])),
        ("a.txt", table("|").encode("utf-16")),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert read(tmp_path / name) == read([ROW])


def test_parquet_frames_datasets_and_their_slices_read_like_rows(tmp_path):
    frame = pd.DataFrame([ROW])
    frame.to_parquet(tmp_path / "a.parquet")
    dataset = datasets.Dataset.from_list([ROW])
    for source in (tmp_path / "a.parquet", pd.read_parquet(tmp_path / "a.parquet"), dataset, dataset[:1], tmp_path):
        assert read(source) == read([ROW])


def test_a_dataset_with_its_own_label_order_is_read_by_its_names(tmp_path):
    names = datasets.ClassLabel(names=["contradiction", "entailment"])
    dataset = datasets.Dataset.from_list([{**PAIR, "label": 0}]).cast_column("label", names)
    dataset.to_parquet(tmp_path / "a.parquet")
    assert read(dataset)[0]["label"] == read(tmp_path / "a.parquet")[0]["label"] == "contradiction"


@pytest.mark.parametrize("names", [("evidence", "claim"), ("sentence1", "sentence2"), ("text", "text_pair")])
def test_other_names_for_the_texts_and_every_form_of_span_are_understood(names):
    forms = [{names[0]: "women"}, {"premise": [4, 9], "note": 1}, {"premise": {"start": 4, "end": 9, "text": "women"}}]
    (row,) = read([{**dict(zip(names, PAIR.values(), strict=True)), "interactions": forms}])
    assert row["hypothesis"] == PAIR["hypothesis"]
    assert row["interactions"] == [{"premise": {"start": 4, "end": 9, "text": "women"}}] * 3


def test_class_ids_are_frozen():
    assert LABELS == ("entailment", "neutral", "contradiction")
    assert LEVELS == ("high", "low")
    assert " ".join(TYPES) == "synonym antonym hypernym_p1_p2 hypernym_p2_p1 synonym_sys dangler_sys_p1 dangler_sys_p2"
    built = {**ROW, "split_source": "given"}
    with_ids = {**built, "label": 2, "interactions": [{**LINKS[0], "type": 1, "level": 1}, LINKS[1]]}
    assert read([with_ids]) == read([built])


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        *((spelling, "hypernym_p1_p2") for spelling in ("hypernym-p-2-h", "Hypernym-P1-P2", "HYPERNYM premise to hyp")),
        *((spelling, "hypernym_p2_p1") for spelling in ("hypernym-h-2-p", "Hypernym-P2-P1", "hypernym_h2p")),
        ("Dangler-SYSTEM-HYPOTHESIS", "dangler_sys_p2"),
        ("Dangler-SYS-P1", "dangler_sys_p1"),
        ("Synonym-SYSTEM-exact", "synonym_sys"),
        ("Hypernym", "Hypernym"),
        ("Meronym", "Meronym"),
    ],
)
def test_types_are_matched_on_meaning(spelling, name):
    assert type_name(spelling) == name


def test_a_published_dangler_keeps_its_other_side_as_partner():
    row = {**PAIR, "label": "nei"}
    (found,) = read([{**row, "relations": [relation(row, PAIR["premise"], "walking", ["Dangler-SYSTEM-HYPOTHESIS"])]}])
    assert (found["task"], found["label"]) == ("fever", "neutral")
    assert "premise" not in found["interactions"][0]
    assert found["interactions"][0]["partner"]["text"] == PAIR["premise"]


def test_fever_evidence_takes_spanex_form():
    row = {"claim": "c", "evidence": [["Savages_-LRB-2012_film-RRB-", "0", "It is -LSB- sic -RSB- a film ."]]}
    assert read([row])[0]["premise"] == "[source: Savages (2012 film)] It is ( sic ) a film ."


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ({"premise": [4, 99]}, r"\[4, 99\] is outside its text"),
        ({"premise": [-1, 3]}, "outside its text"),
        ({"premise": [9, 4]}, "reversed"),
        ({"premise": [4, 4]}, "empty"),
        ({"premise": [4.5, 9]}, "whole numbers"),
        ({"premise": {"start": 4, "end": 9, "text": "men"}}, "reads 'women', but its stated text is 'men'"),
        ({"premise": "dogs"}, "'dogs' is not in the premise"),
        ({"premise": "men"}, "only part of a word"),
        ({"span": [0, 3]}, "has no span"),
        ({"premise": "women", "score": float("nan")}, "score is nan"),
        ({"premise": "women", "score": 1}, "only some interactions have a score"),
        ({"premise": "women", "type": "dangler_sys_p2"}, "needs a span in the hypothesis"),
    ],
)
def test_a_bad_interaction_is_named_with_its_file_and_line(tmp_path, link, message):
    path = write_rows(tmp_path / "a.jsonl", [ROW, {**ROW, "interactions": [*LINKS, link]}])
    with pytest.raises(ValueError, match=f"a.jsonl, line 2: .*{message}"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"premise": "a"}\n{"premise": oops}', "line 2: malformed JSON"),
        ("a.jsonl", b'{"premise": "a"}\n{"premise": "caf\xe9"}', "line 2: .* not UTF-8"),
        ("a.jsonl", b'{"premise": "a", "premise": "b"}', "occurs twice"),
        ("a.jsonl", b'{"premise": "\\ud83d"}', "half a character"),
        ("a.jsonl", b'{"premise": "a", "spanex_format": 2}', "Upgrade"),
        ("a.jsonl", b'{"sentence": "a"}', "no text among"),
        ("a.jsonl", b"\n", "no instances"),
        ("a.json", b"[" * 200_000, "nested"),
        ("a.jsonl", b'{"premise": "%s"}' % (b"a " * 60_000), "limit is 100,000"),
        ("a.csv", b"id,text,text_text\n1,a b,a\nTotal,,\n", "line 3: it has no text, as other rows do"),
        ("a.txt", b"It\tO\nrains\tB-BAD\n\nOk\tO\n", "a token and its tag on each line"),
        ("a.csv", b"text;word_scores\nIt's good.;[0,9,0,1]\n", "may have decimal commas"),
        ("a.jsonl.gz", gzip.compress(b"x" * 999, mtime=0)[:20], "broken gzip"),
        ("a.parquet", b"PAR1 not really", "broken Parquet"),
        ("a.xlsx", b"PK\x03\x04", "broken workbook"),
        ("a.csv", b"one,two\n1,2\n", "table header"),
        ("a.csv", b"premise,label,premise_text\na,x,a\na,y,a\n", "line 3: label is 'y', but 'x' on an earlier line"),
        ("a.csv", b"premise,Premise\na,b\n", "occurs twice"),
        ("a.csv", b"premise,premise_text\na, b,b\n", "line 2: 3 cells under 2 columns"),
        ("a.csv", b'premise,premise_text\na,a\n"b,b\n', "line 3: malformed table"),
        ("a.csv", b"premise;premise_text;score\na;a;high\n", "line 2: the score 'high' is not a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_naming_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(tmp_path / name)


def test_a_gzip_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b" " * 5000))
    with pytest.raises(ValueError, match="more than 1,000 bytes"):
        read(tmp_path / "a.gz")


def test_a_folder_with_a_plain_and_an_extended_file_counts_nothing_twice(tmp_path):
    write_rows(tmp_path / "snli.jsonl", [published_row(0)])
    write_rows(tmp_path / "snli_extended.jsonl", [published_row(0)])
    assert read(tmp_path) == read([published_row(0)])


@given(st.text(min_size=1, max_size=30), st.data())
def test_any_row_reads_back_as_itself(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    rows = read([{"text": text, "interactions": [{"start": start, "end": end, "text": text[start:end]}]}])
    assert read(json.loads(json.dumps(rows))) == rows
    assert "".join(words(text)) == "".join(text.split())


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["start", "end", "text"]), inner),
)


@given(
    st.dictionaries(st.sampled_from([*ROW, "task", "word_scores"]), JSON, max_size=1),
    st.dictionaries(st.sampled_from([*LINKS[0], "score", "labels"]), JSON),
)
def test_any_json_gives_an_instance_or_a_value_error(row, link):
    try:
        found = read([{**ROW, "interactions": [{**LINKS[0], **link}], **row}])
    except ValueError as error:
        assert str(error).startswith("instances[0]: ")
    else:
        assert read(found) == found


def test_the_sample_has_everything_and_obeys_the_rules():
    rows = read("sample")
    assert len(rows) == 36
    assert len({(row["task"], row["label"]) for row in rows}) == 6
    kinds = {(row["task"], each["type"], each["level"]) for row in rows for each in row["interactions"]}
    assert len(kinds) == 2 * len(TYPES) * len(LEVELS)
    assert check("sample") == []


def test_class_labels_are_decoded_wherever_they_stand(tmp_path):
    link = {"type": datasets.ClassLabel(names=["antonym", "synonym"]), "premise": datasets.Value("string")}
    texts = dict.fromkeys(PAIR, datasets.Value("string"))
    features = datasets.Features(**texts, gold_label=datasets.ClassLabel(names=["1", "0"]), interactions=[link])
    dataset = datasets.Dataset.from_list(
        [{**PAIR, "gold_label": 0, "interactions": [{"type": 0, "premise": "Two"}]}], features
    )
    dataset.to_parquet(tmp_path / "a.parquet")
    for source in (dataset, tmp_path / "a.parquet", read(dataset), datasets.DatasetDict(train=dataset)):
        (row,) = read(source)
        assert (row["label"], row["interactions"][0]["type"]) == ("1", "antonym")


def test_a_flat_table_reads_the_same_from_a_frame_or_parquet(tmp_path):
    frame = pd.read_csv(io.StringIO(table()))
    frame.to_parquet(tmp_path / "a.parquet")
    assert read(frame) == read(tmp_path / "a.parquet") == read([ROW])


def test_a_column_of_interactions_is_credited_line_by_line(tmp_path):
    cells = [[*PAIR.values(), name, 1, json.dumps([{"premise": "Two"}])] for name in ("lime", "shap")]
    (tmp_path / "a.csv").write_text(table(header=[*PAIR, "explainer", "annotator", "interactions"], cells=cells))
    (row,) = read(tmp_path / "a.csv")
    assert [(each["explainer"], each["annotator"]) for each in row["interactions"]] == [("lime", 1), ("shap", 1)]
    assert (
        read([{**PAIR, "annotator": 3, "interactions": [{"premise": "Two"}]}])[0]["interactions"][0]["annotator"] == 3
    )


def test_quotation_marks_in_a_plain_tsv_swallow_no_rows(tmp_path):
    (tmp_path / "a.tsv").write_text('text\ttext_text\n"Go on\tGo\nplain\tplain\nHe is 6 feet 2"\tfeet\n')
    assert [row["premise"] for row in read(tmp_path / "a.tsv")] == ['"Go on', "plain", 'He is 6 feet 2"']


def test_a_file_with_splits_gives_its_test_split_by_default(tmp_path):
    path = write_rows(tmp_path / "a.jsonl", [{**PAIR, "split": name} for name in ("train", "train", "Test")])
    assert [len(read(path, split=split)) for split in (None, "train", "all")] == [1, 2, 3]


def test_bare_offsets_serve_a_single_text_and_are_checked():
    (row,) = read([{"text": "a cat and a cat", "interactions": [{"start": 12, "end": 15, "text": "cat"}]}])
    assert row["interactions"][0]["premise"]["start"] == 12
    for link in ({"start": 0, "end": 3, "text": "women"}, {"premise": [0, 3], "premise_text": "women"}):
        with pytest.raises(ValueError, match="its stated text is 'women'"):
            read([{"text": "Two women", "interactions": [link]}])


def test_fever_class_ids_are_not_guessed():
    with pytest.raises(ValueError, match="no agreed order"):
        read([{"evidence": "a", "claim": "b", "label": 1}])
