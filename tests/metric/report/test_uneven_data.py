"""Any mix of tasks, labels, levels, types, annotators and explainers gets a report."""

import random
import re
import zlib

import pytest

from spanex_dataset.schema import LABELS, LEVELS, TYPES
from spanex_metric import evaluate, score
from spanex_metric.result import result_lines
from tests.helpers import files_in


def hashed(pairs):
    return [zlib.crc32(repr(pair).encode()) / 2**32 for pair in pairs]


def uneven_rows(generator):
    def some_of(*values):
        return generator.sample(values, generator.randint(1, min(3, len(values))))

    tasks, labels = some_of("snli", "fever", None), some_of(*LABELS, "other", None)
    levels, kinds = some_of(*LEVELS, None), some_of(*TYPES, "mine", None)
    annotators, sources = some_of(0, 1, "Ann", None), some_of("people", "people", "ranked", "unranked", "ranked people")
    rows = []
    for number in range(generator.choice((1, 2, 4, 14))):
        parts = ("premise", "hypothesis")[: generator.choice((1, 2, 2, 2))]
        row = {part: " ".join([f"w{number % 10}"] * generator.choice((1, 3, 6))) for part in parts}
        links, own_sources = [], generator.sample(sources, generator.randint(1, len(sources)))
        for _ in range(generator.randint(number == 0, 4)):
            kind, source = generator.choice(kinds) if len(parts) == 2 else None, generator.choice(own_sources)
            sides = parts if "dangler" in str(kind) else some_of(*parts)
            link = {part: [0, generator.choice((2, len(row[part])))] for part in sides}
            link |= {"type": kind, "level": generator.choice(levels)}
            link |= {"annotator": generator.choice(annotators)} if "people" in source else {"explainer": source}
            if (
                source == "ranked"
                or (source == "people" and "ranked people" in own_sources)
                or source == "ranked people"
            ):
                link["score"] = generator.random()
            links.append(link)
        found_nothing = ["ranked"] if generator.random() < 0.15 else []
        names = {"task": generator.choice(tasks), "label": generator.choice(labels), "explainers": found_nothing}
        rows.append({**row, **names, "interactions": links})
    return rows


def check_a_report_is_written(seed, folder):
    generator = random.Random(seed)
    rows = uneven_rows(generator)
    options = {
        "baselines": generator.choice(("none", "paper", "all", "all")),
        "k": generator.choice((None, None, 0, 2, "eraser")),
        "draws": generator.choice((1, 3)),
        "bounds": generator.choice((None, None, 1)),
        "target": generator.choice(("predicted", "predicted", "LABEL_1")),
    }
    if generator.random() < 0.2:
        result = score(hashed, rows, generator.choice((None, [row["interactions"] for row in rows])), **options)
    else:
        models = [hashed] * generator.randint(1, 2)
        result = evaluate(models, rows, explain="leave_one_out" if seed % 3 == 1 else (), **options)
    result.save(folder)
    # The folder knows all its files for its own: another run moves them aside, and leaves none behind.
    written = files_in(folder)
    score(hashed, rows[:1], seed=1).save(folder, report=False)
    assert "report.html" in written and files_in(folder / "earlier-1") == written
    assert list(result_lines(result, folder, report=True))[-1] == f"Report: {folder / 'report.html'}"


SLOW_SEEDS = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(5, 20)]


@pytest.mark.parametrize("seed", [*range(5), *SLOW_SEEDS])
def test_uneven_data_gets_a_report_whose_files_are_all_accounted_for(seed, tmp_path):
    check_a_report_is_written(seed, tmp_path)


@pytest.mark.figures
def test_a_label_that_lacks_a_level_gets_an_empty_panel(tmp_path):
    link = {"premise": "tall", "hypothesis": "short", "type": "antonym"}
    rows = [
        {
            "premise": "a tall tree",
            "hypothesis": "a short one",
            "label": label,
            "interactions": [{**link, "level": level}],
        }
        for label, level in (("contradiction", "low"), ("neutral", "high"))
    ]
    evaluate(hashed, rows, out=tmp_path)
    titles = re.findall(r">(\w+ · \w+)</text>", (tmp_path / "figures/differences.svg").read_text())
    assert titles == [f"{level} · {label}" for level in ("high", "low") for label in ("neutral", "contradiction")]
