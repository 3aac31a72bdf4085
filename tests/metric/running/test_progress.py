import re
from itertools import pairwise

import pytest
from tqdm.auto import tqdm

from spanex_metric import evaluate, score
from spanex_metric.running import progress
from tests.helpers import PAIR, antonym_rows


def counting(words):
    def model(pairs):
        words.extend(len(f"{premise} {hypothesis}".split()) for premise, hypothesis in pairs)
        return [len(premise) / (1 + len(premise) + len(hypothesis)) for premise, hypothesis in pairs]

    return model


@pytest.mark.parametrize(("count", "options"), [(40, {}), (12, {"bounds": 1, "baselines": "none"})])
def test_a_long_run_says_about_how_many_rows_it_will_take(capsys, count, options):
    words, rows = [], antonym_rows(count)
    for row in rows:  # With words of their own, as real instances share few rows.
        row |= {part: row[part].replace(" w", f" {row['id']}w") + f" {row['id']}" for part in PAIR}
    evaluate({"a": counting(words), "b": counting([])}, rows, **options)
    said = re.findall(r"(\w) \(model (\d) of 2\): about ([\d,]+) rows to run, for (\d+) inst", capsys.readouterr().err)
    assert [(name, number, int(instances)) for name, number, _, instances in said] == [
        ("a", "1", count),
        ("b", "2", count),
    ]
    assert int(said[0][2].replace(",", "")) == pytest.approx(len(words), rel=0.2)


def test_a_short_or_silent_run_says_nothing(capsys):
    score(counting([]), antonym_rows(3))
    score(counting([]), antonym_rows(40), baselines="all", progress=False)
    assert "rows to run" not in capsys.readouterr().err


def test_the_bar_follows_the_work_when_instances_differ(monkeypatch):
    rows, words, marks = antonym_rows(64), [], []
    for row in rows[:32]:
        row["premise"] += "".join(f" {row['id']}x{number}" for number in range(100))

    class Watched(tqdm):
        def update(self, step):
            super().update(step)
            marks.append((self.n / self.total, sum(words)))

    monkeypatch.setattr(progress, "tqdm", Watched)
    score(counting(words), rows, baselines="all", synergy=True, draws=2)
    assert max(abs(shown - done / sum(words)) for shown, done in marks) < 0.15
    assert marks[-1][0] == pytest.approx(1) and all(one <= next_ for (one, _), (next_, _) in pairwise(marks))


def test_a_rehearsal_needs_no_class_that_only_the_model_knows():
    result = score(lambda pairs: [[0.1, 0.2, 0.3, 0.4]] * len(pairs), antonym_rows(2), target="LABEL_3")
    assert set(result.scores.target_probability) == {0.4}
