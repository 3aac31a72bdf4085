import json
import re

import pandas as pd
import pytest
import typer

from spanex_cli._app import app
from tests.helpers import NLI_MODEL, PAIR, python, write_rows


def test_the_authors_protocol_gives_the_authors_numbers(shared, tmp_path, spanex):
    options = ("--protocol", "authors", "--baselines", "none", "--no-synergy", "--out", tmp_path)
    outcome = spanex("evaluate", "--model", NLI_MODEL, "--data", shared / "epr-snli.jsonl", *options)
    assert outcome.status == 0
    assert outcome.out.splitlines()[-1] == f"Report: {tmp_path / 'report.html'}"
    keys = ["annotator", "type", "level", "label"]
    expected = pd.read_csv(shared / "epr-snli.expected.csv").set_index(keys).sort_index()
    assert len(expected) == 40
    for found in (pd.read_parquet(tmp_path / "scores.parquet"), pd.read_csv(tmp_path / "summary.csv")):
        means = found[found.explainer == "annotation"].groupby(keys)[list(expected.columns)].mean()
        pd.testing.assert_frame_equal(means, expected, atol=1e-4, rtol=0)


def test_untyped_one_sided_highlights_run(shared, tmp_path, spanex, bert_folder):
    outcome = spanex("evaluate", "--model", bert_folder, "--data", shared / "esnli-highlights.jsonl", "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (outcome.status, summary["instances"], summary["n"]) == (0, 1001, 2351)


def test_the_sample_is_called_model_labelled_wherever_it_shows(tmp_path, spanex, bert_folder):
    outcome = spanex("evaluate", "--model", bert_folder, "--data", "sample", "--limit", 2, "--out", tmp_path)
    files = [(tmp_path / name).read_text() for name in ("summary.json", "report.html")]
    assert all(
        "model-labelled sample, not SpanEx" in text for text in (outcome.out, spanex("stats", "sample").out, *files)
    )
    assert "Instances skipped past the limit: 34" in outcome.out


def test_help_imports_nothing_heavy():
    outcome = python("-X", "importtime", "-m", "spanex_cli", "--help")
    imported = {line.split("|")[-1].strip() for line in outcome.err.splitlines()}
    assert "evaluate" in outcome.out
    assert "typer" in imported
    assert not imported & {
        "torch",
        "transformers",
        "datasets",
        "spacy",
        "pandas",
        "numpy",
        "pyarrow",
        "huggingface_hub",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--data", "absent.jsonl"), "absent.jsonl does not exist"),
        (("--data", "bad.jsonl"), "bad.jsonl, line 1: malformed JSON"),
        (("--data", "bare.jsonl"), "No instance in bare.jsonl has an interaction"),
        (("--data", "sample", "--data", "sample"), "--explanations"),
        (("--data", "sample", "--model", "./no/such/model"), "Cannot load the model ./no/such/model"),
        (("--data", "sample", "--model", "paper:mnli"), "paper:snli, paper:fever"),
        (("--data", "sample", "--k", "1,x"), "k is '1,x'"),
        (("--data", "sample", "--labels", "a,b"), "has 3 classes, but 2 labels"),
        (("--data", "sample", "--labels", "other=a,b,c"), "Labels are given for 'other'"),
        (("--data", "sample", "--split", "train"), "has no split 'train'"),
    ],
)
def test_bad_input_ends_with_a_message_and_writes_nothing(
    tmp_path, monkeypatch, spanex, bert_folder, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.jsonl").write_text("{oops")
    write_rows(tmp_path / "bare.jsonl", [PAIR])
    outcome = spanex("evaluate", "--model", bert_folder, *arguments)
    assert (outcome.status, message in outcome.err) == (1, True), outcome.err
    assert not (tmp_path / "results").exists()


def test_an_unknown_hub_id_is_a_clear_error(hub, tmp_path):
    outcome = python(
        "-m", "spanex_cli", "evaluate", "--model", "no/model", "--data", "sample", env=hub.env(), cwd=tmp_path
    )
    assert (outcome.status, outcome.err.startswith("Error: Cannot load the model no/model")) == (1, True)


def test_users_text_stays_text_in_the_terminal(tmp_path, spanex, bert_folder):
    data = write_rows(tmp_path / "a.jsonl", [{**PAIR, "interactions": [{"premise": "women", "type": "[/red]\x1b[2J"}]}])
    outcome = spanex("evaluate", "--model", bert_folder, "--data", data, "--out", tmp_path / "out", "--verbose")
    assert "[/red]\\x1b[2J" in outcome.out


def test_a_terminal_without_unicode_gets_escapes(tmp_path):
    data = write_rows(tmp_path / "a.jsonl", [{**PAIR, "label": "neutral"}, {**PAIR, "label": None}])
    command = ("-m", "spanex_cli", "brat", "export", data, "--out", tmp_path / "project")
    outcome = python(*command, env={"PYTHONIOENCODING": "ascii"})
    assert (outcome.status, "1 \\xd7 pairs without a gold label" in outcome.out) == (0, True)


COMMANDS = ["evaluate", "explain", "report", "build", "check", "stats"]
COMMANDS += ["brat export", "brat import", "publish dataset", "publish metric"]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example_that_it_takes(spanex, monkeypatch, name):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 200)
    found = re.findall(f"Example: spanex {name} (.*)", spanex(*name.split(), "--help").out)
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    assert found and all(command.make_context(name, example.split()).params for example in found)
