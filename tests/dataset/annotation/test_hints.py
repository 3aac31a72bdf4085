import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset import export_brat, import_brat, read
from spanex_dataset.annotation.trees import constituents
from tests.helpers import PAIR, files_in, link, write_rows

TREES = {
    "premise_parse": "(ROOT (S (NP (CD Two) (NNS women)) (VP (VBP are) (VP (VBG running)))))",
    "hypothesis_parse": "(ROOT (S (NP (CD Two) (NNS men)) (VP (VBP are) (VP (VBG walking)))))",
}
ROW = {**PAIR, "label": "contradiction", **TREES}


def phrases(tree, text):
    return [(label, text[start:end]) for label, (start, end) in constituents(tree, text)]


def hints_in(standoff):
    """Each hint's label, and the document's text at its offsets."""
    text, found = standoff.with_suffix(".txt").read_text(), []
    for label, start, end, stated in re.findall(r"T\d+\tHint-(\S+) (\d+) (\d+)\t(.*)", standoff.read_text()):
        assert text[int(start) : int(end)] == stated
        found.append((label, stated))
    return found


@pytest.mark.parametrize(
    ("words", "text", "phrase"),
    [
        ("(-LRB- -LRB-) (NN a) (-RRB- -RRB-)", "x (a)", "(a)"),
        ("(-LRB- -LSB-) (NN a) (-RRB- -RSB-)", "x [a]", "[a]"),
        ("(-LRB- -LRB-) (NN a) (-RRB- -RRB-)", "x -LRB- a -RRB-", "-LRB- a -RRB-"),
        ("(`` ``) (NN a) ('' '')", 'x "a"', '"a"'),
        ("(`` ``) (NN a) ('' '')", "x “a”", "“a”"),
        ("(`` `) (NN dog) (POS 's)", "x ‘dog’s", "‘dog’s"),
        ("(MD ca) (RB n't)", "x  can't ", "can't"),
        ("(CD 1\\/2) (: --) (: ...)", "x 1/2—…", "1/2—…"),
        ("(NNP U.S.) (. .)", "x U.S.", "U.S."),
        ("(-NONE- *T*-1) (NN 😀猫)", "x 😀猫", "😀猫"),
        ("(NN a)", "[source: A Page] x a", "a"),
    ],
)
def test_a_tree_is_aligned_through_its_own_spellings(words, text, phrase):
    assert phrases(f"( (NN x) (NP {words}))", text) == [("NP", phrase)]


@pytest.mark.parametrize(
    ("tree", "reason"),
    [
        ("(S (NN a) (NN gray))", "it has 'gray' where the text has 'grey'"),
        ("(S (NN a))", "it ends before 'grey'"),
        ("(S (NN a) (NN grey) (. .))", "it has '.' where the text has its end"),
        ("(S (NN a) (NN grey)", "never closed"),
        ("a grey", "outside its brackets"),
        ("(" * 10**6, "over 200 levels"),
        (7, "no text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_tree_that_does_not_fit_says_why(tree, reason):
    with pytest.raises(ValueError, match=reason):
        constituents(tree, "a grey")


WORDS = st.sampled_from([("a", "a"), ("aa", "aa"), ("(", "-LRB-"), ('"', "``"), ("é", "é"), (".", "."), ("'s", "'s")])


@given(st.lists(st.lists(st.tuples(WORDS, st.sampled_from(["", " ", "\n "])), min_size=1, max_size=4), min_size=1))
def test_any_phrases_are_found_where_they_were_written(groups):
    written = ["".join(space + word for (word, _), space in group) for group in groups]
    nodes = ["(NP " + " ".join(f"(X {leaf})" for (_, leaf), _ in group) + ")" for group in groups]
    assert phrases(f"(ROOT {' '.join(nodes)})", "".join(written)) == [("NP", each.strip()) for each in written]


def test_hints_show_the_phrases_and_change_nothing_else(tmp_path, spanex):
    source = write_rows(tmp_path / "a.jsonl", [{**ROW, "interactions": [link("antonym", "Two women", "Two men")]}])
    assert "Parse hints: 2 trees shown" in spanex("brat", "export", source, "--out", tmp_path / "with").out
    spanex("brat", "export", source, "--out", tmp_path / "without", "--no-hints")
    hinted, plain = (tmp_path / name / "annotator_0/00001.ann" for name in ("with", "without"))
    assert hints_in(hinted)[:4] == [
        ("S", "Two women are running"),
        ("NP", "Two women"),
        ("VP", "are running"),
        ("VP", "running"),
    ]
    assert [line for line in hinted.read_text().splitlines() if "Hint-" not in line] == plain.read_text().splitlines()
    assert hinted.with_suffix(".txt").read_text() == plain.with_suffix(".txt").read_text()
    assert "\n!Hint-NP\n" in (tmp_path / "with/annotation.conf").read_text()
    assert not any(b"Hint" in content for content in files_in(tmp_path / "without").values())
    for name in ("with", "without"):
        assert import_brat(tmp_path / name, tmp_path / f"{name}.jsonl")["passed_over"] == {}
    assert read(tmp_path / "with.jsonl") == read(tmp_path / "without.jsonl")


def test_a_link_to_a_hint_is_a_fault(tmp_path):
    export_brat([ROW], tmp_path / "project", annotators=1)
    with (tmp_path / "project/annotator_0/00001.ann").open("a") as file:
        file.write("R1\tAntonym Arg1:T2 Arg2:T6\n")
    with pytest.raises(ValueError, match="line 9: the link names 'T2', which is no High or Low span"):
        import_brat(tmp_path / "project", tmp_path / "out.jsonl")


def test_trees_that_do_not_align_are_counted_and_the_first_is_named(tmp_path, caplog):
    rows = [{**ROW, "premise": "Two girls"}, {**ROW, "premise_parse": "", "hypothesis_parse": "(S"}]
    assert export_brat(rows, tmp_path / "project")["trees"] == {"aligned": 1, "not_aligned": 2, "missing": 1}
    assert re.search(r"instances\[0\]: the premise .* 'women' where the text has 'girls'. \(2 such", caplog.text)


def test_trees_come_from_any_column_and_any_source(tmp_path):
    import datasets

    row = {"a": "Hi", "a_parse": "(X$Y (UH Hi))", "b": "No", "tree": "(INTJ (UH No))", "label": "neutral"}
    datasets.DatasetDict(test=datasets.Dataset.from_list([row])).save_to_disk(tmp_path / "saved")
    export_brat(tmp_path / "saved", tmp_path / "project", columns="premise=a,hypothesis=b,hypothesis_parse=tree")
    assert hints_in(tmp_path / "project/annotator_0/00001.ann") == [("X_Y", "Hi"), ("INTJ", "No")]
    assert json.loads((tmp_path / "project/annotator_0/pairs.jsonl").read_text())["split"] == "test"


def test_original_snli_gets_all_its_hints(tmp_path, shared):
    done = export_brat(shared / "formats/snli_1.0_dev.jsonl", tmp_path / "project")
    assert done["trees"] == {"aligned": 2 * done["documents"], "not_aligned": 0, "missing": 0}
    assert ("NP", "The sisters") in hints_in(tmp_path / "project/annotator_2/00001.ann")
