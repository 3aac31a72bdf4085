from itertools import pairwise

import pytest
from tqdm.auto import tqdm

from spanex_metric import evaluate, score
from spanex_metric.running import job
from tests.helpers import antonym_rows


def counting(words):
    def model(pairs):
        words.extend(len(f"{premise} {hypothesis}".split()) for premise, hypothesis in pairs)
        return [len(premise) / (1 + len(premise) + len(hypothesis)) for premise, hypothesis in pairs]

    return model


def test_the_bar_says_which_model_runs_unless_it_is_turned_off(capsys):
    evaluate({"a": counting([]), "b": counting([])}, antonym_rows(2))
    assert "b (model 2 of 2):" in capsys.readouterr().err
    score(counting([]), antonym_rows(2), progress=False)
    assert capsys.readouterr().err == ""


def test_the_bar_follows_the_work_when_instances_differ(monkeypatch):
    rows, words, marks = antonym_rows(64), [], []
    for row in rows[:32]:
        row["premise"] += "".join(f" {row['id']}x{number}" for number in range(100))

    class Watched(tqdm):
        def update(self, step):
            super().update(step)
            marks.append((self.n / self.total, sum(words)))

    monkeypatch.setattr(job, "tqdm", Watched)
    score(counting(words), rows, baselines="all", synergy=True, draws=2)
    assert max(abs(shown - done / sum(words)) for shown, done in marks) < 0.15
    assert marks[-1][0] == pytest.approx(1) and all(one <= next_ for (one, _), (next_, _) in pairwise(marks))


def test_a_chunk_has_about_as_many_rows_whatever_an_instance_takes(monkeypatch):
    def counted(cases, *arguments, do=job.do_chunk):
        sizes.append(len(cases))
        return do(cases, *arguments)

    sizes = []
    monkeypatch.setattr(job, "do_chunk", counted)
    score(counting([]), antonym_rows(100))
    assert sizes == [100]
    score(counting([]), antonym_rows(6), baselines="all", draws=200)
    assert max(sizes[1:]) <= 3
