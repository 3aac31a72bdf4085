import json
import unicodedata
from functools import partial

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanex_dataset import build, export_brat, import_brat, read
from spanex_dataset.wiki import cache, pages, search
from tests.helpers import PAIR, python, write_rows

PAGES = {
    "": "",
    "Lake_Orta": "0\tLake Orta is a lake in Italy .\tItaly\tItaly\n1\t\n2\tIts island is San Giulio .",
    "Beyoncé": "0\tBeyoncé is a singer .\nand no number\n1\tShe grew up in Houston .\tHouston\tHouston",
    "Up_-LRB-film-RRB--COLON-_Two": "0\tUp -LRB- 2009 -RRB- -LSB- a -RSB- -LCB- b -RCB- -COLON- a film .\tx\ty",
    "Houston": "0\tHouston is a city in Texas .",
}


def claim(*groups, label="SUPPORTS", text="A claim."):
    evidence = [[[1, 2, *pointer] for pointer in group] for group in groups]
    return {"id": 7, "verifiable": "VERIFIABLE", "label": label, "claim": text, "evidence": evidence}


def nei(text):
    return claim([(None, None)], label="NOT ENOUGH INFO", text=text)


def write_wiki(folder, written=PAGES):
    rows = [{"id": name, "text": "", "lines": lines} for name, lines in written.items()]
    write_rows(folder / "wiki-001.jsonl", rows[:2])
    write_rows(folder / "wiki-002.jsonl", rows[2:])
    return folder


