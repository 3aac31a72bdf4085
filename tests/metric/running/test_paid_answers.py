"""A function's answers may have been paid for, so they outlive an error; but only while it answers the same."""

import numpy as np
import pytest

from spanex_dataset import read
from spanex_metric import evaluate, explain, load_results

ROWS = read("sample")[:8]


class Api:
    def __init__(self, fails_after=None, shift=0.0):
        self.asked, self.fails_after, self.shift = 0, fails_after, shift

    def __call__(self, pairs):
        self.asked += len(pairs)
        if self.fails_after and self.asked > self.fails_after:
            raise RuntimeError("429")
        return [0.22 + len(f"{premise}{hypothesis}") % 7 / 10 + self.shift for premise, hypothesis in pairs]


def evaluated(model, out):
    return list(evaluate(model, ROWS, out=out, report=False).scores.aopc_comp)


def explained(model, out):
    return [
        each["score"]
        for row in explain(model, ROWS, method="lime", out=out / "a.jsonl")
        for each in row["interactions"]
    ]


@pytest.mark.parametrize("job", [evaluated, explained])
@pytest.mark.parametrize(("shift", "is_reused"), [(0, True), (0.001, True), (0.05, False)])
def test_going_on_repeats_little_unless_the_answers_have_changed(tmp_path, caplog, job, shift, is_reused):
    whole, again = Api(shift=shift), Api(shift=shift)
    expected = job(whole, tmp_path / "whole")
    with pytest.raises(RuntimeError, match="429"):
        job(Api(fails_after=whole.asked - 5), tmp_path / "out")
    (file,) = (tmp_path / "out/.chunks").iterdir()
    file.write_bytes(file.read_bytes() + b'\n[["cut off by a kil')

    assert np.allclose(job(again, tmp_path / "out"), expected, atol=0.003 if is_reused else 0)
    assert again.asked <= 64 + 5 + 16 if is_reused else again.asked > whole.asked
    assert ("Resumed" if is_reused else "are not used") in caplog.text and not file.parent.exists()


def test_the_command_takes_a_function_from_a_file_and_reports_its_errors(tmp_path, spanex):
    (tmp_path / "neighbour_of_mine.py").write_text("WORD = 'the'")
    code = "from neighbour_of_mine import WORD\ndef predict(pairs): return [3 * (WORD in a) for a, _ in pairs]\n"
    (tmp_path / "my.py").write_text(code + "predict.returns = 'logits'\ndef broken(pairs): return 1 / 0")

    def run(name):
        return spanex(
            "evaluate", "--model", tmp_path / name, "--data", "sample", "--limit", 4, "--out", tmp_path / "out"
        )

    assert run("my.py:predict").status == 0 and "from Python" not in (tmp_path / "out/report.html").read_text()
    assert load_results(tmp_path / "out").scores.probability.max() == pytest.approx(0.9526, abs=1e-4)
    for name, message in (
        ("my.py:broken", "raised ZeroDivision"),
        ("my.py:other", "no attribute 'other'"),
        ("my.py", "my.py:predict"),
        ("no.py:f", "no file"),
    ):
        assert message in run(name).err
