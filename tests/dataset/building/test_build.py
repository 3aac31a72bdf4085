import json

import datasets
import pyarrow.parquet as pq
import pytest

import spanex_metric
from spanex_dataset import build, read, to_published
from spanex_dataset.schema import LABELS, TYPES
from tests.helpers import ROOT, files_in, published_row, python, relation, write_rows
from tests.loopback_hub import Repo


def load(folder, *arguments, **options):
    return datasets.load_dataset(str(folder), *arguments, cache_dir=str(folder.parent / "cache"), **options)


def built(tmp_path, rows, **options):
    return build(write_rows(tmp_path / "rows.jsonl", rows), out=tmp_path / "spanex", **options)


def test_epr_builds_into_test_scores_as_its_source_and_converts_back(
    shared, tmp_path, spanex, bert_folder, monkeypatch
):
    source = shared / "epr-snli.jsonl"
    monkeypatch.chdir(tmp_path)
    outcome = spanex("build", "--source", source, "--splits-from", shared / "snli")
    assert outcome.status == 0
    assert "no train split" in outcome.out
    data = datasets.load_dataset("spanex", cache_dir="cache")
    assert data.num_rows == {"test": 100}
    assert sum(map(len, data["test"]["interactions"])) == 1104
    assert set(data["test"]["split_source"]) == {"located"}
    expected = spanex_metric.score(bert_folder, source, protocol="authors").summary["groups"]
    for rows in ("spanex", data, data["test"]):
        assert spanex_metric.score(bert_folder, rows, protocol="authors").summary["groups"] == expected
    assert to_published("spanex") == [json.loads(line) for line in source.read_text().splitlines()]


def test_configs_class_labels_and_streaming(tmp_path):
    built(tmp_path, [published_row(0), {**published_row(1, "refutes"), "split": "train"}, published_row(2, "refutes")])
    folder = tmp_path / "spanex"
    assert load(folder).num_rows == {"train": 1, "test": 2}
    assert load(folder, "snli").num_rows == {"test": 1}
    fever = load(folder, "fever")["train"]
    assert fever.features["label"].names == list(LABELS)
    listed = fever.features["interactions"]  # datasets 3 has a plain list.
    assert (listed[0] if isinstance(listed, list) else listed.feature)["type"].names == list(TYPES)
    assert (fever[0]["label"], fever[0]["split_source"]) == (2, "given")
    assert next(iter(load(folder, "fever", streaming=True)["train"])) == fever[0]
    assert [row["id"] for row in read(folder)] == ["id0", "id2"]
    # datasets 3 fails on the features that later versions put there.
    assert all(not pq.read_schema(file).metadata for file in folder.glob("data/*"))


def test_an_instance_goes_to_train_only_when_found_there_alone(tmp_path, bert_folder):
    rows = [published_row(number) for number in range(5)] + [published_row(number, "refutes") for number in (5, 6, 7)]
    claims = [{"claim": rows[5]["hypothesis"]}, {"claim": rows[6]["hypothesis"], "original_id": 6}]
    write_rows(tmp_path / "snli/train.jsonl", rows[:2])
    write_rows(tmp_path / "snli/test.jsonl", rows[1:3])
    write_rows(tmp_path / "snli/dev.jsonl", rows[3:4])
    write_rows(tmp_path / "fever/train.jsonl", [*claims, {"claim": "Another claim", "original_id": 7}])
    write_rows(tmp_path / "fever/test.jsonl", [{**claims[1], "original_id": 60}])
    built(tmp_path, rows, splits_from=[tmp_path / "snli", tmp_path / "fever"])
    found = {row["id"]: f"{row['split']} {row['split_source']}" for row in read(tmp_path / "spanex", split="all")}
    assert [found[row["id"]] for row in rows] == [
        *("train located", "test unverified", "test located", "test located", "test unverified"),
        *("train located", "train located", "test unverified"),
    ]
    assert "Unverified: 3 instances" in (tmp_path / "spanex/README.md").read_text()
    assert spanex_metric.score(bert_folder, tmp_path / "spanex").summary["counts"]["unverified_instances"] == 3


def test_a_rebuild_with_equal_counts_loads_the_new_rows(tmp_path):
    for kind in ("Antonym", "Synonym"):
        built(tmp_path, [published_row(kind=kind)])
        assert load(tmp_path / "spanex")["test"][0]["interactions"][0]["type"] == TYPES.index(kind.lower())
    assert len(list((tmp_path / "spanex/data").iterdir())) == 1


