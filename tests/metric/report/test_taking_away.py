"""What a reader takes from the page: the command, the LaTeX, and the record of the run."""

import html
import re
import shlex
import shutil
import subprocess

import pandas as pd
import pytest

from spanex_common.tables import Table
from spanex_dataset import stats
from spanex_metric import evaluate, explain, load_results
from spanex_metric.report.blocks import Numbers
from spanex_metric.report.page.exports import latex
from spanex_metric.report.plain_names import PlainNames
from tests.helpers import antonym_rows, needs_words, ranked_by, write_rows


def printed_commands(folder):
    (text,) = re.findall(r'<pre class="passage">(.*?)</pre>', (folder / "report.html").read_text(), re.DOTALL)
    return [shlex.split(line) for line in html.unescape(text).splitlines()]


@pytest.mark.slow
def test_the_command_on_the_page_gives_the_same_scores(tmp_path, monkeypatch, spanex, bert_folder):
    """The synergy explainer searches by deleting, unless an operator is named."""
    monkeypatch.chdir(tmp_path)
    rows = [{"it's a": row.pop("premise"), **row, "interactions": []} for row in antonym_rows(4)]
    write_rows(tmp_path / "my data.jsonl", rows)
    data = ("--model", bert_folder, "--data", "my data.jsonl", "--columns", "premise=it's a", "--limit", 3)
    assert spanex("explain", *data, "--method", "attention", "--out", "a file.jsonl").status == 0
    options = ("--explain", "synergy", "--budget", 40, "--explanations", "a file.jsonl", "--k", "1,2", "--draws", 2)
    options += ("--labels", "neutral,entailment,contradiction")
    for seed in (3, 4):
        done = spanex("evaluate", *data, *options, "--seed", seed, "--out", seed)
        assert done.status == 0, done.err
    assert spanex("report", 3, 4, "--label", "contradiction", "--out", "both").status == 0

    commands = printed_commands(tmp_path / "both")
    for program, *arguments in commands:
        assert (program, spanex(*arguments).status) == ("spanex", 0)
    for first, again in (("3", "repeated-1"), ("4", "repeated-2"), ("both", "repeated-report")):
        for table in ("scores", "pairs"):
            pd.testing.assert_frame_equal(getattr(load_results(again), table), getattr(load_results(first), table))
    assert "cannot repeat" not in (tmp_path / "both/report.html").read_text()


def test_the_page_has_plain_names_and_says_where_each_file_comes_from(tmp_path, bert_folder):
    data = write_rows(tmp_path / "data.jsonl", antonym_rows(2))
    other = shutil.copytree(bert_folder, tmp_path / "run/checkpoint-5")
    (other / "config.json").write_text((other / "config.json").read_text() + " ")
    explain(other, data, method="attention", out=tmp_path / "theirs.jsonl")
    mine = write_rows(tmp_path / "mine.jsonl", ranked_by(antonym_rows(2), "by hand", ("hot", "cold")))
    evaluate(bert_folder, data, explanations=[tmp_path / "theirs.jsonl", mine], k=[1, 2], out=tmp_path / "out")

    page = re.sub(r"<pre.*?</pre>", "", (tmp_path / "out/report.html").read_text(), flags=re.DOTALL)
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.split("<main>")[1].split("</main>")[0])).split())
    assert str(tmp_path.parent) not in page and "['" not in text
    assert "attention theirs.jsonl run/checkpoint-5" in text and "by hand mine.jsonl not recorded" in text
    assert "Points of a ranking's curve 1,2" in text
    methods = (tmp_path / "out/tables/methods.tex").read_text()
    assert f"We evaluated {bert_folder.name} on 2 instances (data.jsonl)" in methods
    assert "after masking" in methods and "the mean of up to 8 random" in methods


def test_a_run_from_python_says_what_its_command_lacks(folder):
    assert "cannot repeat this run, which got the data, the model antonyms" in (folder / "report.html").read_text()


def test_paths_that_end_alike_keep_what_tells_them_apart():
    models = dict.fromkeys(("/a/one/bert", "/a/two/bert", "org/model", "/bert", "C:\\x\\y"), needs_words())
    names = PlainNames(evaluate(models, antonym_rows(1), baselines="none")._data.runs)
    assert list(map(names, models)) == ["one/bert", "two/bert", "org/model", "/bert", "y"]


def test_the_latex_compiles_with_a_figure(folder, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on the PATH")
    names = ("verdicts", "types", "synergy", "leaderboard", "ranking", "methods")
    odd = Table("A 50% title.", ["[a]", "b"], [["*\\input{x} #1 ~^&$_ --é<|>", number] for number in range(90)])
    (tmp_path / "odd.tex").write_text(latex(Numbers("odd", odd), PlainNames([])))
    body = "".join(rf"\input{{{folder}/tables/{name}}}" for name in names)
    stats("sample", out=tmp_path)
    body += "".join(rf"\input{{{path.stem}}}" for path in tmp_path.glob("table-*.tex"))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
        rf"{body}\input{{odd}}\includegraphics[width=\linewidth]{{{folder}/figures/differences.pdf}}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Float too large" not in done.stdout and (tmp_path / "paper.pdf").is_file()


def test_table_5_is_a_csv_too(folder):
    stored, analysis = pd.read_csv(folder / "tables/ranking.csv"), load_results(folder).analysis
    assert list(stored["rank"]) == [*analysis.ranking("per-word")["rank"], *analysis.ranking("raw")["rank"]] != []
