import json

import pytest

from spanex_dataset import export_brat, import_brat, read
from spanex_dataset.schema import MARKED_TYPES
from tests.helpers import PAIR, link, spans_at_level, write_rows


def marked(rows):
    return [sorted((e for e in row["interactions"] if e["type"] in MARKED_TYPES), key=str) for row in rows]


def test_the_papers_example_goes_from_export_to_scores(tmp_path, spanex, bert_folder):
    pairs = write_rows(tmp_path / "pairs.jsonl", [{**PAIR, "label": "contradiction"}])
    assert spanex("brat", "export", pairs, "--out", tmp_path / "project").status == 0
    assert "Antonym\tArg1:High, Arg2:High" in (tmp_path / "project/annotation.conf").read_text()
    text = (tmp_path / "project/annotator_0/00001.txt").read_text()
    assert text == "Label: contradiction\nTwo women are running\nTwo men are walking\n"
    spans = ["Two women", "Two men", "are running", "are walking", "women", "men", "running", "walking"]
    lines = [
        f"T{i}\t{'Low' if i > 3 else 'High'} {text.rindex(span)} {text.rindex(span) + len(span)}\t{span}"
        for i, span in enumerate(spans)
    ]
    lines += [f"R{i}\tAntonym Arg1:T{i + 1} Arg2:T{i}\t" for i in range(0, 8, 2)]
    for file in tmp_path.glob("project/*/00001.ann"):
        file.write_text("\n".join(lines))

    annotated = tmp_path / "annotated.jsonl"
    assert spanex("brat", "import", tmp_path / "project", "--out", annotated).status == 0
    (row,) = read(annotated)
    assert spans_at_level(row, "high") == {
        ("antonym", "Two women", "Two men"),
        ("antonym", "are running", "are walking"),
    }
    assert spans_at_level(row, "low") == {
        *(("antonym", "women", "men"), ("antonym", "running", "walking")),
        *(("dangler_sys_p1", word, None) for word in ("Two", "are")),
        *(("dangler_sys_p2", None, word) for word in ("Two", "are")),
    }
    assert spanex("check", annotated).status == 0
    assert json.loads(spanex("stats", annotated, "--json").out)["agreement"][0]["marked_by"] == {"1": 0, "2": 0, "3": 2}
    assert spanex("build", "--source", annotated, "--out", tmp_path / "spanex").status == 0
    scored = spanex(
        "evaluate", "--model", bert_folder, "--data", tmp_path / "spanex", "--out", tmp_path / "out", "--verbose"
    )
    assert (scored.status, "antonym" in scored.out) == (0, True)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_export_then_import_gives_the_same_interactions(tmp_path, line_end):
    texts = {"premise": "Un café 😀 très\nchaud, 猫 dort", "hypothesis": "Le thé 😀 froid", "label": "contradiction"}
    links = [link("antonym", "très\nchaud", "froid", annotator=4), link("hypernym_p2_p1", "猫", "thé", "low")]
    rows = read([{**texts, "interactions": links}, *read("sample")])
    export_brat(rows, tmp_path / "project")
    for file in tmp_path.glob("project/*/*"):
        file.write_bytes(file.read_bytes().replace(b"\n", line_end.encode()))
    import_brat(tmp_path / "project", tmp_path / "back.jsonl")
    back = read(tmp_path / "back.jsonl")
    assert marked(back) == marked(rows)
    assert [
        [e for e in row["interactions"] if e["annotator"] == 0 and e["type"] not in MARKED_TYPES] for row in back[1:]
    ] == [[e for e in row["interactions"] if e["type"] not in MARKED_TYPES] for row in rows[1:]]


def imported(tmp_path, standoff):
    export_brat([{**PAIR, "label": "contradiction"}], tmp_path / "project", annotators=1)
    (tmp_path / "project/annotator_0/00001.ann").write_text(standoff)
    return import_brat(tmp_path / "project", tmp_path / "out.jsonl")


