from pathlib import Path

import pytest

import spanex_dataset
from spanex_cli._output import say
from spanex_dataset.reading import Note
from spanex_metric import evaluate, score
from spanex_metric.report.content.caveats import caveats
from spanex_metric.result import result_lines
from tests.helpers import CLASSES, HOSTILE, HOT_AND_COLD, antonym_rows, needs_words, ranked_by


def printed(result, capsys, **options):
    capsys.readouterr()
    say(*result_lines(result, Path("results"), report=True, **options))
    return capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("notes", [0, 3, 30])
def test_one_model_and_one_explainer_fit_40_lines_of_100_columns(capsys, notes):
    rows = list(spanex_dataset.read("sample"))
    rows[0]["interactions"][0]["type"] = "a very long name " * 9
    methods = {"an explainer with a long name " * 2: lambda game: range(len(game.words))}
    result = evaluate({"organisation/" + "model-" * 20: HOT_AND_COLD}, rows, explain=methods, k=1, draws=1)
    result._data.notes.extend(Note(f"Note {number} is long. " * 8) for number in range(notes))
    lines, all_lines = printed(result, capsys), printed(result, capsys, verbose=True)
    assert len(lines) <= 40 < len(all_lines) and max(map(len, lines)) <= 100
    shown = sum(line.startswith("- ") and "more note" not in line for line in lines)
    left = len(caveats(result._data)) - shown
    assert (left > 0) == (f"- {left} more note" in "".join(lines)) and (left > 0 or notes < 30)
    assert sum(line.startswith("- Note") for line in all_lines) == notes


def test_the_first_screen_has_the_verdicts_and_leaves_the_means_of_other_rows_to_verbose(capsys):
    result = evaluate({"m": HOT_AND_COLD}, antonym_rows(12), labels=CLASSES)
    lines = [" ".join(line.split()) for line in printed(result, capsys)]
    line = result.analysis.verdicts.iloc[0]
    assert lines[2] == "Verdicts on m, with accuracy 1.000 (cannot be told from guessing)"
    assert lines[5] == f"relied on? yes {line.effect:+.3f} [{line.low:.3f}, {line.high:.3f}] 12"
    assert "Reliance is judged on the annotations that justify the gold label." in " ".join(lines)
    assert lines[-1] == "Report: results/report.html"
    rest = " ".join(printed(result, capsys, verbose=True))
    for detail in ("random_phrase", "comp ↑", "comp/w", "By type", "ignored"):
        assert detail in rest and detail not in " ".join(lines)


def test_without_verdicts_the_means_are_shown(capsys):
    result = evaluate({"m": needs_words("hot", "cold")}, antonym_rows(12), baselines="none", synergy=False)
    assert "annotation antonym 24 0.700 0.000 1.000" in [" ".join(line.split()) for line in printed(result, capsys)]


def test_long_names_that_differ_in_the_middle_stay_apart(capsys):
    rows, names = antonym_rows(3), [f"integrated_gradients_{steps}_steps_zero" for steps in (20, 50)]
    result = evaluate(needs_words("hot"), rows, explanations=[ranked_by(rows, name, ("hot", "cold")) for name in names])
    starts = {line.split()[0] for line in printed(result, capsys) if line.startswith("integrat")}
    assert starts == set(names)


def test_a_notebook_shows_the_verdicts_and_names_stay_text():
    shown = evaluate({HOSTILE: needs_words("hot", "cold")}, antonym_rows(12))._repr_html_()
    assert "Relies on the spans?" in shown and ">yes +0." in shown
    assert "&lt;script&gt;" in shown and "<script" not in shown
    plain = score(needs_words("hot"), antonym_rows(1))._repr_html_()
    assert "<table" not in plain and "aopc_comp=" in plain
