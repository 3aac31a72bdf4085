import json

import pytest

import spanex_dataset
import spanex_metric
from tests.helpers import ROOT, files_in, published_row, python, tiny_bert, word_tokenizer, write_rows
from tests.loopback_hub import ANONYMOUS, READ_TOKEN, WRITE_TOKEN, Repo

ADDRESS = "git+https://example.org/team/spanex"
PUBLISH = f"""
sys.path.insert(0, {str(ROOT / "scripts")!r})
from spanex_common.exits import clear_errors
import upload
def model(*options):
    try:
        with clear_errors():
            upload.main(["model", "org/model", *options])
    except SystemExit as stop:
        return stop.code
    return 0
def publish(*options):
    dataset = spanex("publish", "dataset", "org/spanex", *options)
    metric = spanex("publish", "metric", "org/spanex_metric", "--install-from", {ADDRESS!r}, *options)
    return [dataset, metric, model(*options)]
"""


@pytest.fixture
def work(tmp_path):
    folder = tmp_path / "work"
    spanex_dataset.build("sample", out=folder / "spanex")
    tiny_bert().save_pretrained(folder / "model")
    word_tokenizer().save_pretrained(folder / "model")
    for name in ("README.md", "optimizer.pt", "notes.txt"):
        (folder / "model" / name).write_text("text")
    return folder


@pytest.mark.slow
def test_what_is_published_loads_from_an_empty_cache(hub, work, tmp_path):
    done = hub.run(PUBLISH + "assert publish('--private') == publish('--private') == [0, 0, 0]", work)
    assert done.status == 0, done.err
    assert WRITE_TOKEN not in done.out + done.err
    assert [(repo.commits, repo.private) for repo in hub.repos.values()] == [(1, True)] * 3
    assert set(hub.repos["model", "org/model"].files) - {"special_tokens_map.json"} == {
        "README.md",
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    }

    loading = """
import json, evaluate, transformers
data = datasets.load_dataset("org/spanex", "fever", split="test")
metric = evaluate.load("org/spanex_metric")
scores = metric.compute(predictions=data["interactions"], references=data, model="org/model")
model = transformers.AutoModelForSequenceClassification.from_pretrained("org/model")
print(json.dumps([data.features["label"].names, scores["aopc_comp"], model.classifier.weight.tolist()]))
"""
    loaded = hub.run(loading, tmp_path, cache="empty")
    assert loaded.status == 0, loaded.err
    names, comprehensiveness, weights = json.loads(loaded.out)
    fever = [row for row in spanex_dataset.read("sample") if row["task"] == "fever"]
    assert names == ["entailment", "neutral", "contradiction"]
    assert comprehensiveness == pytest.approx(spanex_metric.score(work / "model", fever).summary["aopc_comp"])
    assert weights == tiny_bert().classifier.weight.tolist()

    without_us = "sys.modules['spanex_metric'] = None; import evaluate; evaluate.load('org/spanex_metric')"
    assert f"Install it with: pip install {ADDRESS}" in hub.run(without_us, tmp_path, cache="empty").err


@pytest.mark.slow
def test_publishing_a_rebuild_removes_the_old_data_files_and_no_others(hub, work):
    repo = hub.repos["dataset", "org/spanex"] = Repo(
        {"data/snli-test-0123456789abcdef.parquet": b"old", "data/mine.parquet": b"x"}
    )
    spanex_dataset.build(write_rows(work / "a.jsonl", [published_row()]), out=work / "spanex")
    assert python("-m", "spanex_cli", "publish", "dataset", "org/spanex", env=hub.env(), cwd=work).status == 0
    assert b'load_dataset("org/spanex")\n' in repo.files["README.md"]
    built = {name: content for name, content in files_in(work / "spanex").items() if not name.startswith("earlier-")}
    assert repo.files | {"README.md": 0} == built | {"data/mine.parquet": b"x", "README.md": 0}
    public = python("-m", "spanex_cli", "publish", "dataset", "org/spanex", "--private", env=hub.env(), cwd=work)
    assert "exists and is public" in public.err


@pytest.mark.parametrize(
    ("token", "faults", "message"),
    [
        (None, {}, "without a Hub login"),
        ("hf_expiredSecret0123456789", {}, "HTTP 401"),
        (READ_TOKEN, {}, "HTTP 403"),
        (WRITE_TOKEN, {"PUT /blobs": 503, "POST /api/spaces/.*/commit": 500}, "HTTP 50"),
    ],
)
def test_a_failed_upload_is_explained_commits_nothing_and_leaves_local_files_whole(hub, work, token, faults, message):
    hub.faults, before = faults, files_in(work)
    done = hub.run(PUBLISH + "print(publish())", work, token=token)
    assert done.out.strip() == "[1, 1, 1]", done.err
    assert sum(message in line for line in done.err.splitlines() if line.startswith("Error: ")) == 3
    assert "Secret" not in done.err
    assert done.err.count("The Hub says: 'No access with [token]'") == (3 if "HTTP 40" in message else 0)
    assert all(repo.commits == 0 for repo in hub.repos.values())
    assert files_in(work) == before


def test_a_dry_run_lists_the_files_and_asks_the_hub_nothing(hub, work):
    done = hub.run(PUBLISH + "assert publish('--dry-run') == [0, 0, 0]", work, token=None)
    assert all(name in done.out for name in ("data/fever-test-", "spanex_metric.py", "model.safetensors")), done.err
    assert hub.requests == []


def test_an_install_address_with_a_login_is_never_published(spanex):
    outcome = spanex(
        "publish", "metric", "org/spanex_metric", "--dry-run", "--install-from", "git+https://me:secret@example.org/x"
    )
    assert (outcome.status, "secret" in outcome.err) == (1, False)


@pytest.mark.slow
def test_a_repository_that_is_missing_or_private_gets_both_causes_and_the_hubs_words(hub, tmp_path):
    hub.repos["dataset", "org/private"] = Repo(private=True)
    code = """
spanex("stats", "org/missing"), spanex("stats", "org/private"), spanex("build")
spanex("evaluate", "--model", "org/missing", "--data", "sample")
"""
    errors = [line for line in hub.run(code, tmp_path, token=None).err.splitlines() if line.startswith("Error: ")]
    assert len(errors) == 4
    for line in errors:
        assert "HTTP 401. Either there is no such repository" in line and "or it is private" in line
        assert f"The Hub says: '{ANONYMOUS}'" in line
