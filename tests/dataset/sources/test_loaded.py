import io
import json

import datasets
import pytest

from spanex_dataset import read
from spanex_dataset.sources.loaded import hub_id
from tests.helpers import PAIR, read_with_notes
from tests.loopback_hub import Repo


def dataset(*labels):
    rows = datasets.Dataset.from_list([{**PAIR, "label": label} for label in labels])
    return rows.cast_column("label", datasets.ClassLabel(names=["contradiction", "entailment"]))


def test_a_saved_dataset_is_read_with_its_class_names_and_splits(tmp_path):
    dataset(0).save_to_disk(tmp_path / "one")
    datasets.DatasetDict(train=dataset(0, 0), test=dataset(1)).save_to_disk(tmp_path / "two")
    assert read_with_notes(tmp_path / "one") == (read([{**PAIR, "label": "contradiction"}]), [])
    (row,), (note,) = read_with_notes(tmp_path / "two")
    assert (row["label"], row["split"]) == ("entailment", "test") and "other 2 instances" in note
    next((tmp_path / "one").glob("*.arrow")).write_bytes(b"broken")
    with pytest.raises(ValueError, match="one is a damaged dataset"):
        read(tmp_path / "one")


def test_what_looks_like_a_path_is_not_looked_for_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    assert [hub_id(name) for name in ("data/mine", "dta/mine.jsonl", "./a/b", "a/b/c", "mine", tmp_path)] == [None] * 6
    assert hub_id("org/name::dev") == ("org/name", None, "dev")


def test_a_hub_dataset_is_read_by_its_id_config_and_split(hub, tmp_path):
    files, card = {}, "---\nconfigs:\n"
    for config in ("a", "b"):
        card += f"- config_name: {config}\n  data_files:\n"
        for split, labels in (("train", (0, 0)), ("test", (int(config == "b"),))):
            content = io.BytesIO()
            dataset(*labels).to_parquet(content)
            files[f"{config}/{split}.parquet"] = content.getvalue()
            card += f"  - split: {split}\n    path: {config}/{split}.parquet\n"
    hub.repos["dataset", "org/nli"] = Repo({**files, "README.md": f"{card}---\n".encode()})
    code = """
import json, spanex_dataset
asked = [("org/nli:a", None), ("org/nli:b", None), ("org/nli:b", "train"), ("org/nli:b:train", None)]
print(json.dumps([[row["label"][0] for row in spanex_dataset.read(name, split=split)] for name, split in asked]))
for name in ("org/nli", "org/nli:c", "org/none"):
    assert spanex("stats", name) == 1
"""
    done = hub.run(code, tmp_path)
    assert json.loads(done.out) == [["c"], ["e"], ["c", "c"], ["c", "c"]], done.err
    no_config, wrong_config, missing = (line for line in done.err.splitlines() if line.startswith("Error"))
    assert all("['a', 'b']" in line and "org/nli:CONFIG" in line for line in (no_config, wrong_config))
    assert "no file or folder here" in missing and "404" in missing
