import pytest

from spanex_dataset import read
from tests.helpers import quoted, read_with_notes, write_rows

DOCUMENTS = {"d": "a lake .\n\nit  lies in italy .\n", "x_premise": "two women run", "x_hypothesis": "two men run"}


def evidence(docid, start, end, text):
    return {"docid": docid, "start_token": start, "end_token": end, "text": text, "start_sentence": -1}


def annotation(label, query, *groups, **more):
    return {"annotation_id": "x", "classification": label, "query": query, "evidences": list(groups), **more}


ITALY = [evidence("d", 5, 7, "in italy")]


@pytest.fixture(params=["docs", "docs.jsonl"])
def folder(request, tmp_path):
    if request.param == "docs.jsonl":
        write_rows(tmp_path / "docs.jsonl", [{"docid": name, "document": text} for name, text in DOCUMENTS.items()])
    else:
        (tmp_path / "docs").mkdir()
        for name, text in DOCUMENTS.items():
            (tmp_path / "docs" / name).write_text(text)
    return tmp_path


def test_a_claim_is_the_second_text_and_files_are_splits(folder):
    write_rows(
        folder / "val.jsonl",
        [annotation("REFUTES", "It is in Spain.", ITALY, [evidence("d", 0, 2, "a lake")], docids=["d"])],
    )
    write_rows(folder / "test.jsonl", [annotation("SUPPORTS", "It is a lake.", docids=["d"])])
    (row,), notes = read_with_notes(folder / "val.jsonl")
    assert (row["premise"], row["hypothesis"]) == ("a lake . it lies in italy .", "It is in Spain.")
    assert (row["label"], row["task"], row["fixed"], notes) == ("contradiction", "fever", "hypothesis", [])
    assert quoted(row, "evidence_set") == [("in italy", None, 0), ("a lake", None, 1)]
    assert row["sentence_starts"] == [0, 9]
    assert read(folder, split="val") == [{**row, "split": "validation"}]
    assert [each["label"] for each in read(folder)] == ["entailment"]


@pytest.mark.parametrize("labels", [["NEG"], ["good", "bad"]])
def test_a_fixed_question_is_no_input(folder, labels):
    write_rows(folder / "test.jsonl", [annotation(label, "What is it?", ITALY, docids=["d"]) for label in labels])
    rows, notes = read_with_notes(folder)
    assert notes == [] and not any("hypothesis" in row for row in rows)


def test_two_documents_make_a_pair_though_the_evidence_is_in_one(folder):
    row = annotation("contradiction", "What is the relation?", [evidence("x_hypothesis", 1, 2, "men")], docids=None)
    (found,) = read(write_rows(folder / "test.jsonl", [row]))
    assert (found["premise"], found["hypothesis"], quoted(found)) == ("two women run", "two men run", [(None, "men")])


@pytest.mark.parametrize(
    ("group", "docids", "message"),
    [
        ([evidence("d", 5, 99, "in")], ["d"], r"tokens \[5, 99\] are no span of 'd', which has 8.*--bad-spans"),
        ([evidence("d", 4, 6, "in italy")], ["d"], "reads 'lies in', but"),
        ([], ["../test.jsonl"], "the document '../test.jsonl' is not in docs"),
        ([], list(DOCUMENTS), "3 documents"),
    ],
)
def test_a_bad_annotation_is_named(folder, group, docids, message):
    with pytest.raises(ValueError, match=f"test.jsonl, line 1: .*{message}"):
        read(write_rows(folder / "test.jsonl", [annotation("NEG", "?", group, docids=docids)]))