def test_an_unknown_type_stops_the_build_until_it_is_mapped(tmp_path, spanex):
    source = write_rows(tmp_path / "rows.jsonl", [published_row(0), published_row(1, kind="Opposite")])
    command = ("build", "--source", source, "--out", tmp_path / "spanex")
    stopped = spanex(*command)
    assert stopped.status == 1
    assert all(text in stopped.err for text in ("'Antonym' (2)", "rows.jsonl, line 2", "--type-map Opposite=TYPE"))
    assert not (tmp_path / "spanex").exists()
    assert spanex(*command, "--type-map", "Opposite=antonym").status == 0
    assert {each["type"] for row in read(tmp_path / "spanex") for each in row["interactions"]} == {"antonym"}


def test_hypernyms_that_contradict_the_labels_stop_the_build_until_settled(tmp_path):
    kinds = {"entailment": "hypernym-p-2-h", "neutral": "hypernym-h-2-p"}
    rows = [published_row(number, label, kind) for number in range(5) for label, kind in kinds.items()]
    with pytest.raises(ValueError, match=r"20 of 20 hypernyms(?s:.*)swap.*--type-map hypernym-p-2-h=hypernym_p2_p1"):
        built(tmp_path, rows)
    for first, second in (("hypernym_p2_p1", "hypernym_p1_p2"), ("hypernym_p1_p2", "hypernym_p2_p1")):
        built(tmp_path, rows, type_map={"hypernym-p-2-h": first, "hypernym-h-2-p": second})
        assert read(tmp_path / "spanex")[0]["interactions"][0]["type"] == first


def test_the_known_oddities_do_not_stop_the_build(tmp_path, bert_folder):
    row = {"id": "x", "original_id": "1", "label": "nei", "premise": "Two   women run", "hypothesis": "Two men"}
    row["relations"] = [
        relation(row, "ome", "e", ["Synonym"], level="low"),
        relation(row, " ", "", ["Synonym-SYSTEM-x"], level="low"),
        relation(row, row["premise"], row["hypothesis"], ["Dangler-SYSTEM-HYPOTHESIS"]),
    ]
    built(tmp_path, [row, row], derive=False)
    assert to_published(tmp_path / "spanex") == [row, row]
    counts = spanex_metric.score(bert_folder, tmp_path / "spanex", protocol="authors").summary["counts"]
    assert (counts["explanations_without_words"], counts["explanations_of_every_word"]) == (2, 2)


def test_out_never_overwrites_a_folder_of_the_users(tmp_path):
    write_rows(tmp_path / "spanex/README.md", [{"mine": 1}])
    before = files_in(tmp_path / "spanex")
    with pytest.raises(FileExistsError, match="not a dataset that spanex built"):
        built(tmp_path, [published_row()])
    assert files_in(tmp_path / "spanex") == before


def test_a_rebuild_never_removes_its_own_source(tmp_path):
    build("sample", out=tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(ValueError, match="also the input"):
        build(next(tmp_path.glob("data/snli-*")), out=tmp_path)
    assert files_in(tmp_path) == before


def test_the_card_never_calls_other_data_spanex_and_keeps_names_as_text(tmp_path):
    build(write_rows(tmp_path / "<b>*x.jsonl", [published_row()]), out=tmp_path / "local")
    build("sample", out=tmp_path / "sample")
    local = (tmp_path / "local/README.md").read_text().split("\n---\n")[1]
    assert "not been verified to be SpanEx" in local
    assert "<b>" not in local
    assert "| snli | contradiction | 1 |" in local
    assert "# A model-labelled sample, not SpanEx" in (tmp_path / "sample/README.md").read_text()


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def serve_spanex(hub):
    extended, plain = published_row(0), published_row(0)
    extended["relations"].append(relation(extended, "Two", "Two", ["Synonym-SYSTEM"]))
    plain["relations"].append(relation(plain, "running", "walking", ["Antonym"]))
    fever = published_row(2, "refutes")
    files = {"snli_extended.jsonl": lines(extended), "snli.jsonl": lines(plain, published_row(1))}
    hub.repos["dataset", "copenlu/spanex"] = Repo(
        {**files, "fever_extended.jsonl": lines(fever), "fever.jsonl": lines(fever)}
    )
    return hub.repos["dataset", "copenlu/spanex"]


def serve_corpora(hub):
    pairs = [{key: published_row(number)[key] for key in ("premise", "hypothesis")} for number in range(3)]
    hub.repos["dataset", "stanfordnlp/snli"] = Repo({"train.jsonl": lines(pairs[1]), "test.jsonl": lines(pairs[0])})
    claims = {"train.jsonl": lines({"claim": "Another"}), "test.jsonl": lines({"claim": pairs[2]["hypothesis"]})}
    hub.repos["dataset", "copenlu/fever_gold_evidence"] = Repo(claims)


@pytest.mark.slow
def test_download_recovers_splits_caches_and_then_works_offline(hub, tmp_path):
    repo = serve_spanex(hub)
    serve_corpora(hub)
    done = hub.run(
        "assert spanex('build', '--revision', 'v1') == 0; import spanex_dataset; spanex_dataset.load()", tmp_path
    )
    assert done.status == 0, done.err
    assert "Kept 1 instance and 1 further judgement that only snli.jsonl holds" in done.err
    assert "not the 7,071" in done.out
    assert "Unverified" not in done.out
    assert repo.sha in (tmp_path / "spanex/README.md").read_text()
    rows = read(tmp_path / "spanex", split="all")
    assert {row["id"]: (row["split"], len(row["interactions"])) for row in rows} == {
        "id0": ("test", 4),
        "id1": ("train", 2),
        "id2": ("test", 2),
    }

    hub.requests.clear()
    offline = hub.run("import spanex_dataset as s; print(s.load('snli').num_rows, len(s.read('fever')))", tmp_path)
    assert offline.out.strip() == "{'train': 1, 'test': 1} 1"
    assert hub.requests == []


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["missing file", "broken transfer", "unreachable"])
def test_a_failed_download_names_the_ways_on_and_keeps_the_previous_build(hub, tmp_path, trouble):
    built(tmp_path, [published_row()])
    before, repo, env = files_in(tmp_path / "spanex"), serve_spanex(hub), hub.env()
    if trouble == "missing file":
        del repo.files["fever_extended.jsonl"]
    hub.faults = {"GET .*/fever": "cut"} if trouble == "broken transfer" else {}
    if trouble == "unreachable":
        hub.__exit__()
    done = python("-m", "spanex_cli", "build", env=env, cwd=tmp_path)
    assert done.status == 1
    assert "Cannot download copenlu/spanex" in done.err
    assert "--source" in done.err
    assert "--data sample" in done.err
    assert ("has no fever_extended.jsonl" in done.err) == (trouble == "missing file")
    assert "Traceback" not in done.err
    assert files_in(tmp_path / "spanex") == before


