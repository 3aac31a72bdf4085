"""One rule for every writer: whatever happens, the old output or the new one is there whole, and nothing is lost."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from spanex_common.writing import finish_interrupted
from spanex_dataset import build, export_brat, import_brat, read
from spanex_dataset.annotating import stats
from spanex_dataset.annotation.stats_files import write_stats
from spanex_metric import evaluate, explain, load_results
from tests.helpers import PAIR, files_in, needs_words, never_asked, write_rows
from training.model_folder import read_record, write_record

SAMPLE = read("sample")


def rows(version):
    return SAMPLE[version : version + 2]


def imported(version, out):
    project = out.parent.parent / f"project-{version}"
    if not project.exists():
        export_brat(rows(version), project)
    import_brat(project, out)


def trained(version, out):
    weights = out.parent.parent / f"weights-{version}"
    weights.write_text(str(version))
    write_record(out, {"settings": version}, {"model.safetensors": weights})


def built(version, out):
    build(write_rows(out.parent.parent / f"{version}/snli.jsonl", rows(version)), out=out)


def opened_tables(out):
    finish_interrupted(out)
    return {path.name: path.read_bytes() for path in out.glob("table-*")}


# The name of each one's output, how it is written in a version, and how it is read.
WRITERS = {
    "results": (
        "out",
        lambda version, out: evaluate(needs_words("a"), rows(version), out=out, report=False, draws=1 + version),
        lambda out: load_results(out).summary,
    ),
    "explain": ("out.jsonl", lambda version, out: explain(needs_words("a"), rows(version), out=out, budget=16), read),
    "brat import": ("out.jsonl", imported, read),
    "build": ("out", built, read),
    "stats": ("out", lambda version, out: write_stats(stats(rows(version)), out, ()), opened_tables),
    "model": (
        "out",
        trained,
        lambda out: (read_record(out / "training.json"), (out / "model.safetensors").read_text()),
    ),
}


def states_while(write, folder, monkeypatch):
    """What a kill would leave of the folder, before each step that changes the disk."""
    states, is_copying = [], False

    def watched(step):
        def copy_first(*arguments, **options):
            nonlocal is_copying
            if not is_copying:
                is_copying = True
                states.append(Path(shutil.copytree(folder, folder.with_name(f"killed-{len(states)}"))))
                is_copying = False
            return step(*arguments, **options)

        return copy_first

    with monkeypatch.context() as patched:
        for name in ("fsync", "replace", "rename", "unlink", "rmdir"):
            patched.setattr(os, name, watched(getattr(os, name)))
        write()
    return states


@pytest.fixture(autouse=True)
def plain_card(monkeypatch):
    monkeypatch.setattr("training.model_folder.checkpoint_card", lambda record, _: f"Run {record['settings']}")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_kill_at_any_step_leaves_one_whole_output_and_the_next_run_clears_up(tmp_path, monkeypatch, writer):
    (name, write, opened), folder = WRITERS[writer], tmp_path / "work"
    folder.mkdir()
    write(0, folder / name)
    old = opened(folder / name)
    states = states_while(lambda: write(1, folder / name), folder, monkeypatch)
    new = opened(folder / name)
    found = [opened(state / name) for state in states]
    assert old != new and old in found and new in found and all(each in (old, new) for each in found)

    for state in states[:: 1 + len(states) // 8]:
        write(1, state / name)
        assert opened(state / name) == new and not list(state.rglob(".*"))
        kept = [path / name if name != "out" else path for path in state.rglob("earlier-*")]
        assert [opened(path) for path in kept] == ([] if writer == "model" else [old])


def test_a_new_project_appears_whole_or_not_at_all(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    states = states_while(lambda: export_brat(rows(0), tmp_path / "work/out"), tmp_path / "work", monkeypatch)
    for state in states:
        if not (state / "out").exists():
            export_brat(rows(0), state / "out")
            assert not list(state.glob(".*"))
        assert files_in(state / "out") == files_in(tmp_path / "work/out")


def test_another_methods_explanations_are_kept_and_the_same_ones_are_not(tmp_path, caplog):
    first = explain(needs_words("women"), [PAIR], method="search", out=tmp_path / "a.jsonl")
    for _ in range(2):
        explain(needs_words("women"), [PAIR], out=tmp_path / "a.jsonl")
    assert set(files_in(tmp_path)) == {"a.jsonl", "earlier-1/a.jsonl"} and "earlier-1" in caplog.text
    assert read(tmp_path / "earlier-1/a.jsonl") == read(first)


def test_of_runs_at_once_none_is_lost(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: explain(needs_words(), [PAIR], name=name, out=tmp_path / "a.jsonl"), "abcd"))
    assert sorted(read(path)[0]["explainers"][0] for path in tmp_path.rglob("a.jsonl")) == list("abcd")


def test_a_link_is_followed_a_mode_is_kept_and_a_read_only_file_is_refused(tmp_path):
    target, link = tmp_path / "store/a.jsonl", tmp_path / "link.jsonl"
    explain(needs_words(), [PAIR], out=target)
    target.chmod(0o640)
    link.symlink_to(target)
    explain(needs_words(), [PAIR], name="new", out=link)
    assert (link.is_symlink(), read(target)[0]["explainers"], stat.S_IMODE(target.stat().st_mode)) == (
        True,
        ["new"],
        0o640,
    )
    target.chmod(0o440)
    with pytest.raises(PermissionError, match="is read-only"):
        explain(never_asked, [PAIR], out=link)


def test_a_build_keeps_a_card_that_was_edited_above_its_marker(tmp_path):
    card = tmp_path / "work/out/README.md"
    built(0, card.parent)
    card.write_text(card.read_text().replace("## Splits", "## Our splits"))
    built(0, card.parent)
    assert "## Our splits" in (card.parent / "earlier-1/README.md").read_text()


def test_a_file_that_was_edited_after_a_kill_is_kept(tmp_path, monkeypatch):
    folder = tmp_path / "work"
    built(0, folder / "out")
    states = states_while(lambda: built(1, folder / "out"), folder, monkeypatch)
    out = next(state / "out" for state in states if (state / "out/.spanex-ready").exists())
    (out / "README.md").write_text("My words")
    finish_interrupted(out)
    assert "My words" in [path.read_text() for path in out.glob("earlier-*/README.md")]
    assert read(out) == read(folder / "out")


def test_a_summary_with_a_field_of_the_users_is_kept(tmp_path):
    def run():
        evaluate(needs_words("a"), rows(0), out=tmp_path, report=False)

    run()
    (tmp_path / "summary.json").write_text('{"mine": 1,' + (tmp_path / "summary.json").read_text()[1:])
    run()
    assert '"mine"' in (tmp_path / "earlier-1/summary.json").read_text()