def test_offsets_that_count_crlf_are_understood(tmp_path):
    imported(tmp_path, "T1\tLow 26 31\twomen\nT2\tLow 49 52\tmen\nR1\tAntonym Arg1:T1 Arg2:T2\n")
    assert marked(read(tmp_path / "out.jsonl")) == marked(
        read([{**PAIR, "interactions": [link("antonym", "women", "men", "low")]}])
    )


def test_lines_of_other_kinds_are_passed_over_and_counted(tmp_path, shared):
    foreign = [
        line for file in (shared / "brat").glob("*.ann") for line in file.read_text().splitlines() if line.strip()
    ]
    own = ["T901\tLow 25 30\twomen", "T902\tLow 47 50\tmen", "R901\tAntonym Arg1:T901 Arg2:T902"]
    done = imported(tmp_path, "\n".join(foreign + own))
    assert (done["links"], done["passed_over"]) == (1, {"lines of other kinds": len(foreign)})


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("T2\tLow 21 24;31 34\tTwo are", "line 2: .* discontinuous"),
        ("T2\tLow 35 42\trunning\nR1\tSynonym Arg1:T1 Arg2:T2", "line 3: the link joins two spans of Part 1"),
        ("T2\tHigh 47 50\tmen\nR1\tSynonym Arg1:T1 Arg2:T2", "line 3: .* High span to a Low one"),
        ("T1\tLow 47 50\tmen", "line 2: the id 'T1' is used twice"),
        ("T2\tLow 0 5\tLabel", "line 2: .* does not lie within"),
        ("T2\tLow 21 24\tmen", "line 2: the span reads 'Two'"),
        ("R1\tSynonym Arg1:T1 Arg2:T7", "line 2: the link names 'T7'"),
    ],
)
def test_a_faulty_annotation_is_reported_with_file_and_line(tmp_path, lines, message):
    with pytest.raises(ValueError, match=f"00001.ann, {message}"):
        imported(tmp_path, f"T1\tLow 25 30\twomen\n{lines}")
    assert not (tmp_path / "out.jsonl").exists()


def test_export_leaves_out_and_counts_what_cannot_be_annotated(tmp_path):
    one = {"claim": "A claim.", "label": "NOT ENOUGH INFO", "evidence": [["Big_Page", "3", "Text -LRB- x -RRB- ."]]}
    several = {**one, "evidence": [*one["evidence"], ["Other", "1", "More ."]]}
    done = export_brat([several, one, {**PAIR, "label": -1}], tmp_path / "project")
    assert done["left_out"] == {"claims with several evidence sentences": 1, "pairs without a gold label": 1}
    assert (
        tmp_path / "project/annotator_2/00001.txt"
    ).read_text() == "Label: nei\n[source: Big Page] Text ( x ) .\nA claim.\n"
    with pytest.raises(FileExistsError):
        export_brat([one], tmp_path / "project")


def test_import_keeps_annotators_numbers_and_other_peoples_files(tmp_path):
    export_brat(read("sample")[:1], tmp_path / "project", annotators=3)
    (tmp_path / "project/annotator_0").rename(tmp_path / "project/zoe")
    done = import_brat(tmp_path / "project", tmp_path / "out.jsonl")
    assert list(done["annotators"].values()) == [1, 2, 0]
    with pytest.raises(FileExistsError, match="not an output of spanex"):
        import_brat(tmp_path / "project", write_rows(tmp_path / "mine.jsonl", [PAIR]))
    with pytest.raises(ValueError, match="no link"):
        import_brat(tmp_path / "project/annotator_1", tmp_path / "out.jsonl")


@pytest.mark.parametrize("limit", [None, 3])
def test_anlis_letters_are_read_as_a_set(tmp_path, limit):
    rows = [{**PAIR, "label": label} for label in ("n", None, "e", "n")]
    assert export_brat(rows, tmp_path / "project", limit=limit)["documents"] == 3
