"""How closely the methods that find pairs match the annotated ones."""

import argparse
from pathlib import Path

import pandas as pd

import spanex_dataset
import spanex_metric
from spanex_dataset.segmentation import words_of
from spanex_metric.choices import EXPLAINERS
from spanex_metric.report.content.tables import estimates_table

MODELS = ("cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall")
METHODS = [name for name, explainer in EXPLAINERS.items() if explainer.finds_pairs]
MEASURES = ("word_f1", "iou_f1", "exact_f1", "relaxed_f1", "type_accuracy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="sample")
    parser.add_argument("--out", type=Path, default=Path("results/explainers"))
    parser.add_argument("--method", action="append", choices=METHODS, help="Default: all.")
    parser.add_argument("--model", action="append", help="Default: both NLI models.")
    options = parser.parse_args()
    for model in options.model or MODELS:
        files = []
        for method in options.method or METHODS:
            files.append(options.out / Path(model).name / f"{method}.jsonl")
            spanex_metric.explain(model, options.data, method=method, out=files[-1], progress=False)
        print(f"\n{model}\n\n{estimates_table(plausibility(options.data, files), MEASURES).markdown()}\n")
        for file in files:
            print(f"{file.stem}: {with_swapped_partners(options.data, file)}", flush=True)


def plausibility(data: str, explanations: list) -> pd.DataFrame:
    """It needs no model."""
    result = spanex_metric.evaluate(lambda pairs: [0.5] * len(pairs), data, explanations=explanations, progress=False)
    return result.analysis.plausibility


def with_swapped_partners(data: str, file: Path) -> str:
    """Wide spans alone can earn a relaxed match, and this shows how much of it they do."""
    rows, lengths = spanex_dataset.read(file), []
    for row in rows:
        seconds = [pair["hypothesis"] for pair in row["interactions"]]
        for pair, second in zip(row["interactions"], seconds[1:] + seconds[:1], strict=True):
            pair["hypothesis"] = second
            lengths += [len(words_of(pair[part]["text"])) for part in ("premise", "hypothesis")]
    (f1,) = plausibility(data, rows).query("score == 'relaxed_f1' and explainer == @file.stem")["mean"]
    return (
        f"spans of {sum(lengths) / len(lengths):.1f} words; relaxed F1 {f1:.3f} with each given the next pair's partner"
    )


if __name__ == "__main__":
    main()
