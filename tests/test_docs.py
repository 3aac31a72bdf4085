"""Every `python` block in the docs runs, and prints what its comment lines say."""

import doctest
import re
import shutil
import subprocess

import pytest

from spanex_dataset import segmentation
from tests.helpers import ROOT, python

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "spanex_metric/README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.relative_to(ROOT)}-{number}", marks=() if page.parent == ROOT else pytest.mark.slow)
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_prints_what_it_says(code, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    printed = re.sub(r"(?m)^\{.*'epoch': .*\n", "", capsys.readouterr().out)  # Without a Trainer's own log.
    assert printed.splitlines() == re.findall(r"^# (.*)", code, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall("#+ (.*)", target.read_text())
            assert anchor in [re.sub("[,':]", "", title.lower()).replace(" ", "-") for title in titles]


def test_docstring_examples():
    assert doctest.testmod(segmentation) == (0, 2)


def follow_the_recipes(root):
    """Each file's added lines go around its one line of context, or make a new file."""
    for package in ("spanex_metric", "spanex_cli"):
        shutil.copytree(ROOT / package, root / package)
    diffs = "".join(re.findall(r"```diff\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL))
    for name, lines in re.findall(r"^--- (.*)\n((?:[ +].*\n)+)", diffs, re.MULTILINE):
        changed, context = re.sub(r"(?m)^.", "", lines), re.search(r"(?m)^ (.*\n)", lines)
        file = root / name
        file.write_text(file.read_text().replace(f"\n{context[1]}", f"\n{changed}") if context else changed)


@pytest.mark.slow
def test_a_score_a_model_and_an_explainer_can_be_added_as_contributing_says(tmp_path, bert_folder):
    follow_the_recipes(tmp_path)
    code = """
import types, spanex_cli, spanex_metric
from tests.helpers import ROOT, antonym_rows, needs_words
model, rows = types.SimpleNamespace(predict_pairs=needs_words("hot", "cold")), antonym_rows(2)
found = spanex_metric.explain(model, rows, method="best_words")
result = spanex_metric.evaluate(model, found)
spanex_metric.evaluate(model, rows, out="results")
earlier = spanex_metric.load_results(ROOT / "tests/stored/format-1/results")
print(result.summary["halved"], result.summary["halved_per_word"], earlier.summary["halved"])
spanex_cli.main()
"""
    command = ("explain", "--method", "best_words", "--model", bert_folder, "--data", "sample", "--out", "pairs.jsonl")
    done = python("-c", code, *command, cwd=tmp_path, env={"PYTHONPATH": str(ROOT)})
    assert done.out.splitlines() == ["1.0 0.5 None", "Wrote 36 pairs for 36 instances to pairs.jsonl"], done.err
    assert "Confidence halved ↑" in (tmp_path / "results/report.html").read_text()


@pytest.mark.slow
def test_a_setting_can_be_added_as_contributing_says(tmp_path, bert_folder):
    follow_the_recipes(tmp_path)
    code = """
import pytest, spanex_cli, spanex_metric, sys
from tests.helpers import ROOT
spanex_metric.evaluate(sys.argv[3], "sample", limit=2, trial=6, out="six", report=False)
with pytest.raises(ValueError, match="trial is -1"):
    spanex_metric.evaluate(sys.argv[3], "sample", trial=-1)
with pytest.raises(SystemExit):
    spanex_cli.main()
with pytest.raises(ValueError, match="trial"):
    spanex_metric.load_results("six", "results")
stored = ("six", "results", ROOT / "tests/stored/format-1/results")
print([spanex_metric.load_results(folder).summary["trial"] for folder in stored])
"""
    command = ("evaluate", "--model", bert_folder, "--data", "sample", "--limit", "2", "--trial", "7")
    done = python("-c", code, *command, cwd=tmp_path, env={"PYTHONPATH": str(ROOT)})
    assert done.out.splitlines()[-1] == "[6, 7, None]", done.err
    page = (tmp_path / "results/report.html").read_text()
    assert "Number of the trial" in page and "--trial 7" in page


@pytest.mark.slow
def test_the_tutorial_runs_and_prints_what_it_says(tmp_path, monkeypatch, spanex):
    monkeypatch.chdir(tmp_path)
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        if kind == "csv":
            (tmp_path / "mine.csv").write_text(block)
        elif kind == "bash":
            outcome = spanex(*block.replace("\\\n", "").split()[1:])
            assert outcome.status == 0, outcome.err
        elif kind == "text":
            assert set(block.splitlines()) <= {line.rstrip() for line in outcome.out.splitlines()}
        else:
            (tmp_path / "paper.tex").write_text(block)
    if not shutil.which("pdflatex"):
        pytest.skip("all but the last step ran: there is no pdflatex")
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)
    assert "tab:spanex-verdicts" in (tmp_path / "paper.aux").read_text()