@pytest.fixture
def wiki(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cached_assets_path", partial(cache.cached_assets_path, assets_dir=tmp_path / "assets"))
    return write_wiki(tmp_path / "wiki-pages")


def resolved(rows, wiki, **options):
    done = export_brat(rows, wiki.with_name("pairs.jsonl"), wiki=wiki, **options)
    return [row["premise"] for row in read(wiki.with_name("pairs.jsonl"))], done


def indexes(wiki):
    return [path for path in wiki.parent.glob("assets/spanex/wiki/*/*") if path.is_dir()]


def test_pointers_become_sentences_without_an_index(wiki):
    rows = [
        claim([("Up_-LRB-film-RRB--COLON-_Two", 0)]),
        claim([("Lake_Orta", 0), ("Houston", 0)], [("Lake_Orta", 2), ("Lake_Orta", 2)], [("Lake_Orta", 0)]),
        claim([(unicodedata.normalize("NFD", "Beyoncé"), 1)]),
        {**claim(), "evidence": [["Lake_Orta", "0"]]},
        {**PAIR, "label": "neutral"},
    ]
    assert resolved(rows, wiki)[0] == [
        "[source: Up (film): Two] Up ( 2009 ) ( a ) { b } : a film .",
        "[source: Lake Orta] Its island is San Giulio .",
        "[source: Beyoncé] She grew up in Houston .",
        "[source: Lake Orta] Lake Orta is a lake in Italy .",
        PAIR["premise"],
    ]
    assert indexes(wiki) == []


def test_claims_without_one_sentence_are_counted_and_listed(wiki, spanex):
    pointers = [[("Lake_Orta", 0), ("Houston", 0)], [("Nowhere", 0)], [("Lake_Orta", 1)], [("Houston", 9)], []]
    rows = [*map(claim, pointers), nei("Zzz?"), claim([("Houston", 0)], label=None), claim([("Houston", 0)])]
    source = write_rows(wiki.with_name("train.jsonl"), rows)
    said = spanex("brat", "export", source, "--wiki", wiki, "--out", wiki.with_name("project")).out.splitlines()
    assert said[:6] == [
        f"Left out: {source}, line 2: there is no page 'Nowhere'.",
        f"Left out: {source}, line 3: sentence 1 of 'Lake_Orta' is empty.",
        f"Left out: {source}, line 4: sentence 9 of 'Houston' is missing.",
        f"Left out: {source}, line 5: it is not NEI, but points to no sentence.",
        f"Left out: {source}, line 6: no page shares a word with 'Zzz?'.",
        "Evidence: 1 from pointers, 0 retrieved with BM25.",
    ]
    left_out = resolved(rows, wiki)[1]["left_out"]
    assert (left_out["claims with several evidence sentences"], list(left_out.values())) == (1, [1] * 7)


def test_an_nei_claim_gets_the_closest_sentence_and_says_so(wiki):
    rows = [nei("Beyonce grows up slowly."), {"claim": "Lakes have islands.", "label": "NEI"}, claim([("Houston", 0)])]
    assert resolved(rows, wiki)[0][:2] == [
        "[source: Beyoncé] She grew up in Houston .",
        "[source: Lake Orta] Its island is San Giulio .",
    ]
    assert [row["evidence_source"] for row in read(wiki.with_name("pairs.jsonl"))] == ["retrieved"] * 2 + ["given"]


@pytest.fixture(scope="module")
def small_search(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    search.write_index(folder, [pages.Page(*page) for page in PAGES.items()])
    return search.Search(folder)


@given(st.lists(st.sampled_from(['"', "(", "]", "*", "^2", "~", ":", "-", "+", "\\", "NOT ", "AND ", "page:", "\0"])))
def test_a_claim_is_never_query_syntax(small_search, pieces):
    assert small_search.closest(" ".join([*pieces, "-Texas", *pieces])) == small_search.closest("texas") != []


def test_a_tie_goes_to_the_earlier_page_and_only_the_best_pages_are_searched(tmp_path):
    twins = [pages.Page(f"P{number}", "0\tother words\n1\tsame words") for number in range(20)]
    search.write_index(tmp_path, twins)
    assert search.Search(tmp_path).closest("same", 15) == [f"[source: P{number}] same words" for number in range(10)]


def test_the_index_is_kept_until_a_file_changes(wiki, monkeypatch):
    resolved([nei("Texas")], wiki)
    with monkeypatch.context() as patch:
        patch.delattr(search, "write_index")
        assert resolved([nei("Texas")], wiki)[0] == ["[source: Houston] Houston is a city in Texas ."]
    write_wiki(wiki, {**PAGES, "Houston": "0\tHouston is a town in Texas ."})
    assert resolved([nei("Texas")], wiki)[0] == ["[source: Houston] Houston is a town in Texas ."]
    assert len(indexes(wiki)) == 1


def test_a_killed_build_is_not_taken_for_an_index(wiki):
    code = f"""
import os, spanex_dataset
from spanex_dataset.wiki import search
whole = search.write_index
search.write_index = lambda folder, pages: (whole(folder, list(pages)[:2]), os._exit(9))
spanex_dataset.export_brat({[nei("Texas")]}, {str(wiki.with_name("project"))!r}, wiki={str(wiki)!r})
"""
    assert python("-c", code, env={"HF_ASSETS_CACHE": str(wiki.with_name("assets"))}).status == 9
    assert [path.name for path in indexes(wiki)] == ["partial"]
    assert resolved([nei("Texas")], wiki)[0] == ["[source: Houston] Houston is a city in Texas ."]


def test_a_damaged_index_is_named(wiki):
    resolved([nei("Texas")], wiki)
    (indexes(wiki)[0] / "sentences/meta.json").unlink()
    with pytest.raises(ValueError, match=r"is damaged .* Delete it"):
        resolved([nei("Texas")], wiki)


def test_with_a_limit_later_rows_are_neither_parsed_nor_searched(wiki):
    rows = [claim([("Nowhere", 0)]), claim([("Houston", 0)]), nei("Texas"), {"premise": 3}]
    assert (len(resolved(rows, wiki, limit=1)[0]), indexes(wiki)) == (1, [])


def test_files_as_people_save_them(wiki):
    rows = [claim([("Beyoncé", 1)]), nei("Texas")]
    clean = resolved(rows, wiki)[0]
    write_wiki(wiki, {unicodedata.normalize("NFD", name): lines.replace("\n", "\r\n") for name, lines in PAGES.items()})
    for file in wiki.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    (wiki / "._wiki-001.jsonl").write_bytes(b"\0\5")
    table = pd.DataFrame([{**row, "evidence": json.dumps(row["evidence"])} for row in rows])
    table.to_csv(wiki.with_name("claims.csv"), sep=";", index=False)
    assert resolved(wiki.with_name("claims.csv"), wiki)[0] == clean


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"id": "A", "li', "cannot be read as JSON"),
        (b'{"id": "\xe9", "lines": ""}', "cannot be read as JSON .*utf-8"),
        (b"[" * 90, "cannot be read as JSON"),
        (b'{"id": "A", "text": "x"}', "lacks an id or lines"),
        (b'{"id": "A", "lines": "\\ud800"}', "half a character"),
        (b"x" * 1001, "more than 1,000 bytes"),
    ],
    ids=range(6),
)
def test_a_faulty_page_is_named_and_leaves_nothing(wiki, monkeypatch, line, message):
    monkeypatch.setattr(pages, "MAX_PAGE_BYTES", 1000)
    (wiki / "wiki-003.jsonl").write_bytes(b"\n" + line)
    for row in (nei("Texas"), claim([("Houston", 0)])):
        with pytest.raises(ValueError, match=f"wiki-003.jsonl, line 2: .*{message}"):
            resolved([row], wiki)
    assert indexes(wiki) == []


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([], "The data holds no rows"), ([{**PAIR, "label": None}], "Left out: 1 × pairs without a gold label")],
)
def test_an_export_of_nothing_names_the_cause(tmp_path, rows, cause):
    with pytest.raises(ValueError, match=f"no pair to export. {cause}"):
        export_brat(write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "project")


