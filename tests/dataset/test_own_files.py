"""`explain` and `brat import` each replace only their own earlier output."""

import json
import shutil

import pytest

from spanex_dataset import export_brat, import_brat, read
from spanex_metric import explain
from tests.helpers import PAIR, ROOT, needs_words, never_asked, write_rows

SAMPLE = read("sample")


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def edited(rows, keep_others=True, **fields):
    """The last row gets a copy of its first interaction, with these fields."""
    *others, last = rows
    added = {**last["interactions"][0], **fields}
    return [*others, {**last, "interactions": [*(last["interactions"] if keep_others else ()), added]}]


@pytest.fixture
def files(tmp_path):
    """Every kind of file of rows, by name."""
    export_brat(SAMPLE[:2], tmp_path / "project")
    import_brat(tmp_path / "project", tmp_path / "import")
    imported, explained = rows_in(tmp_path / "import"), explain(needs_words("dog"), SAMPLE[:2], budget=16)
    annotated = {**explained[1], "interactions": [*explained[1]["interactions"], *SAMPLE[1]["interactions"]]}
    kinds = {
        "explanations": explained,
        "empty": [],
        "unmarked import": read(imported),
        "read": SAMPLE[2:4],
        "bare pairs": read([PAIR]),
        "user's": [PAIR],
        "explanations with annotations": [explained[0], annotated],
        "explanations with notes": [explained[0], {**explained[1], "note": "odd"}],
        "explanations with a verdict": edited(explained, verdict="wrong"),
        "explanations with types": edited(explained, type="antonym", annotator=0),
        "explanations of two methods": edited(explained, explainer="mine"),
        "import with a comment": edited(imported, comment="check"),
        "import with a link by hand": edited(imported, annotator=7),
        "read without system interactions": read(edited(imported, keep_others=False)),
        "import with more rows": [*imported, SAMPLE[5]],
        "import with own types": [{**imported[0], "interactions": [{"premise": [0, 1], "type": "mine"}]}],
    }
    for name, rows in kinds.items():
        write_rows(tmp_path / name, rows)
    (tmp_path / "broken").write_text((tmp_path / "explanations").read_text() + "{oops")
    shutil.copy(ROOT / "tests/stored/format-1/explanations.jsonl", tmp_path / "stored explanations")
    return {name: tmp_path / name for name in (*kinds, "import", "broken", "stored explanations")}


def test_explain_replaces_only_explanations(files):
    for name, path in files.items():
        before = path.read_bytes()
        if name in ("explanations", "stored explanations", "empty"):
            rows = explain(needs_words(), [PAIR], out=path, budget=16)
            assert rows_in(path) == rows
        else:
            with pytest.raises(FileExistsError, match="not an output of spanex explain"):
                explain(never_asked, [PAIR], out=path)
            assert path.read_bytes() == before


def test_import_replaces_only_imports(files, tmp_path):
    expected = files["import"].read_bytes()
    for name, path in files.items():
        before = path.read_bytes()
        if name in ("import", "unmarked import", "empty"):
            import_brat(tmp_path / "project", path)
            assert path.read_bytes() == expected
        else:
            with pytest.raises(FileExistsError, match="not an output of spanex brat import"):
                import_brat(tmp_path / "project", path)
            assert path.read_bytes() == before

    export_brat(SAMPLE[7:8], tmp_path / "another")
    assert import_brat(tmp_path / "another", files["import"])["instances"] == len(read(files["import"])) == 1


@pytest.mark.parametrize("data", ["folder/pairs.jsonl", "folder", "folder/../folder/pairs.jsonl", "link.jsonl"])
def test_explain_never_replaces_its_input(tmp_path, data):
    out = tmp_path / "folder/pairs.jsonl"
    explain(needs_words(), [PAIR], out=out, budget=16)
    (tmp_path / "link.jsonl").symlink_to(out)
    with pytest.raises(ValueError, match="also the input"):
        explain(never_asked, tmp_path / data, out=out)


def test_an_unmarked_file_is_not_replaced_by_fewer_annotators(tmp_path):
    export_brat(SAMPLE[:1], tmp_path / "project", annotators=2)
    import_brat(tmp_path / "project", tmp_path / "all.jsonl")
    gold = write_rows(tmp_path / "gold.jsonl", read(tmp_path / "all.jsonl"))
    with pytest.raises(FileExistsError):
        import_brat(tmp_path / "project/annotator_0", gold)


def test_a_file_that_appears_while_explain_runs_is_not_replaced(tmp_path):
    def model(pairs):
        write_rows(tmp_path / "out.jsonl", SAMPLE)
        return [0.7] * len(pairs)

    with pytest.raises(FileExistsError):
        explain(model, [PAIR], out=tmp_path / "out.jsonl")
    assert rows_in(tmp_path / "out.jsonl") == SAMPLE
