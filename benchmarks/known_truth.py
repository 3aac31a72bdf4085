"""The verdicts on models whose truth is known, with spans that people marked."""

import argparse
import logging
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from zoo import NO, PAIRS, SHARED, ZOO, Known, Model, Rows, bent_bag, hashed, in_words, squared, stepped, without_labels

import spanex_dataset
import spanex_metric
from spanex_common.tables import Table
from spanex_dataset.schema import LABELS

# Each file, how many of its rows are taken, and which of the zoo's needs it meets.
FILES = {
    "Breaking NLI": ("breaking-nli.jsonl", None, ("", PAIRS)),
    "EPR": ("epr-snli.jsonl", None, ("", SHARED)),
    "e-SNLI": ("esnli-highlights.jsonl", 200, ("",)),
    "iSTS": ("ists-images.jsonl", None, (SHARED,)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"With {', '.join(name for name, _, _ in FILES.values())} and snli/.")
    parser.add_argument("--runs", type=int, default=200, help="For each rate of false findings.")
    options = parser.parse_args()
    logging.getLogger("spanex").setLevel(logging.ERROR)
    data = {title: spanex_dataset.read(options.folder / name)[:most] for title, (name, most, _) in FILES.items()}

    huber = partial(modified_huber, spanex_dataset.read(options.folder / "snli", split="train"))
    lines, wrong = [], 0
    for known in (*ZOO, Known("scikit-learn's modified_huber", huber, together=NO, needs=PAIRS)):
        for title, (_, _, met) in FILES.items():
            if known.needs in met:
                verdicts = known.verdicts(data[title])
                cells = [cell(verdicts.get(question)) for question in ("relies", "together")]
                lines.append([known.name, title, *cells, "WRONG" if known.wrong(verdicts) else ""])
                wrong += bool(known.wrong(verdicts))
    print(Table("", ("Model", "Data", "Relies", "Together", ""), lines).without_empty_columns().markdown(), flush=True)
    print(false_findings(data, options.runs).markdown())
    sys.exit(wrong > 0)


def cell(line: Any) -> str:  # noqa: ANN401
    return "–" if line is None else f"{in_words(line)} ({line.effect:+z.2f})".replace("-", "−")


def modified_huber(training: Rows, rows: Rows) -> Model:
    labelled = [row for row in training if row.get("label")]
    texts = [f"{row['premise']} {row['hypothesis']}" for row in labelled]
    model = make_pipeline(CountVectorizer(), SGDClassifier(loss="modified_huber", alpha=1e-3, random_state=0))
    return model.fit(texts, [row["label"] for row in labelled])


def false_findings(data: Mapping[str, Rows], runs: int) -> Table:
    """A bag may truly rely on the marked words, by the luck of its weights. So only its synergy is counted."""
    breaking, shared = data["Breaking NLI"], with_shared_premises(data["Breaking NLI"])
    unlabelled = without_labels(breaking)
    kinds: dict[str, tuple[Callable[[int], Model], Rows, str]] = {
        "A hash, on Breaking NLI": (hashed, breaking, ""),
        "A hash, on EPR": (hashed, data["EPR"], ""),
        "A hash of the premise; 12 premises with 10 hypotheses each": (
            partial(hashed, of_the_premise=True),
            shared,
            "",
        ),
        "A squared bag, on Breaking NLI": (partial(bent_bag, squared, rows=breaking, lift=0), breaking, "pairs"),
        "A bag through tanh, on Breaking NLI": (partial(bent_bag, stepped, rows=breaking, lift=0), breaking, "pairs"),
        "The same, without labels": (partial(bent_bag, stepped, rows=breaking, lift=0), unlabelled, "pairs"),
    }
    lines = []
    for name, (model, rows, topic) in kinds.items():
        with_a_finding = 0
        for seed in range(runs):
            options: Any = {"labels": LABELS if rows[0]["label"] else None, "baselines": "none" if topic else "all"}
            result = spanex_metric.evaluate({"m": model(seed)}, rows, seed=seed, progress=False, **options)
            with_a_finding += any(topic in sentence for sentence in result.analysis.findings)
        lines.append([name, f"{with_a_finding} of {runs}"])
    return Table("", ("Model", "Runs with a false finding"), lines)


def with_shared_premises(rows: Rows) -> Rows:
    """Each of 12 premises keeps its span, and gets the hypotheses of ten rows."""
    shared = []
    for own in rows[:12]:
        for other in rows[12:22]:
            marked = {**own["interactions"][0], "hypothesis": other["interactions"][0]["hypothesis"]}
            shared.append({**own, "id": None, "hypothesis": other["hypothesis"], "interactions": [marked]})
    return shared


if __name__ == "__main__":
    main()
