import csv
import re

import pytest

from spanex_dataset import read
from tests.helpers import quoted, read_with_notes


def row(text, numbers, starred):
    marks = {"Sentence1_Highlighted_1": numbers, "Sentence1_marked_1": starred, "Sentence2_Highlighted_2": "0"}
    return {"pairID": "p", "Sentence1": text, "Sentence2": "No.", "Explanation_1": "It is not so.", **marks}


@pytest.mark.parametrize(
    ("given", "spans", "notes"),
    [
        (row("A b c d.", "3,0,1", " *A* *b* c *d.*"), ["A b", "d."], 0),
        (row("A b c d.", "{}", "A b c d."), [], 0),
        (row("A  b c d.", "3", " A  b *c* d."), ["c"], 0),
        (row("A  b c d.", "2", " A  b *c* d."), ["c"], 0),
        (row("A b c d.", "2,4", "A b *c* d."), ["c"], 0),
        (row("A b c d.", 1.0, None), ["b"], 0),
    ],
)
def test_each_annotators_highlights_become_spans(given, spans, notes):
    (found,), said = read_with_notes([given])
    assert quoted(found, "annotator") == [*((span, None, 1) for span in spans), (None, "No.", 2)]
    assert (found["id"], len(said)) == ("p", notes)


def test_a_word_outside_the_text_is_a_bad_span():
    with pytest.raises(ValueError, match=r"sentence1_highlighted_1: word 9 is outside.*--bad-spans skip"):
        read([row("A b", "9", None)])


def test_the_real_file_gives_the_starred_words(shared):
    rows, notes = read_with_notes(shared / "formats/esnli_dev.csv")
    with (shared / "formats/esnli_dev.csv").open() as file:
        stored = list(csv.DictReader(file))
    assert (len(rows), notes) == (200, [])
    for found, cells in zip(rows, stored, strict=True):
        for annotator in (1, 2, 3):
            for part in (0, 1):
                own = [each[part] for each in quoted(found, "annotator") if each[2] == annotator and each[part]]
                assert " ".join(own).split() == re.findall(
                    r"\*(\S+)\*", cells[f"Sentence{part + 1}_marked_{annotator}"]
                )