def test_a_wrong_folder_gets_advice(wiki):
    with pytest.raises(ValueError, match=r"has no \.jsonl file, only \['wiki-pages'\]"):
        export_brat([nei("Texas")], wiki.with_name("project"), wiki=wiki.parent)


def test_plain_pairs_keep_their_files_splits_and_replace_only_their_own_kind(wiki):
    for name in ("train", "shared_task_dev"):
        write_rows(wiki.with_name("fever") / f"{name}.jsonl", [claim([("Houston", 0)])])
    resolved(wiki.with_name("fever"), wiki)
    pairs = wiki.with_name("pairs.jsonl")
    assert [(row["split"], row["original_id"]) for row in read(pairs)] == [("validation", "7"), ("train", "7")]
    with pytest.raises(ValueError, match="is also the input"):
        resolved(pairs, wiki)
    write_rows(pairs, [PAIR])
    with pytest.raises(FileExistsError):
        resolved(wiki.with_name("fever"), wiki)


def annotate(project, name, kind, spans):
    for standoff in project.glob(f"*/{name}.ann"):
        text = standoff.with_suffix(".txt").read_text()
        with standoff.open("a") as file:
            for number, span in enumerate(spans):
                print(f"T9{number}\tHigh {text.index(span)} {text.index(span) + len(span)}\t{span}", file=file)
            print(f"R1\t{kind} Arg1:T90 Arg2:T91", file=file)


def test_a_folders_splits_reach_the_build(wiki, tmp_path):
    for name in ("train", "shared_task_dev"):
        write_rows(tmp_path / "fever" / f"{name}.jsonl", [claim([("Houston", 0)], text=name.replace("_", " "))])
    export_brat(tmp_path / "fever", tmp_path / "project", wiki=wiki)
    annotate(tmp_path / "project", "00001", "Antonym", ("city", "shared"))
    import_brat([tmp_path / "project"], tmp_path / "annotated.jsonl")
    build(tmp_path / "annotated.jsonl", out=tmp_path / "built")
    found = {row["hypothesis"]: (row["split"], row["split_source"]) for row in read(tmp_path / "built", split="all")}
    assert found == {"train": ("train", "given"), "shared task dev": ("test", "given")}


def test_pointers_may_have_another_name_and_a_malformed_one_is_named(wiki):
    row = {"claim": "A claim.", "label": "SUPPORTS", "found": [[[1, 2, "Houston", 0]]]}
    assert resolved([row], wiki, columns="premise=found")[0] == ["[source: Houston] Houston is a city in Texas ."]
    with pytest.raises(ValueError, match="If it is all pointers"):
        resolved([claim([("Houston", 0)], [("1984", None)])], wiki)


def test_original_rows_go_all_the_way_to_load_dataset(wiki, spanex, tmp_path):
    import datasets

    rows = [claim([("Lake_Orta", 0)], label="REFUTES", text="Lake Orta is in Spain."), nei("Houston is a big town.")]
    trees = {"evidence_parse": "(S (NP (N Lake) (N Orta)) (V is) (D a) (N lake) (P in) (NP (N Italy)) (. .))"}
    source = write_rows(tmp_path / "claims.jsonl", [rows[0] | trees, rows[1]])
    project, annotated = tmp_path / "project", tmp_path / "annotated.jsonl"
    assert "1 tree shown" in spanex("brat", "export", source, "--wiki", wiki, "--out", project).out
    annotate(project, "00001", "Antonym", ("Italy", "Spain"))
    annotate(project, "00002", "Synonym", ("city", "town"))
    assert spanex("brat", "import", project, "--out", annotated).status == 0
    assert spanex("check", annotated).status == 0
    assert spanex("build", "--source", annotated, "--out", tmp_path / "built").status == 0

    data = datasets.load_dataset(str(tmp_path / "built"), "fever", cache_dir=tmp_path / "cache")["test"]
    assert [(row["label"], row["evidence_source"]) for row in data] == [(2, "given"), (1, "retrieved")]
    assert data[0]["interactions"][0]["premise"] == {"start": 43, "end": 48, "text": "Italy"}
    assert read(tmp_path / "built")[1]["evidence_source"] == "retrieved"