@pytest.mark.slow
def test_a_failed_split_lookup_is_not_left_in_the_cache(hub, tmp_path):
    serve_spanex(hub)
    code = "import spanex_dataset; print(spanex_dataset.load('snli').num_rows)"
    assert hub.run(code, tmp_path).out.strip() == "{'test': 2}"
    serve_corpora(hub)
    assert hub.run(code, tmp_path).out.strip() == "{'train': 1, 'test': 1}"


def test_a_type_map_works_on_the_sources_own_spelling_and_must_be_used(tmp_path):
    link = {"type": "Hypernym-P1-P2", "level": "low", "annotator": 0, "premise": "women", "hypothesis": "men"}
    rows = [{**published_row(number, "entailment"), "interactions": [link]} for number in range(20)]
    with pytest.raises(ValueError, match="--type-map Hypernym-P1-P2=hypernym_p2_p1"):
        built(tmp_path, rows)
    with pytest.raises(ValueError, match="the source spells its types"):
        built(tmp_path, rows, type_map={"hypernym_p1_p2": "hypernym_p2_p1"})
    built(tmp_path, rows, type_map={"Hypernym-P1-P2": "hypernym_p2_p1"})
    assert read(tmp_path / "spanex")[0]["interactions"][0]["type"] == "hypernym_p2_p1"


def test_task_never_relabels_another_tasks_rows(tmp_path):
    with pytest.raises(ValueError, match="this is a fever row"):
        built(tmp_path, [published_row(label="refutes")], task="snli")
    with pytest.raises(ValueError, match="another task's file"):
        build(write_rows(tmp_path / "snli.jsonl", [published_row()]), out=tmp_path / "spanex", task="fever")


def test_splits_are_not_looked_up_in_a_copy_without_its_training_split(tmp_path):
    write_rows(tmp_path / "snli/test.jsonl", [published_row()])
    with pytest.raises(ValueError, match="no data file with 'train'"):
        built(tmp_path, [published_row()], splits_from=tmp_path / "snli")


def test_a_rebuild_keeps_the_users_text_and_a_damaged_file_is_noticed(tmp_path):
    built(tmp_path, [published_row(0)])
    card = tmp_path / "spanex/README.md"
    card.write_text(card.read_text() + "Our licence.\n")
    built(tmp_path, [published_row(1)])
    assert card.read_text().endswith("Our licence.\n")
    next(tmp_path.glob("spanex/data/*")).write_bytes(b"")
    with pytest.raises(ValueError, match="missing or damaged"):
        read(tmp_path / "spanex")


def test_a_build_writes_nothing_beside_the_installed_package(tmp_path):
    build("sample", out=tmp_path / "built")
    assert not list(ROOT.glob("spanex_*.lock"))
